"""The user's own classifier and what it makes of the queries, kept up with every change."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.scores import Ranked
from helagui.core.images.refs import Refs
from helagui.gui.state import computing
from helagui.gui.state.importing import Importing
from helagui.gui.state.pipeline import Pipeline
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.pile import Pile
    from helagui.core.classify.scene import Encoded, Scene

IN_SIGHT = 200


class Sorting(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.importing = session, Importing(session)
        self.scene: Scene | None = None
        """None while the classifier is being fitted."""
        self.latest: Scene | None = None
        """The last one, which may be a draft, or from before the last change."""
        self.encoded: Encoded | None = None
        """The queries' features, which are there with no classes too."""
        self.ranked: Ranked | None = None
        """What to show. The last classifier's stay until the next one's arrive."""
        self.given: dict[str, str] = {}
        self.confirmed: set[str] = set()
        """Those of the given labels that were confirmed with their page."""
        self.problem = ""
        self.in_sight: deque[str] = deque(maxlen=IN_SIGHT)
        """The queries that were painted last, which are scored first."""
        self._pile: Pile | None = None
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
        return self.encoded.skipped if self.encoded else {}

    @property
    def is_complete(self) -> bool:
        """Whether today's classifier has scored every query."""
        return bool(self.scene and self.scene.complete)

    @property
    def is_encoding(self) -> bool:
        """Whether some queries still need the encoder, so that scoring them all may take long."""
        if self.scene is None:
            return False
        if self.scene.classifier.reads_files and not self.scene.complete:
            return True
        return not self.scene.features.has(self.queries).all()

    @property
    def has_classes(self) -> bool:
        """Enough to fit a classifier to."""
        return any(self.session.project.labels.classes.values())

    @property
    def is_one_class(self) -> bool:
        """Whether each query is only like the examples, or unlike them."""
        return sum(map(bool, self.session.project.labels.classes.values())) == 1

    @property
    def waiting_for(self) -> str:
        if not self.has_classes:
            return "Add a class with at least one image."
        return self.session.awaiting_encoder

    def hashes(self, refs: Iterable[str]) -> dict[str, str]:
        """Of the pictures that are shown for some queries; empty where that is not known yet."""
        return {ref: self.encoded.features.hash_of(ref) for ref in refs} if self.encoded else {}

    def set_doubtful_below(self, confidence: float) -> None:
        self.session.edit(lambda project: project.set_review(doubtful_below=confidence))
        self._show()

    def look_again(self, refs: Sequence[str] | None = None) -> None:
        """Some queries' files, or all, may have changed or come back."""
        known = self.queries if refs is None else self.queries.table.find(refs)
        self._suspects.append(known)
        self._classify(self.session.pipeline)

    def look_in_sight(self) -> None:
        """The user may have moved or replaced files meanwhile. The rest get a spot check."""
        if self.encoded and not self.predictor.busy:
            self.look_again(list(self.in_sight))

    def _follow(self) -> None:
        """Redo only what the change calls for. A blind answer calls for no work at all."""
        labels, pipeline = self.session.project.labels, self.session.pipeline
        before, self._asked = self._asked, (pipeline, list(labels.classes.items()), labels.queries)
        if self._asked == before:
            self._show()
            return
        names = [name for name, own in labels.classes.items() if own]
        if pipeline != before[0] or (self.latest and self.latest.examples.classes != names):
            self.latest = None
        if pipeline and self.encoded and self.encoded.features.encoder is not pipeline.encoder:
            self.encoded = None
        if self._asked[:2] != before[:2]:
            self.scene = None
        self._classify(pipeline)

    def _follow_threshold(self) -> None:
        keep = self.session.project.choices.keep
        if self.latest and self.ranked and self.latest.classifier.keep != keep:
            classifier = self.latest.classifier.keeping(keep)
            self.latest = replace(self.latest, classifier=classifier)
            self.scene = self.scene and replace(self.scene, classifier=classifier)
            self.ranked = self.ranked.at(classifier.threshold)
            self.changed.emit()

    def _classify(self, pipeline: Pipeline | None) -> None:
        self.predictor.cancel()
        self.problem = ""
        if self.scene and self.scene.queries is not self.queries:
            self.scene = replace(self.scene, complete=False)
        if self.encoded:
            self.encoded = replace(self.encoded, complete=False)
        project, first = self.session.project.snapshot(), list(self.in_sight)

        def classify(pipeline: Pipeline) -> Iterator["Scene"]:
            pile = self._updated_pile(pipeline, queries := project.listed_queries)
            examples = computing.Examples.encode(
                pipeline.encoder, project.support, project.groups, project.picked, pile.examples
            )
            return pile.classify(examples, pipeline.method(), queries, first, project.origins)

        def encode(pipeline: Pipeline) -> Iterator["Encoded"]:
            return self._updated_pile(pipeline, queries := project.listed_queries).encode(queries)

        if pipeline and self.has_classes:
            self.predictor.submit(partial(classify, pipeline), self._classified)
        elif pipeline and self.queries:
            self.predictor.submit(partial(encode, pipeline), self._take_encoded)
        else:
            self.encoded = None
        self._show()

    def _updated_pile(self, pipeline: Pipeline, queries: Refs) -> "Pile":
        """On the worker's thread."""
        if self._pile is None or self._pile.encoder is not pipeline.encoder:
            self._pile = computing.Pile(pipeline.encoder, queries.table)
        while self._suspects:
            self._pile.forget_changed(queries.table.find(self._suspects[0]))
            del self._suspects[0]
        return self._pile

    def _take_encoded(self, encoded: "Encoded") -> None:
        while self._pile and self._pile.replaced:
            self.session.thumbnails.forget(self._pile.replaced.popleft())
        self.encoded = encoded
        self._show()

    def _classified(self, scene: "Scene") -> None:
        keep = self.session.project.choices.keep
        scene = replace(scene, classifier=scene.classifier.keeping(keep))
        self.latest, self.scene = scene, None if scene.is_draft else scene
        self._take_encoded(scene.encoded)

    def _stop(self) -> None:
        self.problem = "Classifying was cancelled."
        self._show()

    def _fail(self, problem: str) -> None:
        self.scene = self.latest = None
        self.problem = problem
        self._show()

    def _show(self) -> None:
        project, latest, encoded = self.session.project, self.latest, self.encoded
        self.given = {
            ref: given.label
            for ref, given in project.given.items()
            if encoded is None or given.is_of(encoded.features.hash_of(ref))
        }
        self.confirmed = project.confirmed & self.given.keys()
        self.ranked = None
        if latest:
            scores = latest.scores.grown(len(self.queries.table))
            threshold, doubt = latest.classifier.threshold, project.review.doubtful_below
            self.ranked = Ranked(self.queries, scores, threshold, self.given, doubt)
        self.changed.emit()
