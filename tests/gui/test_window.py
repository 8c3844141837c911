import errno

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPushButton,
    QSlider,
)

from helagui.core.data.sources import Source
from helagui.core.projects.project import Project
from helagui.gui.shell.data_dialog import DataDialog
from helagui.gui.shell.manual import Manual


def test_every_control_has_a_name(window, open_workspace, tiles, wait):
    space = open_workspace(tiles.source)
    space.sorting.importing.label({name: refs[:2] for name, refs in list(tiles.refs.items())[:2]})
    wait(lambda: space.sorting.scene)
    for pane in space.switches:
        space.show_pane(pane)
    kinds = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPushButton, QSlider)
    controls = [
        control
        for kind in kinds
        for control in window.findChildren(kind)
        if not isinstance(control, QHeaderView)
        and not isinstance(control.parent(), QAbstractSpinBox)
        and control.window() is window
    ]
    assert len(controls) > 100
    assert [control for control in controls if not control.accessibleName()] == []


@pytest.mark.parametrize("pane", ["Data", "Train", "Masks", "Results"])
def test_an_empty_pane_offers_the_data_dialog(window, open_workspace, pane, click, qtbot):
    space = open_workspace()
    space.show_pane(pane)
    qtbot.wait(20)
    click(space.pane(pane).placeholder.remedy.buttons[0])
    assert window.findChild(DataDialog).isVisible()


def test_no_pane_waits_for_data_or_an_encoder_that_failed(open_workspace, tmp_path, wait):
    space = open_workspace()
    space.session.choose(data=Source(root=str(tmp_path / "gone")), encoder=str(tmp_path / "none"))
    space.session.edit(lambda project: project.add({"a": []}))
    space.show_pane("Masks")
    wait(lambda: "did not open" in space.pane("Masks").detail.text())
    wait(lambda: "did not load" in space.session.awaiting_encoder)
    assert "did not open" in space.latents.placeholder.text.text()
    assert "did not open" in space.pane("Results").bar.run.toolTip()


def test_a_large_folder_shows_its_first_images_before_it_is_listed(
    open_workspace, tiles, wait, monkeypatch
):
    monkeypatch.setattr("helagui.core.data.sources.GLIMPSE", 30)
    space, shown = open_workspace(), []
    grid = space.pane("Data").grid
    space.session.data_changed.connect(lambda: shown.append(list(grid.refs)))
    space.session.choose(data=tiles.source)
    wait(lambda: space.session.checked_dataset)
    assert [len(refs) for refs in shown] == [0, 30, 352, 352]
    assert shown[1] == shown[2][:30]


def test_a_cancelled_map_says_so_and_can_be_drawn_again(open_workspace, tiles, wait, click):
    latents = open_workspace(tiles.source).latents
    wait(lambda: latents.map.points and not latents.worker.busy)
    latents.seed.setValue(1)
    latents.worker.stop()
    wait(lambda: not latents.worker.busy)
    assert "cancelled" in latents.placeholder.text.text()
    assert latents.map.points is None
    click(latents.placeholder.remedy.buttons[0])
    wait(lambda: latents.map.points and latents.map.isVisible())


def test_the_window_starts_without_torch(spawn):
    code = "import sys; from helagui.gui.shell import app, workspace; app.create()"
    assert spawn("-c", f"{code}; print('torch' in sys.modules)").communicate()[0] == "False\n"


def test_neither_torch_nor_a_plug_in_loads_on_the_gui_thread(spawn, tiles, tmp_path, monkeypatch):
    code = """
import sys, threading
from PySide6.QtCore import QTimer
from helagui.core.data.sources import Source
from helagui.core.projects.project import Project
from helagui.gui.shell import app

def audit(event, arguments):
    if event == "import" and arguments[0] in ("torch", "plug_in"):
        print(arguments[0], threading.current_thread() is threading.main_thread(), flush=True)

def look():
    if space := window.workspace:
        for pane in space.switches:
            space.show_pane(pane)
        if space.session.encoder and space.session.heads:
            window.leave()

project = Project.new("test")
project.choose(data=Source(root=sys.argv[1]), encoder="pixels")
project.close()
sys.addaudithook(audit)
application, window = app.create()
window.show()
window.start(project.folder)
timer = QTimer(interval=100)
timer.timeout.connect(look)
timer.start()
application.exec()
"""
    (plug_in := tmp_path / "plug_in.py").write_text("import sys; sys.audit('import', 'plug_in')")
    monkeypatch.setenv("HELAGUI_PLUGINS", str(plug_in))
    told = spawn("-c", code, tiles.source.root).communicate(timeout=120)[0]
    assert set(told.splitlines()) == {"torch False", "plug_in False"}


@pytest.mark.parametrize("pane", ["Data", "Train", "Support", "Masks", "Results"])
def test_every_pane_fits_1280_by_720(window, open_workspace, tiles, pane, qtbot):
    open_workspace(tiles.source).show_pane(pane)
    qtbot.wait(50)
    assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert (window.width(), window.height()) == (1280, 720)


def test_names_are_never_markup(window, open_workspace, tmp_path, write_classes, wait):
    space = open_workspace(Source(root=str(write_classes(tmp_path / "<b>set", ["<i>a", "b"], 4))))
    for pane in space.switches:
        space.show_pane(pane)
    assert {label.textFormat() for label in window.findChildren(QLabel) if "<" in label.text()} == {
        Qt.TextFormat.PlainText
    }
    assert "&lt;i&gt;a" in space.pane("Data").grid.tooltip(0)


def test_an_unexpected_exception_is_logged_and_the_app_stays_up(spawn, home):
    code = """
from PySide6.QtCore import QTimer
from helagui.gui.shell import app, window

def start(self, path, as_pile):
    QTimer.singleShot(0, lambda: 1 / 0)
    QTimer.singleShot(200, lambda: (print(self.notice.text.text()), self.close()))

window.Window.start = start
app.run(None)
"""
    assert "Something unexpected went wrong" in spawn("-c", code).communicate(timeout=60)[0]
    assert "ZeroDivisionError" in (home / "logs/helagui.log").read_text()


def test_help_has_the_manual_and_its_links_work(window):
    window.menus.commands["Manual"].trigger()
    manual = window.findChild(Manual)
    assert manual.page.toPlainText().startswith("A first classifier")
    manual.page.setSource(QUrl("counting.md#evidence"))
    assert manual.contents.currentItem().text() == "Counting a pile"
    assert manual.page.toPlainText().startswith("Counting a pile")


def test_a_read_only_project_says_so(window, wait, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    project = Project.new("locked")
    project.choose(encoder="pixels")
    project.close()
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    window.start(project.folder)
    wait(lambda: window.workspace and window.workspace.session.encoder)
    notice = window.workspace.notice
    assert (notice.isVisible(), "read-only" in notice.text.text()) == (True, True)
