"""A pile of queries with its features in memory, which redoes only what a change calls for.

A new example refits and rescores. A new query is encoded and scored alone. The unknown threshold
and the user's own labels touch nothing here: see `Ranked`.
"""

import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from torch import Tensor

from helagui.core.base.progress import batches, report
from helagui.core.classify.classifier import Classifier, thinned
from helagui.core.classify.examples import Examples
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.classify.one_class import A_PART, OneClass
from helagui.core.classify.scene import Encoded, Scene
from helagui.core.classify.scores import UNSCORED, Scores
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs, RefTable

UPDATE_SECONDS = 0.5
BLOCK = 512
SPOT_CHECKED = 1000


class Fitted(NamedTuple):
    method: Method
    inputs: object
    classifier: Classifier
    scores: Scores


class Pile:
    """Use it from one thread at a time. The scenes that it gives can be read from any."""

    def __init__(self, encoder: Encoder, table: RefTable) -> None:
        self.encoder, self.features = encoder, FeatureMatrix(encoder, table)
        self.replaced: deque[Refs] = deque()
        """Queries whose files were found changed, for whoever shows them to take."""
        self._fitted: Fitted | None = None

    @property
    def examples(self) -> Examples | None:
        """Those that it last fitted to."""
        return self._fitted.classifier.examples if self._fitted else None

    def encode(self, queries: Refs) -> Iterator[Encoded]:
        """More and more of a pile that has no classes yet."""
        due = time.monotonic()
        for _ in self.features.encode(queries):
            if time.monotonic() >= due:
                yield Encoded(queries, self.features, False, self._skipped(queries))
                due = time.monotonic() + UPDATE_SECONDS
        yield Encoded(queries, self.features, True, self._skipped(queries))
        if self._spot_check(queries):
            yield from self.encode(queries)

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
        is_one_class = len(examples.classes) == 1
        if is_one_class:
            method = replace(method, mask=Mask())
        method.declared.require_room(len(examples.classes))
        sees_queries = method.declared.sees_queries and not is_one_class
        shown = queries.without(labelled) if sees_queries else queries[:0]
        shown, urgent = shown[thinned(len(shown))], queries[queries.among(first)]

        def scene(classifier: Classifier, scores: Scores, complete: bool = False) -> Scene:
            assert classifier.examples is not None
            parts = (classifier, classifier.examples, method, queries, self.features, scores)
            return Scene(*parts, complete, self._skipped(queries))

        inputs, last = (examples.identity, method.identity, shown), self._fitted
        if is_one_class and (last is None or last.inputs != inputs):
            alone = OneClass.learn(self.encoder, examples)
            last = Fitted(method, inputs, alone, Scores(alone.classes, 0))
        elif last is None or last.inputs != inputs:
            draft = Classifier.draft(self.encoder, examples, method, self._unlabelled(shown))
            if urgent and last and _is_alike(last, draft, method):
                novelty = replace(draft.novelty, inflation=last.classifier.novelty.inflation)
                rough = replace(draft, calibration=last.classifier.calibration, novelty=novelty)
                scores = Scores(rough.classes, len(queries.table))
                list(self._score(rough, scores, urgent[self.features.has(urgent)]))
                yield replace(scene(rough, scores), is_draft=True)
            last = Fitted(method, inputs, draft.finished(method), Scores(draft.classes, 0))
        classifier, scores = last.classifier, last.scores.grown(len(queries.table))
        self._fitted = last._replace(scores=scores)

        if classifier.reads_files:
            yield scene(classifier, scores)  # Even the first few take seconds.
        elif urgent and (scores.best[queries.rows] == UNSCORED).sum() > BLOCK:
            list(self._score(classifier, scores, urgent))
            yield scene(classifier, scores)
        due = time.monotonic() + UPDATE_SECONDS
        order = [urgent, queries] if classifier.reads_files else [queries]
        for _ in chain.from_iterable(self._score(classifier, scores, refs) for refs in order):
            if time.monotonic() > due:
                yield scene(classifier, scores)
                due = time.monotonic() + UPDATE_SECONDS
        yield scene(classifier, scores, complete=True)
        if self._spot_check(queries):
            yield from self.classify(examples, method, queries, first, labelled)

    def forget_changed(self, refs: Refs) -> Refs:
        changed = self.features.forget_changed(refs)
        if changed:
            self.replaced.append(changed)
        if changed and self._fitted:
            best = self._fitted.scores.best
            best[changed.rows[changed.rows < len(best)]] = UNSCORED
        return changed

    def _spot_check(self, queries: Refs) -> bool:
        """Files move and change behind our back. If any of a sample has, look at them all."""
        sample = queries[:: len(queries) // SPOT_CHECKED + 1].without(self.features.problems)
        if has_changed := bool(self.forget_changed(sample)):
            self.forget_changed(queries)
        return has_changed

    def _skipped(self, queries: Refs) -> Problems:
        return {ref: why for ref, why in self.features.problems.items() if ref in queries}

    def _unlabelled(self, refs: Refs) -> Tensor | None:
        list(self.features.encode(refs))
        readable = refs[self.features.has(refs)]
        return self.features[readable] if readable else None

    def _score(self, classifier: Classifier, scores: Scores, refs: Refs) -> Iterator[None]:
        """What is already in memory comes first, and then each part as it is encoded."""
        refs = refs[scores.best[refs.rows] == UNSCORED]
        ready = refs[self.features.has(refs)].without(self.features.problems)
        block = A_PART if classifier.reads_files else BLOCK
        for number, part in enumerate(batches(ready, block)):
            report("Classifying", number * block, len(ready))
            self._fill(classifier, scores, refs.table.find(part))
            yield
        for encoded in self.features.encode(refs):
            for part in batches(encoded, block) if classifier.reads_files else [encoded]:
                self._fill(classifier, scores, refs.table.find(part))
                yield

    def _fill(self, classifier: Classifier, scores: Scores, refs: Refs) -> None:
        features = self.features
        scored, probabilities, novelty = classifier.assess_rows(features, refs, features.problems)
        scores.fill(scored.rows, probabilities.numpy(), novelty.numpy())


def _is_alike(last: Fitted, draft: Classifier, method: Method) -> bool:
    """Whether the last calibration is near enough to show while the next is worked out."""
    return (last.classifier.classes, last.method.identity) == (draft.classes, method.identity)


def episode_scene(
    encoder: Encoder, method: Method, support: Mapping[str, Sequence[str]], truth: Mapping[str, str]
) -> Scene:
    queries = RefTable().add(sorted(truth))  # Their order says nothing of their classes.
    examples = Examples.encode(encoder, support)
    *_, scene = Pile(encoder, queries.table).classify(examples, method, queries)
    return replace(scene, classifier=scene.classifier.keeping(1), truth=dict(truth))
