"""A classifier with what it says about some queries: an episode, or a user's own images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from helagui.core.base.progress import batches
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.predictions import Predictions
from helagui.core.classify.scores import Scores
from helagui.core.features.encoder import Problems
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs


@dataclass(frozen=True, eq=False)
class Encoded:
    """Queries with their features. That needs no classes, and is enough to map and compare them."""

    queries: Refs
    features: FeatureMatrix
    complete: bool
    skipped: Problems


@dataclass(frozen=True, eq=False)
class Scene:
    classifier: Classifier
    examples: Examples
    method: Method
    queries: Refs
    features: FeatureMatrix
    scores: Scores
    complete: bool
    skipped: Problems = field(default_factory=dict)
    is_draft: bool = False
    """A first look at some queries, with the last classifier's calibration."""
    truth: dict[str, str] = field(default_factory=dict)
    """Each query's class, where that is known. It is for display: no prediction sees it."""

    @cached_property
    def predictions(self) -> Predictions:
        return self.predict(self.queries)

    @cached_property
    def encoded(self) -> Encoded:
        return Encoded(self.queries, self.features, self.complete, self.skipped)

    def shows_the_same_as(self, other: "Scene") -> bool:
        """Whether they differ at most in their unknown threshold."""
        is_same = self.scores is other.scores and self.queries is other.queries
        return is_same and self.complete and other.complete

    def predict(self, refs: Sequence[str]) -> Predictions:
        """In full, for those of some queries that have been encoded."""
        found = self.queries.table.find(refs)
        found = found[self.features.has(found)]
        parts = map(found.table.find, batches(found, 2048))
        problems = dict(self.skipped)
        scored = (self.classifier.assess_rows(self.features, part, problems) for part in parts)
        said = [self.classifier.predictions_of(list(files), *scores) for files, *scores in scored]
        return Predictions.joined(self.classifier.classes, said, problems)
