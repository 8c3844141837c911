"""The menu bar, declared as data."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenuBar, QMessageBox

from helagui import __version__
from helagui.core.base.home import log_file
from helagui.gui.shell.manual import Manual
from helagui.gui.widgets.basics import menu_text, without_arguments
from helagui.gui.widgets.pickers import reveal

if TYPE_CHECKING:
    from helagui.gui.panes.support.exported_view import ExportedView
    from helagui.gui.shell.workspace import Workspace
    from helagui.gui.state.session import Session

Command = Callable[[], object]
Keys = QKeySequence.StandardKey
ABOUT = (
    f"helagui {__version__}\n\nFew-shot image classification, under the MIT licence. It implements "
    "HELA-VFA (Lee et al., WACV 2024) and masks from Ross's mutual information (PLoS ONE 2014)."
)
SHORTCUTS = {
    "Ctrl+1 to Ctrl+5": "Go to a pane",
    "Ctrl+Enter": "Start training, or evaluate",
    "Alt+Left, Alt+Right": "The previous or next episode",
    "Enter": "Accept the selected queries as predicted",
    "A class's number": "Put the selected images in that class",
    "Part of a name": "Find a class for the selected images, or make one",
    "0": "The selected queries are in none of the classes",
    "Space": "Enlarge the selected image",
    "Delete": "Remove the selected images",
    "F3": "Find queries like the selected image",
    "F4": "Review the queries one at a time; there, Backspace takes a label back",
    "F5": "Update a filtered list of queries",
    "F6, F7": "Choose which queries to show, or which folder",
    "F8, Shift+Enter": "Confirm the predictions in sight, and turn the page",
    "F11": "Fill the window with the map",
    "+, −": "Zoom the image, the map or the thumbnails",
    "Ctrl+B": "Take a folder as a new batch of queries",
    "Ctrl+G": "Suggest classes, from groups of like queries",
    "Ctrl+F": "Search the queries by words",
    "Ctrl+Shift+N, Ctrl+Shift+F": "Make a class; start the empty ones from their names",
    "Ctrl+I, Ctrl+Shift+I": "Improve, or show the last run; choose its minutes first",
    "Ctrl+K, Ctrl+T": "Go to the blind check, or to the counts",
    "Ctrl+Tab": "The next tab",
    "F2": "Rename the class, run or method",
    "Ctrl+V": "Paste images into a class or the queries",
    "Ctrl+Z, Ctrl+Shift+Z": "Undo or redo a change to classes or queries",
}


class WindowCommands(NamedTuple):
    new_project: Command
    browse: Command
    browse_table: Command
    browse_pile: Command
    browse_classifier: Command
    choose_data: Command
    rename_project: Command
    close_project: Command
    quit: Command
    show_preferences: Command


class Menus(QMenuBar):
    def __init__(self, window: WindowCommands) -> None:
        super().__init__()
        self._workspace: Workspace | None = None
        self._exported: ExportedView | None = None
        entries: dict[str, list[tuple[str, Keys | str, Command]]] = {
            "&File": [
                ("&New classifier", Keys.New, window.new_project),
                ("&Open a project or folder…", Keys.Open, window.browse),
                ("Open a label &table or a zip…", "", window.browse_table),
                ("Open a &pile to sort…", "Ctrl+P", window.browse_pile),
                ("Open an exported c&lassifier…", "Ctrl+Shift+O", window.browse_classifier),
                ("Open a &data set…", "Ctrl+D", window.choose_data),
                ("&Export…", "Ctrl+E", self._export),
                ("&Rename the project…", "", window.rename_project),
                ("&Show the project's folder", "", lambda: reveal(self._session.project.folder)),
                ("&Close the project", "Ctrl+W", window.close_project),
                ("&Quit", "Ctrl+Q", window.quit),
            ],
            "&Edit": [
                ("&Undo", Keys.Undo, lambda: self._in_turn(self._session.undo)),
                ("&Redo", "Ctrl+Shift+Z", lambda: self._in_turn(self._session.redo)),
                ("&Find similar", "F3", lambda: self._session.selection.similar_wanted.emit()),
                ("&Preferences…", "Ctrl+,", window.show_preferences),
            ],
            "&View": [],
            "&Help": [
                ("&Manual", "Shift+F1", lambda: Manual(self.window()).show()),
                (
                    "&Keyboard shortcuts",
                    "F1",
                    lambda: QMessageBox.about(self, "Keyboard shortcuts", _keys_table()),
                ),
                ("Show the &log's folder", "", lambda: reveal(log_file().parent)),
                ("&About helagui", "", lambda: QMessageBox.about(self, "About helagui", ABOUT)),
            ],
        }
        menus = {title: self.addMenu(title) for title in entries}
        self.view = menus["&View"]
        self.commands: dict[str, QAction] = {
            text.replace("&", ""): menus[title].addAction(
                text, QKeySequence(keys), without_arguments(command)
            )
            for title, listed in entries.items()
            for text, keys, command in listed
        }
        self.refresh()

    def follow(self, workspace: "Workspace | None") -> None:
        self._workspace, self._exported = workspace, None
        if workspace:
            self.view.addActions(
                [*workspace.switches.values(), workspace.side_switch, workspace.fill_switch]
            )
            workspace.session.labels_changed.connect(self.refresh)
        self.refresh()

    def follow_exported(self, view: "ExportedView") -> None:
        self._exported = view
        self.refresh()

    def refresh(self) -> None:
        project = self._session.project if self._workspace else None
        self.view.menuAction().setVisible(project is not None)
        for name in ("Find similar", "Rename the project…", "Show the project's folder"):
            self.commands[name].setEnabled(project is not None)
        for name in ("Export…", "Close the project"):
            self.commands[name].setEnabled(project is not None or self._exported is not None)
        self.commands["Close the project"].setText(
            "&Close the classifier" if self._exported else "&Close the project"
        )
        history = {"Undo": project and project.undos, "Redo": project and project.redos}
        for name, steps in history.items():
            self.commands[name].setEnabled(bool(steps))
            self.commands[name].setText(
                f"&{name}: {menu_text(steps[-1].name)}" if steps else f"&{name}"
            )

    @property
    def _session(self) -> "Session":
        assert self._workspace
        return self._workspace.session

    def _in_turn(self, action: Callable[[], object]) -> None:
        assert self._workspace
        self._workspace.sorting.importing.in_turn(action)

    def _export(self) -> None:
        if self._exported:
            self._exported.export.click()
        elif self._workspace:
            self._workspace.export()


def _keys_table() -> str:
    rows = (f"<tr><td><b>{keys}</b></td><td>{does}</td></tr>" for keys, does in SHORTCUTS.items())
    return f"<table cellspacing='8' style='white-space:nowrap'>{''.join(rows)}</table>"
