"""An open project: its panes, and the panel of latents beside them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QStackedWidget, QToolBar, QWidget

from helagui.core.projects.folder import READ_ONLY
from helagui.core.projects.project import Project
from helagui.core.runs.folder import Run
from helagui.gui.panes.data.pane import DataPane
from helagui.gui.panes.latents.scene_mapper import Subject
from helagui.gui.panes.latents.side import SidePanel
from helagui.gui.panes.masks.pane import MasksPane
from helagui.gui.panes.results.pane import ResultsPane
from helagui.gui.panes.support.improve import ImproveView
from helagui.gui.panes.support.pane import SupportPane
from helagui.gui.panes.train.pane import TrainPane
from helagui.gui.shell.choices_bar import ChoicesBar
from helagui.gui.state.browsing import Browsing
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.state.improving import Improving
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.mask_trials import MaskTrials
from helagui.gui.state.session import Session
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import close_workers
from helagui.gui.widgets.basics import icon
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.viewer import Viewer

PANES = {
    "Data": ("image-multiple-outline", "Browse a labelled data set"),
    "Train": ("chart-line", "Train HELA-VFA on the data set"),
    "Support": ("gesture-tap-hold", "Give a few examples a class, and sort your own images"),
    "Masks": ("filter-variant", "Try weighting features by their mutual information"),
    "Results": ("table", "Measure methods on the data set, and make tables"),
}
NOT_CLASSES = "Each folder was taken as a class. Are they patients, sites or days instead? (Alt+P)"


class Workspace(QWidget):
    def __init__(
        self,
        project: Project,
        restore: Callable[[QWidget], object],
    ) -> None:
        """`restore` gives a widget the layout that it last had."""
        super().__init__()
        self._restore = restore
        self.session = session = Session(project, self)
        self.jobs = Jobs(session)
        self.improving = Improving(self.jobs)
        self.improve_view: ImproveView | None = None
        self.episodes = EpisodeState(session)
        self.sorting = Sorting(session)
        self.browsing = Browsing(self.sorting)
        self.trials = MaskTrials(self.episodes, self.sorting)
        self.current = ""
        self._mapped_snapshots: list[Path] = []
        self._panes: dict[str, QWidget] = {}
        self._makers: dict[str, Callable[[], QWidget]] = {
            "Data": lambda: DataPane(session, self.episodes),
            "Train": self._make_train,
            "Support": self._make_support,
            "Masks": lambda: MasksPane(self.trials),
            "Results": lambda: ResultsPane(session),
        }
        self.choices = ChoicesBar(self.sorting, self.jobs)
        self.notice = Notice()
        self.stack = QStackedWidget()
        self._side = side = SidePanel(session)
        self.latents, self.inspector = side.latents, side.inspector
        self.notice.setProperty("role", "banner")
        self._main = boxed(column(self.notice, self.stack, grow=self.stack))
        body = split("body", {self._main: 910, side: 290})
        self.side_switch = QAction(
            "Latents and the selected image", self, checkable=True, checked=True
        )
        self.side_switch.setShortcut("Ctrl+L")
        self.side_switch.toggled.connect(side.setVisible)
        self.fill_switch = QAction("Fill the window with the map", self, checkable=True)
        self.fill_switch.setShortcut("F11")
        self.fill_switch.toggled.connect(self.latents.fill.setChecked)
        self.latents.fill.toggled.connect(self._fill_with_map)
        self.switches: dict[str, QAction] = {}
        below = row(self._switcher(), body, grow=body)
        below.setSpacing(0)
        layout = column(self.choices, below, grow=below)
        layout.setSpacing(0)
        self.setLayout(layout)
        restore(self)

        session.pane_wanted.connect(self.show_pane)
        session.failed.connect(self.notice.say)
        session.examples_offered.connect(self._take_examples)
        session.queries_offered.connect(self._take_queries)
        session.selection.enlargement_wanted.connect(self._enlarge)
        session.selection.similar_wanted.connect(self.find_similar)
        self.notice.follow(session.encoder_worker)
        session.encoder_worker.failed.connect(self._no_encoder)
        session.encoder_worker.stopped.connect(
            lambda: self._no_encoder("The encoder was not loaded.")
        )
        self.episodes.changed.connect(self._feed_side)
        self.sorting.changed.connect(self._feed_side)
        session.readiness_changed.connect(self._feed_side)
        self.jobs.ended.connect(self._run_ended)
        self.improving.finished.connect(
            self._announce_improvement, Qt.ConnectionType.QueuedConnection
        )
        theme().changed.connect(self._tint)
        self.pane("Data")  # It reports on the data set, whichever pane is showing.
        session.start()
        if project.is_read_only:
            self.notice.say(READ_ONLY)
        self.show_pane("Data" if project.choices.data and not project.labels.classes else "Support")

    def pane(self, name: str) -> Any:
        """Each is built when it is first wanted."""
        if name not in self._panes:
            self._panes[name] = self._makers[name]()
            self.stack.addWidget(self._panes[name])
            self._restore(self._panes[name])
        return self._panes[name]

    def show_pane(self, name: str) -> None:
        self.latents.fill.setChecked(False)
        self.current = name
        self.stack.setCurrentWidget(self.pane(name))
        self.switches[name].setChecked(True)
        self.choices.follow(name == "Support" or (name == "Masks" and self.trials.on_support))
        if name == "Train":
            self.inspector.show_scene(None)
            self.latents.show_epochs(self.pane(name).snapshots)
        self._feed_side()

    def export(self) -> None:
        """The table if one is showing, and otherwise anything of the classifier's."""
        if self.current != "Results":
            self.show_pane("Support")
            self.pane("Support").end_suggestions()
        button = self.pane(self.current).export
        if button.isEnabled() and button.isVisible():
            button.click()
        else:
            self.session.announced.emit("There is nothing to export yet.")

    def find_similar(self) -> None:
        """To the selected image, wherever it is from, among the queries."""
        refs = self.session.selection.refs
        if not refs:
            self.session.announced.emit("Select an image first, to find others like it.")
        elif not self.sorting.queries:
            self.session.announced.emit(
                "Similar images are looked for among the queries. Add some."
            )
        else:
            self.show_pane("Support")
            self.browsing.find_similar(refs[0])

    def offer_as_pile(self, paths: Sequence[str]) -> None:
        """For a new project that has taken their folders for classes."""
        importing = self.sorting.importing

        def take() -> None:
            self.notice.say()
            self.session.choose(data=None)
            importing.in_turn(lambda: self.session.edit(Project.remove_classes))
            self._take_queries(paths)

        def withdraw() -> None:
            """Once there are queries, the classes have been put to use."""
            if self.sorting.queries and self.notice.text.text() == NOT_CLASSES:
                self.notice.say()

        self.notice.tell(NOT_CLASSES, {"Sort them as a pile": take})
        self.notice.remedy.buttons[0].setShortcut("Alt+P")
        self.session.labels_changed.connect(withdraw)

    def shut(self, stop_runs: bool) -> None:
        self.jobs.close(stop_runs)
        close_workers(self)
        self.session.project.close()

    def eventFilter(self, button: QObject, event: QEvent) -> bool:
        """Dragging images over Support opens it, so that they can be dropped on a class."""
        if event.type() == QEvent.Type.DragEnter:
            self.show_pane("Support")
        return False

    def _switcher(self) -> QToolBar:
        bar = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(24, 24))
        bar.setObjectName("panes")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        group = QActionGroup(bar)
        for number, name in enumerate(PANES, 1):
            self.switches[name] = action = QAction(name, group, checkable=True)
            action.setShortcut(f"Ctrl+{number}")
            action.setToolTip(f"{PANES[name][1]} (Ctrl+{number})")
            action.triggered.connect(lambda _=False, name=name: self._go_to(name))
            bar.addAction(action)
        self.support_switch = bar.widgetForAction(self.switches["Support"])
        self.support_switch.setAcceptDrops(True)
        self.support_switch.installEventFilter(self)
        self._tint()
        return bar

    def _go_to(self, name: str) -> None:
        self.show_pane(name)
        self.pane(name).setFocus()  # So that Tab goes on from there.

    def _fill_with_map(self, is_filling: bool) -> None:
        self.fill_switch.setChecked(is_filling)
        self.side_switch.setChecked(True)
        self.side_switch.setEnabled(not is_filling)
        self._main.hide()  # The window would widen to hold both.
        self._side.set_filling(is_filling)
        self._main.setHidden(is_filling)
        (self.latents.map if is_filling else self.pane(self.current)).setFocus()

    def _enlarge(self, ref: str) -> None:
        Viewer(self, self.session.thumbnails, ref).open()

    def _take_queries(self, refs: Sequence[str]) -> None:
        self.show_pane("Support")
        self.sorting.importing.add_queries(Dropped(refs))

    def _tint(self) -> None:
        for name, action in self.switches.items():
            action.setIcon(icon(PANES[name][0]))

    def _make_support(self) -> SupportPane:
        pane = SupportPane(self.browsing)
        self.improve_view = view = ImproveView(self.improving)
        pane.tabs.setTabVisible(pane.tabs.addTab(view, "Improve"), False)
        pane.corner.insertWidget(0, view.button)
        pane.corner.insertWidget(1, view.prepare)
        view.wanted.connect(lambda: pane.show_tab(view))
        view.epochs_changed.connect(self._feed_side)
        pane.stand_ins.changed.connect(self._feed_side)
        return pane

    def _announce_improvement(self) -> None:
        """Predictions are about to change, perhaps under the user's hands."""
        if not (self.improve_view and self.improve_view.isVisible()):
            remedies = {
                "See what changed": self._show_improvement,
                "Go back": self._undo_improvement,
            }
            self.notice.tell("Improve has finished, and now sorts the queries.", remedies)

    def _show_improvement(self) -> None:
        self.notice.say()
        self.show_pane("Support")
        self.pane("Support").show_tab(self.improve_view)

    def _undo_improvement(self) -> None:
        self.notice.say()
        self.improving.go_back()

    def _make_train(self) -> TrainPane:
        pane = TrainPane(self.session, self.jobs, self._evaluate)
        pane.epochs_changed.connect(self.latents.show_epochs)
        self.latents.epoch_shown.connect(pane.pictures.show_snapshot)
        return pane

    def _feed_side(self) -> None:
        on_support = self.current == "Support" or (
            self.current == "Masks" and self.trials.on_support
        )
        self.episodes.set_active(not on_support and self.current != "Train")
        if self.current == "Train":
            return
        sorting, episodes = self.sorting, self.episodes
        if on_support:
            scene, pile, given = sorting.scene, sorting.encoded, sorting.given
            if "Support" in self._panes and (guessed := self.pane("Support").stand_ins.guessed):
                given = guessed | given
            reason = sorting.problem or self.session.awaiting_encoder
            if not (sorting.queries or sorting.has_classes):
                reason = "Add some images, and they are mapped here."
        else:
            scene, given = episodes.scene, {}
            pile, reason = (
                scene.encoded if scene else None,
                episodes.problem or episodes.waiting_for,
            )
        snapshots = self.improve_view.snapshots if self.improve_view else []
        if not snapshots:
            about = "" if on_support else episodes.about
            subject = Subject(pile, scene, given, about) if pile and not reason else None
            self.latents.show_subject(subject, reason)
        elif snapshots != self._mapped_snapshots:
            self.latents.show_epochs(snapshots)
        self._mapped_snapshots = snapshots
        self.inspector.show_scene(sorting.latest if on_support else scene)

    def _evaluate(self, runs: list[Run]) -> None:
        self.show_pane("Results")
        self.pane("Results").bar.evaluate_runs(runs)

    def _take_examples(self, classes: dict[str, list[str]]) -> None:
        self.show_pane("Support")
        self.sorting.importing.label(classes)

    def _no_encoder(self, message: str, _error: object = None) -> None:
        session = self.session
        self.notice.say(
            message,
            {
                "Try again": session.load_encoder,
                "Use raw pixels": lambda: session.choose(encoder="pixels"),
            },
        )

    def _run_ended(self, run: Run) -> None:
        self.session.announced.emit(f"{self.jobs.titles[run]}: {self.jobs.statuses[run].summary}")
        self.session.results_changed.emit()
        encoder = self.session.encoder
        if encoder and encoder.name == str(run.path):
            self.session.load_encoder()  # Its best weights may have changed.
