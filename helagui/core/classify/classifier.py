"""A classifier fitted to a few labelled images."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from pydantic import Field
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.records import Record
from helagui.core.classify.calibration import ENOUGH_IMAGES, fit_scale
from helagui.core.classify.heads.base import Scorer
from helagui.core.classify.held_out import folds, held_out_logits, splits
from helagui.core.classify.method import Method
from helagui.core.classify.novelty import Novelty, threshold
from helagui.core.classify.predictions import KEEP, Predictions
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Paths, gather_images
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.network import Features
from helagui.core.images.identity import digests

MOST_UNLABELLED = 10_000


@dataclass(frozen=True)
class Examples:
    """A support set, encoded."""

    classes: list[str]
    refs: list[str]
    labels: Tensor
    features: Features
    hashes: list[str]

    @classmethod
    def encode(cls, encoder: Encoder, images: Mapping[str, Sequence[str]]) -> "Examples":
        classes = [name for name, refs in images.items() if refs]
        if len(classes) < 2:
            raise UserError("A classifier needs at least two classes, each with an image.")
        refs = [str(ref) for name in classes for ref in images[name]]
        labels = torch.tensor([n for n, name in enumerate(classes) for _ in images[name]])
        return cls(classes, refs, labels, encoder.encode(refs), digests(refs))


class Facts(Record):
    """The parts of a classifier that are not tensors."""

    classes: tuple[str, ...]
    head: str
    mask: str
    scale: float
    """Multiplies the logits."""
    tested_on: int
    """How many held-out support images set the scale and the unknown threshold."""
    usual_novelty: float
    novelty_spread: float
    keep: float = Field(KEEP, gt=0, le=1)
    """The share of known images that the unknown test is meant to keep; 1 switches it off."""

    @property
    def calibrated(self) -> bool:
        return self.tested_on >= ENOUGH_IMAGES


@dataclass(frozen=True)
class Classifier:
    encoder: Encoder
    scorer: Scorer
    novelty: Novelty
    facts: Facts
    examples: Examples | None = None
    """What it was fitted to. An exported file does not keep them."""
    skipped: Sequence[Remark] = ()
    """The files and classes that were left out of the support set."""
    warnings: Sequence[Remark] = ()

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        examples: Examples,
        method: Method,
        keep: float = KEEP,
        queries: Sequence[str] = (),
    ) -> "Classifier":
        """Only a transductive head is shown the `queries`."""
        features, labels = examples.features, examples.labels
        unlabelled = _some_features(encoder, queries) if method.declared.sees_queries else None
        scorer = method.fit(features, labels, unlabelled)
        novelty = Novelty.fit(features.mean, labels)
        held = folds(labels, examples.hashes, most=5)
        logits = held_out_logits([method], features, labels, held)[0]
        strangeness = [
            Novelty.fit(features.mean[kept], labels[kept])(features.mean[out])
            for kept, out in splits(labels, held)
        ]
        usual, spread = novelty.usual_range(torch.cat([torch.empty(0), *strangeness]))
        facts = {
            "classes": examples.classes,
            "head": method.head,
            "mask": str(method.mask),
            "scale": fit_scale(scorer(features.mean), logits, labels),
            "tested_on": int((~logits[:, 0].isnan()).sum()),
            "usual_novelty": usual,
            "novelty_spread": spread,
            "keep": keep,
        }
        return cls(encoder, scorer, novelty, Facts.checked(facts), examples)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.facts.classes

    @property
    def head(self) -> str:
        return self.facts.head

    @property
    def mask(self) -> str:
        return self.facts.mask

    @property
    def calibrated(self) -> bool:
        return self.facts.calibrated

    def score(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(Q, D) -> probabilities (Q, C), and whether each image is like any class (Q,)."""
        return self._probabilities(features), self.novelty(features) <= self._limit

    def _probabilities(self, features: Tensor) -> Tensor:
        return (self.facts.scale * self.scorer(features)).softmax(-1)

    @property
    def _limit(self) -> float:
        return threshold(self.facts.usual_novelty, self.facts.novelty_spread, self.facts.keep)

    def stream(self, refs: Sequence[str], problems: Problems) -> Iterator[Predictions]:
        for files, features in self.encoder.stream(refs, problems):
            shares, novelty = self._probabilities(features.mean), self.novelty(features.mean)
            known = (novelty <= self._limit).numpy()
            yield Predictions(self.classes, files, shares.numpy(), known, {}, novelty.numpy())

    def predict(self, images: Paths) -> Predictions:
        """Classify files, folders and zip archives. Unreadable files are listed in `skipped`."""
        return self.predict_refs(gather_images(images))

    def predict_refs(self, refs: Sequence[str]) -> Predictions:
        problems: Problems = {}
        return Predictions.joined(self.classes, list(self.stream(refs, problems)), problems)

    def keeping(self, keep: float) -> "Classifier":
        """The same classifier with another threshold for the unknown test."""
        return replace(self, facts=self.facts.but(keep=keep))


def _some_features(encoder: Encoder, queries: Sequence[str]) -> Tensor | None:
    some = queries[:: len(queries) // MOST_UNLABELLED + 1]
    parts = [features.mean for _, features in encoder.stream(some, {})]
    return torch.cat(parts) if parts else None
