"""A classifier fitted to a few labelled images."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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
from helagui.core.data.identity import digests
from helagui.core.data.imports import gather_images
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.network import Features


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

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        examples: Examples,
        method: Method,
        keep: float = KEEP,
        unlabelled: Tensor | None = None,
    ) -> "Classifier":
        features, labels = examples.features, examples.labels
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

    def score(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(Q, D) -> probabilities (Q, C), and whether each image is like any class (Q,)."""
        facts = self.facts
        limit = threshold(facts.usual_novelty, facts.novelty_spread, facts.keep)
        return (facts.scale * self.scorer(features)).softmax(-1), self.novelty(features) <= limit

    def stream(self, refs: Sequence[str], problems: Problems) -> Iterator[Predictions]:
        for files, features in self.encoder.stream(refs, problems):
            probabilities, known = self.score(features.mean)
            yield Predictions(self.classes, files, probabilities.numpy(), known.numpy())

    def predict(self, images: str | Path | Iterable[str | Path]) -> Predictions:
        """Classify files, folders and zip archives. Unreadable files are listed in `skipped`."""
        return self.predict_refs(
            gather_images([images] if isinstance(images, str | Path) else images)
        )

    def predict_refs(self, refs: Sequence[str]) -> Predictions:
        problems: Problems = {}
        return Predictions.joined(self.classes, list(self.stream(refs, problems)), problems)

    def keeping(self, keep: float) -> "Classifier":
        """The same classifier with another threshold for the unknown test."""
        return replace(self, facts=self.facts.but(keep=keep))
