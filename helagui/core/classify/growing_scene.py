"""A fitted classifier's answers as they come, for showing a large pile before it is all encoded."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from helagui.core.classify.classifier import Classifier
from helagui.core.classify.fixed_scene import fixed_scene
from helagui.core.classify.scene import Scene

UPDATE_SECONDS = 0.5


def growing_scene(classifier: Classifier, refs: Sequence[str]) -> Iterator[Scene]:
    """The first has no scores, and the last is complete."""
    empty = fixed_scene(classifier, [])
    features, queries = empty.features, empty.queries.table.add(refs)
    scores = empty.scores.grown(len(queries))

    def scene(complete: bool = False) -> Scene:
        skipped = dict(features.problems)
        return replace(empty, queries=queries, scores=scores, complete=complete, skipped=skipped)

    yield scene()
    due = time.monotonic()
    for part in features.encode(queries):
        scored, probabilities, novelty = classifier.assess_rows(features, part, features.problems)
        scores.fill(scored.rows, probabilities.numpy(), novelty.numpy())
        if time.monotonic() >= due:
            yield scene()
            due = time.monotonic() + UPDATE_SECONDS
    yield scene(complete=True)
