"""A classifier with what it says about some queries: an episode, or a user's own images."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from helagui.core.classify.classifier import Classifier, Examples
from helagui.core.classify.method import Method
from helagui.core.classify.predictions import Predictions
from helagui.core.features.encoder import Encoder, Problems

UPDATE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Scene:
    classifier: Classifier
    examples: Examples
    method: Method
    predictions: Predictions
    truth: Mapping[str, str] = field(default_factory=dict)
    """Each query's class, where that is known. It is for display: no prediction sees it."""
    complete: bool = True


def episode_scene(
    encoder: Encoder, method: Method, support: Mapping[str, Sequence[str]], truth: Mapping[str, str]
) -> Scene:
    queries = sorted(truth)  # Their order says nothing of their classes.
    examples = Examples.encode(encoder, support)
    classifier = Classifier.fit(encoder, examples, method, 1.0, queries)
    return Scene(classifier, examples, method, classifier.predict_refs(queries), truth)


def support_scenes(
    encoder: Encoder,
    method: Method,
    support: Mapping[str, Sequence[str]],
    queries: Sequence[str],
    keep: float,
) -> Iterator[Scene]:
    """Scenes with more and more of the queries, while those are being encoded."""
    examples = Examples.encode(encoder, support)
    classifier = Classifier.fit(encoder, examples, method, keep, queries)
    parts: list[Predictions] = []
    problems: Problems = {}

    def scene(complete: bool) -> Scene:
        predictions = Predictions.joined(classifier.classes, parts, problems)
        return Scene(classifier, examples, method, predictions, complete=complete)

    due = time.monotonic() + UPDATE_SECONDS
    for part in classifier.stream(queries, problems):
        parts.append(part)
        if time.monotonic() > due:
            yield scene(complete=False)
            due = time.monotonic() + UPDATE_SECONDS
    yield scene(complete=True)
