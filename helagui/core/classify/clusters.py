"""Groups of like images in a pile with no labels, to suggest as classes.

It is spectral clustering (Ng, Jordan and Weiss, 2001) on a diffusion map (Coifman and Lafon, 2006)
of a sample of the pile. Every other image then joins its nearest neighbour in the sample.
"""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.base.slow_imports import importing_sklearn
from helagui.core.classify.similarity import Matches, blocks
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs

SAMPLE, DIMENSIONS, STEPS = 1500, 50, 6
SLOW_ABOVE = 0.7
"""Each eigenvalue above this tells of a group that a walk between neighbours is slow to leave."""
MOST_SUGGESTED, MOST_ASKED = 100, 500
TYPICAL = 5
"""How many of a cluster's first images to make examples of, when it is named."""
CORE, CANDIDATES, VARIED = 0.7, 50, 2 * TYPICAL
"""The first few are chosen among so many, from the most typical 70%. The rest are often astray."""


def require_count(count: int | None) -> None:
    if count is not None and not 1 <= count <= MOST_ASKED:
        raise UserError(f"Ask for 1 to {MOST_ASKED} clusters, not {count}.")


def find_clusters(features: FeatureMatrix, refs: Refs, count: int | None = None) -> list[Refs]:
    """The encoded `refs` in groups: the largest first, each with its best examples first.

    By default there are rather more groups than classes, as merging two is easier than splitting
    one. There are fewer than `count` only where there are fewer distinct images.
    """
    require_count(count)
    refs = refs[features.has(refs)]
    if len(refs) < 2:
        return [refs] if refs else []
    chosen = np.sort(np.random.default_rng(0).permutation(len(refs))[:SAMPLE])
    report("Finding clusters")
    centre, axes = _main_axes(normalize(features[refs[chosen]]))
    points = torch.cat([normalize((normalize(x) - centre) @ axes) for x in blocks(features, refs)])
    sample = points[chosen].round(decimals=4).unique(dim=0)  # Copies would be a group of their own.
    report("Finding clusters")
    nearest = torch.cat([torch.cdist(part, sample).argmin(1) for part in points.split(256)])
    labels = _spectral_labels(sample, count)[nearest.numpy()]
    clusters = []
    for label in np.unique(labels):
        own = points[labels == label]
        by_typicality = Matches.ranked(refs[labels == label], (own @ own.mean(0)).numpy()).files
        clusters.append(_varied_first(features, by_typicality))
    return sorted(clusters, key=len, reverse=True)


def _varied_first(features: FeatureMatrix, by_typicality: Refs) -> Refs:
    """The most typical image, then each time the one that is furthest from those before it.

    The very most typical are so alike that, as examples, they would make the others look unknown.
    """
    core = max(round(CORE * len(by_typicality)), 1)
    candidates = np.linspace(0, core - 1, min(core, CANDIDATES)).round().astype(int)
    rows = normalize(features[by_typicality[candidates]])
    likeness, chosen = rows @ rows.T, [0]
    while len(chosen) < min(VARIED, len(candidates)):
        to_nearest_chosen = likeness[chosen].amax(0)
        to_nearest_chosen[chosen] = torch.inf
        chosen.append(int(to_nearest_chosen.argmin()))
    first = candidates[chosen]
    rest = np.delete(np.arange(len(by_typicality)), first)
    return by_typicality[np.concatenate([first, rest])]


def _main_axes(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The centre, (D,), and principal axes, (D, K), half whitened so that no few of them rule."""
    centred = rows - rows.mean(0)
    generator = torch.Generator().manual_seed(0)
    basis = torch.randn(len(rows), DIMENSIONS + 10, generator=generator)
    for _ in range(4):  # Subspace iteration. torch's own takes no generator.
        basis = torch.linalg.qr(centred @ (centred.T @ basis)).Q
    _, lengths, axes = torch.linalg.svd(basis.T @ centred, full_matrices=False)
    scaled = axes.T / (lengths + 1e-3 * lengths[0] + 1e-12).sqrt()
    return rows.mean(0), scaled[:, :DIMENSIONS]


def _spectral_labels(points: Tensor, count: int | None) -> np.ndarray:
    with importing_sklearn:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

    if count and count >= len(points):
        return np.arange(len(points))
    neighbours = min(max(3, round(len(points) ** 0.5 / 2)) + 1, len(points))
    nearest = (points @ points.T).topk(neighbours).indices
    links = torch.zeros(len(points), len(points)).scatter_(1, nearest, 1)
    links = links + links.T
    scale = links.sum(1).rsqrt()
    values, vectors = torch.linalg.eigh(scale[:, None] * links * scale)
    count = count or min(int((values > SLOW_ABOVE).sum()), MOST_SUGGESTED)
    kept = max(DIMENSIONS, count)
    diffused = normalize(vectors[:, -kept:] * values[-kept:].clamp(min=0.1) ** STEPS)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Too few differ.
        return KMeans(count, n_init=4, random_state=0).fit_predict(diffused.numpy())
