"""A scene for a classifier that has been fitted already, or loaded from a file."""

import time
from collections.abc import Iterator, Sequence

import torch

from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.classify.scene import Scene
from helagui.core.classify.scores import Scores
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.features.network import Features
from helagui.core.images.refs import RefTable

UPDATE_SECONDS = 0.5
NO_EXAMPLES = Examples([], [], torch.empty(0, dtype=torch.long), Features(torch.empty(0, 0)), [])


def fixed_scene(classifier: Classifier, refs: Sequence[str]) -> Scene:
    *_, complete = growing_scene(classifier, refs)
    return complete


def growing_scene(classifier: Classifier, refs: Sequence[str]) -> Iterator[Scene]:
    """The answers as they come: the first has none, and the last is complete.

    Its method lacks a mask from base classes, which a classifier does not keep.
    """
    encoder, queries = classifier.encoder, RefTable().add(refs)
    features, scores = FeatureMatrix(encoder, queries.table), Scores(classifier.classes, len(refs))
    mask = Mask.parse(classifier.mask)
    method = Method(classifier.head, Mask() if mask.base else mask, encoder.aggregation)
    examples = classifier.examples or NO_EXAMPLES

    def scene(complete: bool = False) -> Scene:
        skipped = dict(features.problems)
        return Scene(classifier, examples, method, queries, features, scores, complete, skipped)

    yield scene()
    due = time.monotonic()
    for part in features.encode(queries):
        scored, probabilities, novelty = classifier.assess_rows(features, part, features.problems)
        scores.fill(scored.rows, probabilities.numpy(), novelty.numpy())
        if time.monotonic() >= due:
            yield scene()
            due = time.monotonic() + UPDATE_SECONDS
    yield scene(complete=True)
