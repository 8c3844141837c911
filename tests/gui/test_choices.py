from PySide6.QtCore import Qt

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
