"""The main window: the welcome view, one project, or an exported classifier."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QInputDialog, QMainWindow, QSplitter, QStackedWidget, QWidget

from helagui.core.base.cache import trim_cache
from helagui.core.base.crashes import describe_failure
from helagui.core.base.files import safe_name
from helagui.core.base.home import config_folder
from helagui.gui.shell import start_up
from helagui.gui.shell.menus import Menus, WindowCommands
from helagui.gui.shell.preferences_dialog import PreferencesDialog
from helagui.gui.shell.start_up import starting
from helagui.gui.shell.status_bar import StatusBar
from helagui.gui.shell.welcome import Welcome
from helagui.gui.state import computing
from helagui.gui.state.dropped import Dropped, is_model
from helagui.gui.state.lazy_module import LazyModule
from helagui.gui.state.workers import Worker, close_workers
from helagui.gui.widgets.layouts import boxed, column
from helagui.gui.widgets.notices import Notice, ask
from helagui.gui.widgets.pickers import pick_file, pick_folder

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier
    from helagui.core.data.sources import Source
    from helagui.core.projects.starting import Start
    from helagui.gui.shell import exported_space
    from helagui.gui.shell.workspace import Workspace
else:
    exported_space = LazyModule("helagui.gui.shell.exported_space")

STOP, LEAVE = "Stop and keep", "Leave running"
REOPEN, AFRESH = "Open that project", "Start a new one"
AFTER_THE_DROP = Qt.ConnectionType.QueuedConnection


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("helagui")
        self.workspace: Workspace | None = None
        self.exported: exported_space.ExportedSpace | None = None
        self.welcome = Welcome(self.browse, self.browse_pile, self.new_project, self.choose_data)
        self.welcome.dropped.connect(self.open_dropped)
        self.welcome.pile_dropped.connect(self.open_pile)
        self.welcome.sample_chosen.connect(self.open_sample)
        self.notice = Notice()
        self.views = QStackedWidget()
        self.status = StatusBar(self)
        self.views.addWidget(self.welcome)
        self.setCentralWidget(boxed(column(self.notice, self.views, grow=self.views)))
        self.setStatusBar(self.status)
        self.opener = self.notice.follow(Worker(self, "Opening", torch=False))
        self._loader = self.notice.follow(Worker(self, "Opening the classifier"))
        self._leaving = False
        self.menus = Menus(
            WindowCommands(
                self.new_project,
                self.browse,
                self.browse_table,
                self.browse_pile,
                self.browse_classifier,
                self.choose_data,
                self.rename_project,
                self.close_project,
                self.close,
                self.show_preferences,
            )
        )
        self.setMenuBar(self.menus)
        self._layout = QSettings(str(config_folder() / "layout.ini"), QSettings.Format.IniFormat)
        self.resize(1280, 720)
        self.restoreGeometry(self._layout.value("window", b""))  # type: ignore[arg-type]

    def start(self, path: Path | None, as_pile: bool = False) -> None:
        """Once the window shows: open what was asked for, then load torch in the background."""
        if path:
            start_up.thumbnails_shown.clear()
            (self.open_pile if as_pile else self.open_dropped)(Dropped([str(path)]))
        self.opener.enqueue(start_up.import_deferred, lambda _: self._warm_up())

    def is_unwatched(self) -> bool:
        return self.isMinimized() or not (self.workspace or self.exported or Worker.working)

    def browse(self) -> None:
        if folder := pick_folder(self, "A project, or a folder of images"):
            self.open_dropped(Dropped([str(folder)]))

    def browse_table(self) -> None:
        if file := pick_file(self, "A label table, or a zip of images", ""):
            self.open_dropped(Dropped([str(file)]))

    def browse_pile(self) -> None:
        if folder := pick_folder(self, "A folder of images to sort"):
            self.open_pile(Dropped([str(folder)]))

    def browse_classifier(self) -> None:
        if file := pick_file(self, "An exported classifier", "Classifier (*.safetensors)"):
            self.open_classifier(Dropped([str(file)]))

    def open_classifier(self, dropped: Dropped) -> None:
        """Whatever is open stays so unless the file loads. Other dropped files are its queries."""
        path = Path(dropped.classifier or dropped.refs[0])
        images = Dropped([ref for ref in dropped.refs if Path(ref) != path and not is_model(ref)])

        def load() -> "Classifier":
            start_up.import_deferred()
            return computing.load_classifier(path)

        def show(classifier: "Classifier") -> None:
            question = f"Close this project and open {path.name}? The project is saved."
            if self.workspace and not ask(self, question, ["Open it"]):
                return
            if self.close_project():
                self._show_exported(path, classifier, images)

        start_up.thumbnails_shown.set()  # There are none to wait for.
        self._loader.submit(load, show)

    def open_dropped(self, dropped: Dropped) -> None:
        self._open_or_reopen(dropped, lambda: starting.start_from_paths(dropped.refs))

    def open_pile(self, dropped: Dropped) -> None:
        self._open_or_reopen(dropped, lambda: starting.start_from_pile(dropped.refs))

    def _open_or_reopen(self, dropped: Dropped, start: Callable[[], "Start"]) -> None:
        """Its work would seem lost if a folder that was opened before began a new project."""

        def go_on(earlier: Path | None) -> None:
            answer: str | None = AFRESH
            if earlier:
                question = f"The project “{earlier.name}” already has images from this folder."
                answer = ask(self, question, [REOPEN, AFRESH])
            if answer == REOPEN:
                self._open(lambda: starting.start_from_paths([str(earlier)]))
            elif answer:
                self._open(start)

        if dropped.classifier:
            self.open_classifier(dropped)
        elif dropped.refs:
            self.opener.enqueue(lambda: starting.made_from(dropped.refs[0]), go_on)

    def open_sample(self, name: str) -> None:
        self._open(lambda: starting.start_from_data(starting.Source(name=name)))

    def new_project(self) -> None:
        self._open(lambda: starting.Start(starting.Project.new("Classifier")))

    def choose_data(self) -> None:
        start_up.data_dialog.DataDialog(self, self.open_data).open()

    def show_preferences(self) -> None:
        PreferencesDialog(self, clearable=not (self.workspace or self.exported)).open()

    def open_data(self, source: "Source") -> None:
        if self.workspace:
            self.workspace.session.choose(data=source)
            self.workspace.show_pane("Data")
        else:
            self._open(lambda: starting.start_from_data(source))

    def close_project(self) -> bool:
        """False if the user would rather keep it open."""
        if self.exported:
            return self._close_exported(self.exported)
        if (workspace := self.workspace) is None:
            return True
        if not self._may_abandon(workspace):
            return False
        answer: str | None = LEAVE
        if workspace.jobs.active and not self._leaving:
            answer = ask(
                self,
                "Training is under way. It can go on without the window, queue and all, and is "
                "found again when you next open this project.",
                [LEAVE, STOP],
            )
        if answer is None:
            return False
        workspace.fill_switch.setChecked(False)  # That is no layout to remember.
        for splitter in workspace.findChildren(QSplitter):
            self._layout.setValue(splitter.objectName(), splitter.saveState())
        self.workspace = self.status.run.jobs = None
        self._take_away(workspace)
        workspace.shut(stop_runs=answer == STOP)
        return True

    def rename_project(self) -> None:
        assert self.workspace
        folder = self.workspace.session.project.folder
        jobs = self.workspace.jobs
        if jobs.active or any(status.is_going for status in jobs.statuses.values()):
            self.notice.say("Stop the project's runs before renaming it.")
            return
        name, chosen = QInputDialog.getText(self, "Rename", "The project's name:", text=folder.name)
        target = folder.with_name(safe_name(name))
        if not chosen or not name.strip() or target == folder:
            return
        if os.path.lexists(target):
            self.notice.say(f"{target} already exists. Choose another name.")
        else:
            self._open(lambda: starting.start_from_paths([str(folder.rename(target))]))

    def leave(self) -> None:
        """Close without a question, as on Ctrl+C. Runs go on."""
        self._leaving = True
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def show_failure(self, error: BaseException) -> None:
        self.notice.say(describe_failure(error))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
        if event.isAccepted():
            self._layout.setValue("window", self.saveGeometry())
            self._layout.sync()
            self.hide()
            close_workers(self)

    def _may_abandon(self, view: QWidget) -> bool:
        unfinished = [w.title for w in view.findChildren(Worker) if w.would_lose_work]
        if self._leaving or not unfinished:
            return True
        question = f"{unfinished[0]} is under way, and closing now would abandon it."
        return bool(ask(self, question, ["Abandon it"]))

    def _take_away(self, view: QWidget) -> None:
        self.views.removeWidget(view)
        view.deleteLater()
        self.setWindowTitle("helagui")
        self.status.clearMessage()
        self.menus.follow(None)

    def _close_exported(self, view: QWidget) -> bool:
        if not self._may_abandon(view):
            return False
        self.exported = None
        self._take_away(view)
        close_workers(view)
        return True

    def _show_exported(self, path: Path, classifier: "Classifier", images: Dropped) -> None:
        self.exported = view = exported_space.ExportedSpace(path, classifier)
        self.views.setCurrentIndex(self.views.addWidget(view))
        self.setWindowTitle(f"{path.name} – helagui")
        self.menus.follow_exported(view)
        view.announced.connect(self._announce)
        view.classifier_dropped.connect(self.open_classifier, AFTER_THE_DROP)
        view.setFocus()
        view.take(images)

    def _announce(self, text: str) -> None:
        self.status.showMessage(text, 12_000)

    def _open(self, start: Callable[[], "Start"]) -> None:
        def work() -> "Start":
            start_up.import_deferred()
            made = start()
            made.project.tidy()
            with suppress(OSError):
                starting.remember(made.project)
            return made

        if self.close_project():
            self._loader.cancel()
            self.opener.enqueue(work, self._show_project)

    def _show_project(self, start: "Start") -> None:
        self.close_project()
        workspace = start_up.workspace.Workspace(start.project, self._restore_splitters)
        self.workspace = workspace
        self.views.setCurrentIndex(self.views.addWidget(workspace))
        workspace.pane(workspace.current).setFocus()
        self.setWindowTitle(f"{start.project.folder.name} – helagui")
        self.status.run.jobs = workspace.jobs
        self.menus.follow(workspace)
        workspace.session.thumbnails.settled.connect(start_up.thumbnails_shown.set)
        workspace.session.data_wanted.connect(self.choose_data)
        workspace.session.announced.connect(self._announce)
        workspace.session.classifier_dropped.connect(self.open_classifier, AFTER_THE_DROP)
        if start.classes:
            workspace.sorting.importing.add_classes(Dropped(start.classes))
        if start.queries:
            workspace.sorting.importing.add_queries(Dropped(start.queries))
        if start.may_be_pile:
            workspace.offer_as_pile(start.may_be_pile)

    def _restore_splitters(self, widget: QWidget) -> None:
        for splitter in widget.findChildren(QSplitter):
            splitter.restoreState(self._layout.value(splitter.objectName(), b""))  # type: ignore[arg-type]

    def _warm_up(self) -> None:
        def warm_up() -> str:
            with suppress(OSError):
                trim_cache()
            return computing.describe_device(computing.pick_device())

        self.notice.follow(Worker(self)).submit(warm_up, self.status.device.setText)
