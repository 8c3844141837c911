"""Which examples are not independent of each other: copies, near-duplicates and groups."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.progress import report
from helagui.core.images.sketches import sketches, unlikeness

SAME_SCENE, NEAR = 0.07, 0.2
"""How far apart two images are, where 1 is usual between classes. It is the geometric mean of that
in features, which are blind to small shifts, and in pixels, which are blind to the class."""
UNIFORM, VARIED = 0.3, 0.45
"""How far apart classmates often are. From one to the other, the limit grows to NEAR."""
WORTH_A_LOOK = 0.5
"""Images that are further apart than this in either way are two scenes."""
NEIGHBOURS, SAMPLED_PAIRS = 8, 128
EXACT_UP_TO, PROJECTED_TO, BLOCK = 1000, 192, 1000


class Neighbours(NamedTuple):
    points: Tensor
    """(S, K): the unit features, in few dimensions. Past EXACT_UP_TO they err by about a tenth."""
    positions: Tensor
    """(S, NEIGHBOURS), nearest first."""
    distances: Tensor
    """(S, NEIGHBOURS), squared."""

    @classmethod
    def of(cls, features: Tensor) -> "Neighbours":
        points = normalize(features, dim=-1)
        points -= points.mean(0)
        if len(points) > EXACT_UP_TO and points.shape[1] > PROJECTED_TO:
            seeded = torch.Generator().manual_seed(0)
            axes = torch.randn(points.shape[1], PROJECTED_TO, generator=seeded)
            points = points @ axes / PROJECTED_TO**0.5
        lengths, found = points.square().sum(1), []
        for start in range(0, len(points), BLOCK):
            report("Looking for near-duplicates", start, len(points))
            rows = slice(start, start + BLOCK)
            distances = torch.addmm(lengths, points[rows], points.T, alpha=-2)
            distances.add_(lengths[rows, None]).diagonal(start).fill_(torch.inf)
            found.append(distances.topk(min(NEIGHBOURS, len(points) - 1), largest=False))
        distances = torch.cat([part.values for part in found]).clamp(min=0)
        return cls(points, torch.cat([part.indices for part in found]), distances)

    def apart(self, pairs: np.ndarray) -> np.ndarray:
        """(N, 2) positions -> (N,) squared distances."""
        differences = self.points[pairs[:, 0]].sub_(self.points[pairs[:, 1]])
        return torch.linalg.vector_norm(differences, dim=1).square().numpy()


class Scenes(NamedTuple):
    numbers: Tensor
    """(S,): shared by the images that show the same scene."""
    bursts: Tensor | None = None
    """The same with wider scenes, if classmates are all so alike that a class may be one burst."""


def near_duplicates(
    refs: Sequence[str],
    hashes: Sequence[str],
    labels: Tensor,
    groups: Sequence[str],
    neighbours: Neighbours,
) -> Scenes:
    if len(refs) < 2:
        return Scenes(joined(hashes))
    classmates, strangers = sample_pairs(labels.numpy())
    usual = neighbours.apart(strangers).mean() + 1e-12
    # Only classmates can be frames of one scene, and not if the user has put them in two groups.
    kinds = joined(list(zip(labels.tolist(), groups or [""] * len(refs), strict=True)))
    may_be = kinds[neighbours.positions] == kinds[:, None]
    images, ranks = (may_be & (neighbours.distances < WORTH_A_LOOK * usual)).nonzero().T
    if not len(images):
        return Scenes(joined(hashes))
    close = torch.stack([images, neighbours.positions[images, ranks]], dim=1).numpy()
    close, first = np.unique(np.sort(close), axis=0, return_index=True)
    in_features = neighbours.distances[images, ranks].numpy()[first] / usual
    in_pixels = _pixel_distances(refs, hashes, np.concatenate([close, classmates, strangers]))
    in_pixels /= in_pixels[-len(strangers) :].mean() + 1e-12
    apart = np.sqrt(in_features * in_pixels[: len(close)])
    apart[in_pixels[: len(close)] > WORTH_A_LOOK] = 1
    in_class = np.sqrt(
        neighbours.apart(classmates) / usual * in_pixels[len(close) : -len(strangers)]
    )
    often = float(np.quantile(in_class, 0.6)) if len(in_class) else 0
    close, apart = close[apart.argsort()], np.sort(apart)
    sure = _components(len(refs), close[apart < SAME_SCENE]).tolist()
    limit = np.interp(often, [UNIFORM, VARIED], [SAME_SCENE, NEAR])
    numbers, wide = (joined(_widened(sure, close[apart < most]), hashes) for most in (limit, NEAR))
    return Scenes(numbers, wide if often < UNIFORM else None)


def _widened(scenes: list[int], near: np.ndarray) -> list[int]:
    """Nearness adds to a scene but never joins two, or a large class would be one chain."""
    leaders: dict[int, int] = {}
    for one, other in near.tolist():
        one, other = scenes[one], scenes[other]
        if other in leaders:
            one, other = other, one
        if other not in leaders:
            leaders[other] = leaders.setdefault(one, one)
    return [leaders.get(scene, scene) for scene in scenes]


def sample_pairs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs of classmates, and some of images in different classes: both (N, 2).

    With one class, classmates are all that there is to tell how far apart two scenes lie.
    """
    rng, sizes = np.random.default_rng(0), np.bincount(labels)
    order, starts = np.argsort(labels, kind="stable"), sizes.cumsum() - sizes
    own = rng.integers(len(sizes), size=SAMPLED_PAIRS)
    other = (own + rng.integers(1, max(2, len(sizes)), SAMPLED_PAIRS)) % len(sizes)
    strangers = np.stack([starts[c] + rng.integers(sizes[c]) for c in (own, other)], axis=1)
    large = np.resize(rng.permutation(np.flatnonzero(sizes > 1)), SAMPLED_PAIRS)
    large = large[sizes[large] > 1]
    first = rng.integers(sizes[large])
    second = (first + rng.integers(1, sizes[large])) % sizes[large]
    classmates = order[starts[large, None] + np.stack([first, second], axis=1)]
    return classmates, order[strangers] if len(sizes) > 1 else classmates


def _pixel_distances(refs: Sequence[str], hashes: Sequence[str], pairs: np.ndarray) -> np.ndarray:
    wanted, places = np.unique(pairs, return_inverse=True)
    drawn = sketches([refs[image] for image in wanted], [hashes[image] for image in wanted])
    parts = np.array_split(places.reshape(pairs.shape), len(pairs) // BLOCK + 1)
    return np.concatenate([unlikeness(drawn[part[:, 0]], drawn[part[:, 1]]) for part in parts])


def joined(*keys: Sequence[Hashable]) -> Tensor:
    """A number for each image, shared by all that are linked by any key. '' links nothing."""
    count = len(keys[0])
    firsts: dict[tuple[int, Hashable], int] = {}
    links = [
        (image, firsts.setdefault((kind, key), image))
        for kind, own in enumerate(keys)
        for image, key in enumerate(own)
        if key != ""
    ]
    return _components(count, np.array(links))


def _components(count: int, links: np.ndarray) -> Tensor:
    roots = list(range(count))

    def root(image: int) -> int:
        while roots[image] != image:
            roots[image] = roots[roots[image]]
            image = roots[image]
        return image

    for one, other in links.tolist():
        roots[root(one)] = root(other)
    return torch.tensor([root(image) for image in range(count)])
