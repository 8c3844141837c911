"""A classifier from good images alone: each query is like these, or unlike these."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.cache import Store
from helagui.core.base.files import digest
from helagui.core.base.progress import batches, report
from helagui.core.classify.calibration import Calibration
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.heads.base import Linear
from helagui.core.classify.nearest import WORST_SHARE, Nearest, unlikeness
from helagui.core.classify.one_class_threshold import (
    independent_families,
    prior_for,
    usual_unlikeness,
)
from helagui.core.classify.predictions import KEEP, Predictions
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.features.patches import PatchEncoder
from helagui.core.images.identity import digests
from helagui.core.images.loading import UnreadableImage
from helagui.core.images.refs import Refs

MOST_PATCHES = 1 << 15
"""Of the examples. Searching so many costs about as much as encoding the query."""
MOST_HELD_OUT = 100
A_PART = 16
HEAT = {0.5: 0.2, 1: 0.7, 1.25: 1}
"""From a distance as a multiple of the threshold to heat: dimmed, clear, and fully tinted."""


@dataclass(frozen=True, eq=False)
class OneClass(Classifier):
    """Its only probability is 1. `known` is the verdict, and `novelty` the unlikeness."""

    novelty: Nearest  # type: ignore[assignment]
    held_out: Mapping[str, float] = field(default_factory=dict)
    """The unlikeness of some examples to those that are not their relatives."""

    @classmethod
    def of(
        cls, encoder: Encoder, name: str, nearest: Nearest, calibration: Calibration, keep: float
    ) -> "OneClass":
        head = "nearest patch" if encoder.family.has_patches else "nearest example"
        scorer = Linear(torch.zeros(1, 1), torch.zeros(1, 1))
        return cls(encoder, (name,), head, "none", scorer, nearest, calibration, keep)

    @classmethod
    def learn(cls, encoder: Encoder, examples: Examples, keep: float = KEEP) -> "OneClass":
        testable = examples.testable
        reader = PatchEncoder(encoder) if encoder.family.has_patches else None
        bank, owners = _bank(reader, testable)
        families = independent_families(testable)
        held_out = {}
        tried = _to_hold_out(testable) if len(families.unique()) > 1 else []
        for image, patches in _example_patches(reader, testable, tried, "Testing the support set"):
            others = families[owners] != families[image]
            if others.any():
                distances = Nearest(bank[:, others]).distances(patches[None])
                held_out[image] = float(unlikeness(distances))
        calibration = usual_unlikeness(held_out, families, testable.typical, prior_for(encoder))
        return replace(
            cls.of(encoder, examples.classes[0], Nearest(bank), calibration, keep),
            examples=examples,
            held_out={examples.refs[image]: score for image, score in held_out.items()},
        )

    @property
    def reads_files(self) -> bool:
        return self.encoder.family.has_patches

    @property
    def threshold(self) -> float:
        return math.exp(self.calibration.threshold(self.keep))

    def assess(self, features: Tensor) -> tuple[Tensor, Tensor]:
        if self.reads_files:
            raise TypeError("This classifier compares patches, so it needs the images themselves.")
        return torch.ones(len(features), 1), self.novelty(features)

    def assess_rows(
        self, features: FeatureMatrix, refs: Refs, problems: Problems
    ) -> tuple[Refs, Tensor, Tensor]:
        if not self.reads_files:
            return super().assess_rows(features, refs, problems)
        scores: dict[str, float] = {}
        for part in batches(list(refs), A_PART):
            scores |= self._measure(part, problems)
        novelty = torch.tensor(list(scores.values()))
        return refs.table.find(list(scores)), torch.ones(len(scores), 1), novelty

    def model_answers(self, refs: Sequence[str]) -> Predictions:
        if not self.reads_files:
            return super().model_answers(refs)
        problems: Problems = {}
        scores: dict[str, float] = {}
        for number, part in enumerate(batches(list(refs), A_PART)):
            report("Comparing patches", number * A_PART, len(refs))
            scores |= self._measure(part, problems)
        files = [ref for ref in refs if ref in scores]
        novelty = torch.tensor([scores[file] for file in files])
        said = self.predictions_of(files, torch.ones(len(files), 1), novelty)
        return replace(said, skipped=problems)

    @cached_property
    def test_score(self) -> tuple[int, int]:
        """A test image of any other class is right if it is found unlike these."""
        said = self.model_answers(list(self.tests))
        are_like = np.array([self.tests[file] in self.classes for file in said.files], bool)
        return int((said.known == are_like).sum()), len(said.files)

    def distance_map(self, image: str | Path) -> np.ndarray | None:
        """(H, W): each patch's distance to the examples'. None if the encoder has no patches."""
        if not self.reads_files:
            return None
        problems: Problems = {}
        found = self._reader.patches([ref := str(image)], problems)
        if problems:
            raise UnreadableImage(ref, problems[ref])
        distances = self.novelty.distances(found[ref][1][None])[0]
        return distances.view(math.isqrt(len(distances)), -1).numpy()

    def heat_map(self, ref: str, label: str = "") -> np.ndarray | None:
        """On one scale for all images, so that a good one has no hot spot."""
        if (distances := self.distance_map(ref)) is None:
            return None
        threshold = (self if self.keep < 1 else self.keeping(KEEP)).threshold
        return np.interp(distances / threshold, list(HEAT), list(HEAT.values()))

    @cached_property
    def _reader(self) -> PatchEncoder:
        return PatchEncoder(self.encoder)

    @cached_property
    def _scores(self) -> Store:
        """Of every image that was ever compared with these very examples."""
        bank = self.novelty.bank.numpy().tobytes()
        return Store("unlikeness", digest(self._reader.cache_key, bank, repr(WORST_SHARE)))

    def _measure(self, refs: Sequence[str], problems: Problems) -> dict[str, float]:
        """The unlikeness of those of a few images that can be read."""
        keys = dict(zip(refs, digests(refs), strict=True))
        found = self._scores.get(list(keys.values()))
        missing, fresh = [ref for ref in refs if keys[ref] not in found], {}
        for ref, (key, patches) in self._reader.patches(missing, problems).items():
            keys[ref] = key
            fresh[key] = unlikeness(self.novelty.distances(patches[None])).numpy().tobytes()
        self._scores.put(fresh)
        found |= fresh
        return {
            ref: float(np.frombuffer(found[key], np.float32)[0])
            for ref, key in keys.items()
            if key in found
        }


def _bank(reader: PatchEncoder | None, examples: Examples) -> tuple[Tensor, Tensor]:
    """(V, B, C), and the example that each of B is from. Many examples give a random share each."""
    seeded, count = torch.Generator().manual_seed(0), len(examples.refs)
    parts, owners = [], []
    for image, patches in _example_patches(reader, examples, range(count), "Encoding patches"):
        chosen = torch.randperm(patches.shape[1], generator=seeded)[: max(1, MOST_PATCHES // count)]
        parts.append(normalize(patches[:, chosen], dim=-1))
        owners += [image] * len(chosen)
    return torch.cat(parts, dim=1), torch.tensor(owners)


def _to_hold_out(examples: Examples) -> list[int]:
    kinds = (examples.typical.nonzero()[:, 0], (~examples.typical).nonzero()[:, 0])
    return [image for own in kinds for image in own[:: len(own) // MOST_HELD_OUT + 1].tolist()]


def _example_patches(
    reader: PatchEncoder | None, examples: Examples, images: Sequence[int], stage: str
) -> Iterator[tuple[int, Tensor]]:
    """Each of some examples by its position, with its patches, (V, P, C)."""
    for number, part in enumerate(batches(images, A_PART)):
        report(stage, number * A_PART, len(images))
        if reader is None:
            yield from ((image, examples.features.mean[image][None, None]) for image in part)
            continue
        problems: Problems = {}
        found = reader.patches([examples.refs[image] for image in part], problems)
        for ref, reason in problems.items():
            raise UnreadableImage(ref, reason)
        yield from ((image, found[examples.refs[image]][1]) for image in part)
