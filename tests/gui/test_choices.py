from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from helagui.gui.shell.choices_bar import OTHER
from helagui.gui.shell.head_dialog import HeadDialog


def test_a_heads_parameters_are_set_from_the_bar(open_workspace, tiles, pick, click, wait, qtbot):
    space = open_workspace(tiles.source)
    bar, episodes = space.choices, space.episodes
    wait(lambda: space.session.heads)
    pick(bar.head, "prototype")
    assert "no parameters" in bar.parameters.toolTip()
    pick(bar.head, "logistic")
    wait(lambda: episodes.scene)
    before = episodes.scene.predictions.probabilities

    click(bar.parameters)
    dialog = bar.findChild(HeadDialog)
    dialog.fields["penalty"].setText("-1")
    assert "should be a number" in dialog.problem.text()
    assert not dialog.apply.isEnabled()
    dialog.fields["penalty"].setText("2.5")
    qtbot.keyClick(dialog.fields["penalty"], Qt.Key.Key_Return)
    assert bar.head.currentText() == "Logistic regression (penalty=2.5)"
    wait(lambda: episodes.scene)
    assert abs(episodes.scene.predictions.probabilities - before).max() > 1e-4

    pick(bar.head, "logistic")
    assert space.session.project.choices.head == "logistic:penalty=2.5"
    click(bar.parameters)
    dialog = bar.findChildren(HeadDialog)[-1]
    assert dialog.fields["penalty"].text() == "2.5"
    dialog.fields["penalty"].clear()
    click(dialog.apply)
    assert space.session.project.choices.head == "logistic"


def test_the_bar_shows_the_head_that_is_used(open_workspace, tiles, pick, wait):
    space = open_workspace(tiles.source)
    wait(lambda: space.session.heads)
    pick(space.choices.head, "cosine")
    space.session.choose(head="own")
    wait(lambda: space.episodes.scene)
    assert space.choices.head.key == space.episodes.scene.method.head == "hellinger"
    assert space.choices.head.findText("HELA-VFA's own") == -1


def test_a_head_whose_plug_in_is_missing_is_named(open_workspace, tiles, wait):
    space = open_workspace(tiles.source)
    space.session.choose(head="absent:k=3")
    wait(lambda: "no head named 'absent'" in space.episodes.problem)
    assert space.choices.head.key == "absent"
    assert not space.choices.parameters.isEnabled()


def test_a_research_head_is_a_step_away_and_says_what_it_cannot_do(
    rigid_head, open_workspace, tmp_path, write_classes, drop, pick, wait
):
    space = open_workspace()
    bar, session, support = space.choices, space.session, space.pane("Support")
    drop(support.classes.zone, [write_classes(tmp_path / "examples", ["ant", "bee"])])
    wait(lambda: session.heads and space.sorting.is_complete)
    pick(bar.masks, "top:0.5")
    assert (bar.head.findText("Rigid"), bar.head.count()) == (-1, 6)
    pick(bar.head, OTHER)
    assert bar.head.key == "hellinger"
    menu = bar.head.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "Rigid").trigger()
    menu.close()

    wait(lambda: space.sorting.is_complete)
    assert (bar.head.currentText(), session.project.choices.mask) == ("Rigid", "none")
    assert not bar.masks.isEnabled()
    assert "Rigid cannot be masked" in bar.masks.toolTip()
    exports = support.export.menu().actions()
    assert [action.isEnabled() for action in exports[:3]] == [False, False, True]
    assert "Rigid cannot be exported" in exports[0].toolTip()
    space.show_pane("Masks")
    assert not space.pane("Masks").kind.isVisible()

    pick(bar.head, "cosine")
    wait(lambda: space.sorting.is_complete)
    assert (bar.masks.isEnabled(), exports[0].isEnabled()) == (True, True)
    assert space.pane("Masks").kind.isVisible()
