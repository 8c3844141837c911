"""Tests of the user's classifier that take a while: on its own examples, and on other images."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from helagui.core.classify.flags import Flag
from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.health import Health, Verdict

HEAD_START_MS = 2500
"""How long the queries are scored undisturbed, if they take that long."""


class Examining(QObject):
    changed = Signal()

    def __init__(self, sorting: Sorting) -> None:
        super().__init__(sorting)
        self.sorting, self.session = sorting, sorting.session
        self.health: Health | None = None
        self.others: dict[str, Verdict] | None = None
        """Of the test images, and of blind answers that are no longer among the queries."""
        self.problem = ""
        self._scorer: object = None
        self._others_for: object = None
        self._timer = QTimer(self, singleShot=True, interval=HEAD_START_MS)
        self._timer.timeout.connect(self._examine)
        self.examiner, self._judge = Worker(self), Worker(self, "Testing")
        for worker in (self.examiner, self._judge):
            worker.failed.connect(lambda message, _: self._fail(message))
        sorting.changed.connect(self._follow)
        self._follow()

    @property
    def flags(self) -> dict[str, Flag]:
        """Without those that the user has dismissed."""
        project = self.session.project
        dismissed = set(project.labels.dismissed)
        quiet = {project.resolve(e.file) for _, e in project.examples() if e.key in dismissed}
        flags = self.health.flags if self.health else {}
        return {ref: flag for ref, flag in flags.items() if ref not in quiet}

    @property
    def is_of_frozen_encoders(self) -> bool:
        """Whether held-out figures leave out what Improve learnt, which has seen every example."""
        scene = self.sorting.scene
        return bool(scene and scene.examples.learnt_features and not self.sorting.is_one_class)

    def predictions(self, refs: Iterable[str]) -> dict[str, str]:
        """The model's answer for each, as one that had not learnt from it. '' is unknown."""
        project, ranked = self.session.project, self.sorting.ranked
        if not (ranked and self.health and self.others is not None):
            return {}
        origins, answers = project.origins, {}
        for ref in refs:
            if ref in origins:
                verdict = self.health.verdicts.get(project.resolve(origins[ref][1].file))
            else:
                verdict = self.others.get(ref)
            if verdict:
                answers[ref] = verdict.label if verdict.novelty <= ranked.threshold else ""
            elif ref not in origins and ref in ranked.queries and (guess := ranked.guess(ref)):
                answers[ref] = guess.label
        return answers

    def on_tests(self) -> tuple[dict[str, str], dict[str, str]]:
        """The labels of the test images, and the model's answers.

        Those are the nearest classes. With one class, any other label is '', as is "unlike these".
        """
        tests, support = self.session.project.tests, self.session.project.support
        if self.sorting.is_one_class:
            labels = {ref: label if support.get(label) else "" for ref, label in tests.items()}
            return labels, self.predictions(labels)
        labels = {ref: label for ref, label in tests.items() if support.get(label)}
        return labels, {ref: verdict.label for ref, verdict in (self.others or {}).items()}

    def _follow(self) -> None:
        scene = self.sorting.scene
        scorer = scene.classifier.scorer if scene else None
        if scorer is not self._scorer:
            self._scorer, self._others_for = scorer, None
            self.health, self.others, self.problem = None, None, ""
            for worker in (self.examiner, self._judge):
                worker.cancel()
            self._timer.stop()
            if scene:
                self._timer.start()
        if scene and scene.complete and self._timer.isActive():
            self._examine()
        self._judge_others()
        self.changed.emit()

    def _examine(self) -> None:
        self._timer.stop()
        if scene := self.sorting.scene:
            self.examiner.submit(
                lambda: computing.examine(scene.classifier, scene.method), self._show_health
            )

    def _judge_others(self) -> None:
        project, scene = self.session.project, self.sorting.scene
        labels, listed = project.labels, project.listed_queries
        files = [*labels.tests, *(f for f in labels.answers if project.resolve(f) not in listed)]
        keys = {project.resolve(file): labels.landmarks.get(file, "") for file in files}
        if scene and keys != self._others_for:
            self._others_for, self.others = keys, None if keys else {}
            self._judge.cancel()
            if keys:
                self._judge.submit(
                    lambda: computing.judge(scene.classifier, keys), self._show_others
                )

    def _show_health(self, health: "Health") -> None:
        self.health = health
        self.changed.emit()

    def _show_others(self, verdicts: dict[str, "Verdict"]) -> None:
        self.others = verdicts
        self.changed.emit()

    def _fail(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
