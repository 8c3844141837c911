"""A pile of queries with its features in memory, which redoes only what a change calls for.

A new example refits and rescores. A new query is encoded and scored alone. The unknown threshold
and the user's own labels touch nothing here: see `Ranked`.
"""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from helagui.core.base.progress import batches, report
from helagui.core.classify.classifier import Classifier, thinned
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.scene import Scene
from helagui.core.classify.scores import UNSCORED, Scores
from helagui.core.features.encoder import Encoder
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs, RefTable

UPDATE_SECONDS = 0.5
BLOCK = 512
SPOT_CHECKED = 1000


class Pile:
    """Use it from one thread at a time. The scenes that it gives can be read from any."""

    def __init__(self, encoder: Encoder, table: RefTable) -> None:
        self.encoder, self.features = encoder, FeatureMatrix(encoder, table)
        self._fitted: tuple[object, Classifier, Scores] | None = None

    def classify(
        self,
        examples: Examples,
        method: Method,
        queries: Refs,
        first: Sequence[str] = (),
        labelled: Collection[str] = (),
    ) -> Iterator[Scene]:
        """Scenes with more and more of the queries scored, starting with `first`.

        A transductive head is not shown the `labelled` ones, which are among the examples.
        """
        shown = queries.without(labelled) if method.declared.sees_queries else queries[:0]
        classifier, scores = self._fit(examples, method, shown[thinned(len(shown))])
        assert classifier.examples is not None
        examples = classifier.examples

        def scene(complete: bool) -> Scene:
            skipped = {ref: why for ref, why in self.features.problems.items() if ref in queries}
            parts = (classifier, examples, method, queries, self.features, scores)
            return Scene(*parts, complete, skipped)

        if len(queries) > BLOCK and (urgent := queries[queries.among(first)]):
            list(self._score(classifier, scores, urgent))
            yield scene(complete=False)
        due = time.monotonic() + UPDATE_SECONDS
        for _ in self._score(classifier, scores, queries):
            if time.monotonic() > due:
                yield scene(complete=False)
                due = time.monotonic() + UPDATE_SECONDS
        yield (latest := scene(complete=True))

        # Files move and change behind our back. If any of a sample has, look at them all.
        if self.forget_changed(
            queries[:: len(queries) // SPOT_CHECKED + 1].without(latest.skipped)
        ):
            self.forget_changed(queries)
            yield from self.classify(examples, method, queries, first, labelled)

    def forget_changed(self, refs: Refs) -> Refs:
        changed = self.features.forget_changed(refs)
        if self._fitted:
            best = self._fitted[2].best
            best[changed.rows[changed.rows < len(best)]] = UNSCORED
        return changed

    def _fit(self, examples: Examples, method: Method, shown: Refs) -> tuple[Classifier, Scores]:
        key = (examples.identity, method.identity, shown)
        if self._fitted is None or self._fitted[0] != key:
            list(self.features.encode(shown))
            shown = shown[self.features.has(shown)]
            unlabelled = self.features[shown] if shown else None
            classifier = Classifier.fit(self.encoder, examples, method, unlabelled=unlabelled)
            self._fitted = (key, classifier, Scores(classifier.classes, len(shown.table)))
        _, classifier, scores = self._fitted
        if len(scores.best) < len(shown.table):
            self._fitted = (key, classifier, scores := scores.grown(len(shown.table)))
        return classifier, scores

    def _score(self, classifier: Classifier, scores: Scores, refs: Refs) -> Iterator[None]:
        """What is already in memory comes first, and then each part as it is encoded."""
        refs = refs[scores.best[refs.rows] == UNSCORED]
        ready = refs[self.features.has(refs)]
        for number, part in enumerate(batches(ready, BLOCK)):
            report("Classifying", number * BLOCK, len(ready))
            self._fill(classifier, scores, refs.table.find(part))
            yield
        for part in self.features.encode(refs):
            self._fill(classifier, scores, part)
            yield

    def _fill(self, classifier: Classifier, scores: Scores, refs: Refs) -> None:
        probabilities, novelty = classifier.assess(self.features[refs])
        scores.fill(refs.rows, probabilities.numpy(), novelty.numpy())


def episode_scene(
    encoder: Encoder, method: Method, support: Mapping[str, Sequence[str]], truth: Mapping[str, str]
) -> Scene:
    queries = RefTable().add(sorted(truth))  # Their order says nothing of their classes.
    examples = replace(Examples.encode(encoder, support), is_episode=True)
    *_, scene = Pile(encoder, queries.table).classify(examples, method, queries)
    return replace(scene, classifier=scene.classifier.keeping(1), truth=dict(truth))
