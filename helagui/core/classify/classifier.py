"""A classifier fitted to a few labelled images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.classify.calibration import Calibration, calibrate, prior_scale
from helagui.core.classify.examples import Examples
from helagui.core.classify.heads.base import Scorer
from helagui.core.classify.method import Method
from helagui.core.classify.novelty import Novelty
from helagui.core.classify.predictions import DOUBTFUL_BELOW, KEEP, Given, Predictions
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Paths, gather_images
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs

MOST_UNLABELLED = 10_000
UNCALIBRATED = Calibration(scale=1, tested_on=0, usual_novelty=0, novelty_spread=1)


@dataclass(frozen=True, eq=False)
class Classifier:
    encoder: Encoder
    classes: tuple[str, ...]
    head: str
    mask: str
    scorer: Scorer
    novelty: Novelty
    calibration: Calibration
    keep: float = KEEP
    """The share of known images that the unknown test is meant to keep; 1 switches it off."""
    examples: Examples | None = None
    """What it was fitted to. An exported file keeps neither these nor anything below."""
    given: Mapping[str, Given] = field(default_factory=dict)
    """The labels that a user gave to a project's queries, which overrule the predictions."""
    tests: Mapping[str, str] = field(default_factory=dict)
    """The images that its folder or table set aside for testing, with their classes."""
    skipped: Sequence[Remark] = ()
    """The files and classes that were left out of the support set."""
    warnings: Sequence[Remark] = ()
    frozen_scale: float | None = None
    """After Improve, the calibration's scale for the features that can be tested."""
    doubtful_below: float = DOUBTFUL_BELOW
    """The confidence that sorting asks for."""
    why_no_export: str = ""
    """Empty if it can be exported."""

    def __post_init__(self) -> None:
        if not 0 < self.keep <= 1:
            raise UserError(f"keep = {self.keep}: it should be above 0 and at most 1.")

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        examples: Examples,
        method: Method,
        keep: float = KEEP,
        unlabelled: Tensor | None = None,
    ) -> "Classifier":
        """Only a transductive head is shown the `unlabelled` features."""
        return cls.draft(encoder, examples, method, unlabelled).finished(method).keeping(keep)

    @classmethod
    def draft(
        cls, encoder: Encoder, examples: Examples, method: Method, unlabelled: Tensor | None = None
    ) -> "Classifier":
        """The quick part of fitting. It names the right classes, but is not calibrated yet."""
        if len(examples.classes) < 2:
            raise UserError("This needs at least two classes, each with an image.")
        scorer = method.fit(
            examples.features, examples.labels, unlabelled, picked=~examples.typical
        )
        novelty = Novelty.fit(*examples.testable.by_scene())
        names = tuple(examples.classes), method.head, str(method.mask)
        draft = cls(encoder, *names, scorer, novelty, UNCALIBRATED, examples=examples)
        return replace(draft, why_no_export=method.declared.why_no_export)

    def finished(self, method: Method) -> "Classifier":
        assert self.examples is not None
        if (testable := self.examples.testable) is not self.examples:
            plain = Classifier.fit(self.encoder, testable, method)
            scale = self._sharpness_beside(plain) * prior_scale(self.scorer, self.examples)
            return replace(
                self,
                calibration=plain.calibration.but(scale=scale),
                novelty=plain.novelty,
                frozen_scale=plain.calibration.scale,
            )
        calibration, novelty = calibrate(self.examples, method, self.scorer, self.novelty)
        return replace(self, calibration=calibration, novelty=novelty)

    def _sharpness_beside(self, plain: "Classifier") -> float:
        """What Improve measured holds for its own examples. As they change, today's test of the
        frozen features takes over."""
        examples, training = plain.examples, self.encoder.card.training
        assert examples is not None
        learnt = set(training.hashes) if training else set()
        is_learnt = torch.tensor([found[:16] in learnt for found in examples.hashes])
        trust = float(is_learnt.sum() / max(len(is_learnt), len(learnt))) ** 2
        if len(examples.labels[is_learnt].unique()) < len(examples.classes):
            trust = 0
        today = plain.calibration.scale / prior_scale(plain.scorer, examples)
        return self.encoder.family.learnt_sharpness**trust * today ** (1 - trust)

    @property
    def held_out_scale(self) -> float:
        """For the logits of `Examples.testable`."""
        return self.frozen_scale or self.calibration.scale

    @property
    def calibrated(self) -> bool:
        return self.calibration.is_measured

    @property
    def threshold(self) -> float:
        return self.calibration.threshold(self.keep)

    @property
    def reads_files(self) -> bool:
        """Whether it needs more of an image than its features, which makes scoring slow."""
        return False

    def assess(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(Q, D) -> probabilities (Q, C), and how unlike every class each image is (Q,)."""
        return (self.calibration.scale * self.scorer(features)).softmax(-1), self.novelty(features)

    def assess_rows(
        self, features: FeatureMatrix, refs: Refs, problems: Problems
    ) -> tuple[Refs, Tensor, Tensor]:
        """`assess` for encoded images, after those that it scored. The rest go in `problems`."""
        return refs, *self.assess(features[refs])

    def score(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(Q, D) -> probabilities (Q, C), and whether each image is like any class (Q,)."""
        probabilities, novelty = self.assess(features)
        return probabilities, novelty <= self.threshold

    def predict_features(self, files: list[str], features: Tensor) -> Predictions:
        return self.predictions_of(files, *self.assess(features))

    def predictions_of(self, files: list[str], shares: Tensor, novelty: Tensor) -> Predictions:
        known = novelty.numpy() <= self.threshold
        return Predictions(self.classes, files, shares.numpy(), known, {}, novelty.numpy())

    def predict(self, images: Paths) -> Predictions:
        """Classify files, folders and zip archives. Unreadable files are listed in `skipped`."""
        return self.predict_refs(gather_images(images))

    def predict_refs(self, refs: Sequence[str]) -> Predictions:
        """The model's answers, and then the user's own labels."""
        said = replace(self.model_answers(refs), doubtful_below=self.doubtful_below)
        return said.overruled(self.given)

    def model_answers(self, refs: Sequence[str]) -> Predictions:
        problems: Problems = {}
        parts = self.encoder.stream(refs, problems)
        said = [self.predict_features(files, features.mean) for files, features in parts]
        return Predictions.joined(self.classes, said, problems)

    def heat_map(self, ref: str, label: str) -> np.ndarray | None:
        """(H, W) in [0, 1]: a HELA-VFA's attention, or each patch's evidence for the class."""
        assert self.examples is not None
        features, own = (
            self.examples.features.mean,
            self.examples.labels == self.classes.index(label),
        )
        return self.encoder.heat_map(ref, features[own].mean(0) - features[~own].mean(0))

    @cached_property
    def test_score(self) -> tuple[int, int]:
        """How many of `tests` it puts nearest to their own class, and how many can be read."""
        said = self.model_answers(list(self.tests))
        pairs = zip(said.files, said.labels, strict=True)
        return sum(self.tests[file] == label for file, label in pairs), len(said.files)

    def keeping(self, keep: float) -> "Classifier":
        """The same classifier with another threshold for the unknown test."""
        return replace(self, keep=keep)


def thinned(count: int) -> slice:
    """The queries that a transductive head is shown, out of so many."""
    return slice(None, None, count // MOST_UNLABELLED + 1)


def unlabelled_features(encoder: Encoder, method: Method, queries: Sequence[str]) -> Tensor | None:
    if not method.declared.sees_queries:
        return None
    parts = [features.mean for _, features in encoder.stream(queries[thinned(len(queries))], {})]
    return torch.cat(parts) if parts else None
