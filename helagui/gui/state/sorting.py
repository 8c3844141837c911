"""The user's own classifier and what it makes of the queries, kept up with every change."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.scores import Ranked
from helagui.core.images.refs import Refs
from helagui.gui.state import computing
from helagui.gui.state.importing import Importing
from helagui.gui.state.session import Pipeline, Session
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.pile import Pile
    from helagui.core.classify.scene import Scene

IN_SIGHT = 200


class Sorting(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.importing = session, Importing(session)
        self.scene: Scene | None = None
        """None while the classifier is being fitted."""
        self.ranked: Ranked | None = None
        """What to show. The last classifier's stay until the next one's arrive."""
        self.given: dict[str, str] = {}
        self.problem = ""
        self.in_sight: deque[str] = deque(maxlen=IN_SIGHT)
        """The queries that were painted last, which are scored first."""
        self._pile: Pile | None = None
        self._latest: Scene | None = None
        self._asked: tuple[object, object, object] = (None, None, None)
        self._suspects: list[Sequence[str]] = []
        self.predictor = Worker(self, "Classifying")
        self.predictor.failed.connect(lambda message, _: self._fail(message))
        self.predictor.stopped.connect(self._stop)
        self.importing.files_suspected.connect(self.look_again)
        session.labels_changed.connect(self._follow)
        session.pipeline_changed.connect(self._follow)
        session.choices_changed.connect(self._follow_threshold)
        session.encoder_worker.idle.connect(self.changed)
        self._follow()

    @property
    def queries(self) -> Refs:
        """With those that the user has labelled."""
        return self.session.project.listed_queries

    @property
    def unreadable(self) -> dict[str, str]:
        return self._latest.skipped if self._latest else {}

    @property
    def is_complete(self) -> bool:
        """Whether today's classifier has scored every query."""
        return bool(self.scene and self.scene.complete)

    @property
    def is_encoding(self) -> bool:
        """Whether some queries have no features yet, so that scoring them all may take long."""
        return bool(self.scene and not self.scene.features.has(self.queries).all())

    @property
    def waiting_for(self) -> str:
        if sum(map(bool, self.session.project.labels.classes.values())) < 2:
            return "Add two classes, each with at least one image."
        return self.session.awaiting_encoder

    def hashes(self, refs: Iterable[str]) -> dict[str, str]:
        """Of the pictures that are shown for some queries; empty where that is not known yet."""
        return {ref: self._latest.features.hash_of(ref) for ref in refs} if self._latest else {}

    def look_again(self, refs: Sequence[str] | None = None) -> None:
        """Some queries' files, or all, may have changed or come back."""
        known = self.queries if refs is None else self.queries.table.find(refs)
        self._suspects.append(known)
        self._classify(self.session.pipeline)

    def look_in_sight(self) -> None:
        """The user may have moved or replaced files meanwhile. The rest get a spot check."""
        if self.scene and not self.predictor.busy:
            self.look_again(list(self.in_sight))

    def _follow(self) -> None:
        """Redo only what the change calls for. A blind answer calls for no work at all."""
        labels, pipeline = self.session.project.labels, self.session.pipeline
        before, self._asked = self._asked, (pipeline, list(labels.classes.items()), labels.queries)
        if self._asked == before:
            self._show()
            return
        names = [name for name, own in labels.classes.items() if own]
        if pipeline != before[0] or (self._latest and self._latest.examples.classes != names):
            self._latest = None
        if self._asked[:2] != before[:2]:
            self.scene = None
        self._classify(pipeline)

    def _follow_threshold(self) -> None:
        keep = self.session.project.choices.keep
        if self._latest and self.ranked and self._latest.classifier.keep != keep:
            classifier = self._latest.classifier.keeping(keep)
            self._latest = replace(self._latest, classifier=classifier)
            self.scene = self.scene and replace(self.scene, classifier=classifier)
            self.ranked = self.ranked.at(classifier.threshold)
            self.changed.emit()

    def _classify(self, pipeline: Pipeline | None) -> None:
        self.predictor.cancel()
        self.problem = ""
        if self.scene and self.scene.queries is not self.queries:
            self.scene = replace(self.scene, complete=False)
        if pipeline and not self.waiting_for:
            project, first = self.session.project.snapshot(), list(self.in_sight)

            def classify() -> Iterator["Scene"]:
                encoder, queries = pipeline.encoder, project.listed_queries
                if self._pile is None or self._pile.encoder is not encoder:
                    self._pile = computing.Pile(encoder, queries.table)
                while self._suspects:
                    self._pile.forget_changed(queries.table.find(self._suspects[0]))
                    del self._suspects[0]
                examples = computing.Examples.encode(
                    encoder, project.support, project.groups, project.picked, self._pile.examples
                )
                return self._pile.classify(
                    examples, pipeline.method(), queries, first, project.origins
                )

            self.predictor.submit(classify, self._classified)
        self._show()

    def _classified(self, scene: "Scene") -> None:
        while self._pile and self._pile.replaced:
            self.session.thumbnails.forget(self._pile.replaced.popleft())
        keep = self.session.project.choices.keep
        scene = replace(scene, classifier=scene.classifier.keeping(keep))
        self._latest, self.scene = scene, None if scene.is_draft else scene
        self._show()

    def _stop(self) -> None:
        self.problem = "Classifying was cancelled."
        self._show()

    def _fail(self, problem: str) -> None:
        self.scene = self._latest = None
        self.problem = problem
        self._show()

    def _show(self) -> None:
        project, latest = self.session.project, self._latest
        self.given = {
            ref: given.label
            for ref, given in project.given.items()
            if latest is None or given.is_of(latest.features.hash_of(ref))
        }
        self.ranked = None
        if latest:
            scores = latest.scores.grown(len(self.queries.table))
            self.ranked = Ranked(self.queries, scores, latest.classifier.threshold, self.given)
        self.changed.emit()
