import csv
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from helagui.core import load_classifier
from helagui.gui.panes.support.query_views import NEXT, ONLY_UNKNOWN
from helagui.gui.state.dropped import mime_for
from helagui.gui.widgets.viewer import Viewer

NAMES = ["ant", "bee", "cow"]


@pytest.fixture
def space(open_workspace, tmp_path, write_classes, drop, wait):
    """Three classes of five, and 24 queries with two strangers."""
    space = open_workspace()
    pane = space.pane("Support")
    drop(pane.classes.zone, [write_classes(tmp_path / "support", NAMES, 5)])
    write_classes(tmp_path / "queries", ["odd"], 2, seed=1)
    drop(pane.queries, [write_classes(tmp_path / "queries", NAMES, 8, seed=1)])
    wait(lambda: space.sorting.scene and len(space.sorting.scene.predictions.files) == 26)
    return space


def sizes(space):
    return {name: len(card.grid.refs) for name, card in space.pane("Support").classes.cards.items()}


def test_dropped_images_are_classified_and_exported(space, pick, tmp_path, answer_dialogs, wait):
    pane, said = space.pane("Support"), space.sorting.scene.predictions
    assert sizes(space) == dict.fromkeys(NAMES, 5)
    assert [pane.queries.grid.mark(ref).caption for ref in said.files[::8]] == [*NAMES, "Unknown"]
    pick(pane.queries.view, ONLY_UNKNOWN)
    assert set(said.files[-2:]) <= set(pane.queries.grid.refs)
    pane.queries.keep.setValue(pane.queries.keep.maximum())
    wait(lambda: space.sorting.scene)
    assert not pane.queries.grid.refs

    model = answer_dialogs(tmp_path / "m.safetensors")
    pane.exports.classifier(".safetensors")
    wait(model.exists)
    assert load_classifier(model).predict(said.files).labels == said.labels
    answer_dialogs(tmp_path)
    pane.exports.sorted_queries()
    pane.exports.support()
    wait((tmp_path / "classes").exists)
    assert len(list(tmp_path.glob("sorted/*/*.png"))) == 26
    assert len(list(tmp_path.glob("classes/*/*.png"))) == 15


def test_zips_image_data_and_pasting(space, tmp_path, write_classes, drop, wait, qtbot):
    classes = space.pane("Support").classes
    drop(
        classes.zone,
        [
            shutil.make_archive(
                tmp_path / "more", "zip", write_classes(tmp_path / "z", ["doe", "elk"], 2)
            )
        ],
    )
    image, data = QImage(20, 20, QImage.Format.Format_RGB32), QMimeData()
    image.fill(Qt.GlobalColor.red)
    data.setImageData(image)
    drop(classes.cards["ant"], data)
    image.fill(Qt.GlobalColor.blue)
    QApplication.clipboard().setImage(image)
    classes.cards["bee"].grid.setFocus()
    qtbot.keyClick(classes.cards["bee"].grid, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    (tmp_path / "bad.jpg").write_text("")
    drop(classes.cards["cow"], [tmp_path / "bad.jpg"])
    wait(lambda: "bad.jpg (the file is empty)" in space.pane("Support").notice.text.text())
    assert sizes(space) == {"ant": 6, "bee": 6, "cow": 5, "doe": 2, "elk": 2}
    QApplication.clipboard().clear()


def test_move_rename_merge_remove_undo_and_redo(window, space, drop, wait, qtbot):
    cards = space.pane("Support").classes.cards
    drop(cards["bee"], mime_for(cards["ant"].grid.refs[:2]))
    wait(lambda: sizes(space) == {"ant": 3, "bee": 7, "cow": 5})
    for old, new in (("ant", "emu"), ("cow", "bee")):
        cards[old].edit_name()
        qtbot.keyClicks(cards[old].title, new)
        qtbot.keyClick(cards[old].title, Qt.Key.Key_Return)
    assert sizes(space) == {"emu": 3, "bee": 12}
    cards["bee"].grid.show()
    space.session.selection.select(cards["bee"].grid.refs[:4])
    cards["bee"].grid.setFocus()
    qtbot.keyClick(cards["bee"].grid, Qt.Key.Key_Delete)
    assert sizes(space) == {"emu": 3, "bee": 8}
    for _ in range(4):
        window.menus.commands["Undo"].trigger()
    assert sizes(space) == dict.fromkeys(NAMES, 5)
    window.menus.commands["Redo"].trigger()
    assert sizes(space) == {"ant": 3, "bee": 7, "cow": 5}


def test_one_key_accepts_or_corrects_and_health_notices(space, wait, qtbot):
    pane = space.pane("Support")
    grid = pane.queries.grid
    grid.setFocus()
    space.session.selection.select(grid.refs[:1])
    wait(lambda: space.inspector.nearest.refs)
    assert space.inspector.bars.shares[0][0] == "ant"
    qtbot.keyClick(grid, Qt.Key.Key_Return)
    wait(lambda: sizes(space)["ant"] == 6 and grid.selected())
    qtbot.keyClick(grid, Qt.Key.Key_3)  # The next query is an ant too.
    wait(lambda: sizes(space)["cow"] == 6 and pane.examining.health)
    assert [grid.mark(ref).badge for ref in grid.refs[:3]] == ["✓", "✓", ""]
    assert list(map(str, pane.examining.flags.values())) == ["Looks more like ant"]
    pane.tabs.setCurrentWidget(pane.health)
    assert pane.health.figure.text().startswith("15 of 15 right")
    assert "The 2 that you labelled" in pane.health.note.text()
    pane.health.matrix.setCurrentIndex(pane.health.matrix.model().index(2, 2))
    assert space.session.selection.refs == space.session.project.support["cow"][:5]

    pane.health.flagged.setFocus()
    pane.health.flagged.select_row(0)
    qtbot.keyClick(pane.health.flagged, Qt.Key.Key_Return)
    assert (pane.tabs.tabText(1), pane.health.flagged.refs) == ("Health", [])
    space.session.undo()
    assert pane.tabs.tabText(1) == "Health (1)"


def test_how_good_is_it_is_blind_and_stays_out_of_the_support_set(space, pick, wait, click):
    pane = space.pane("Support")
    pane.tabs.setCurrentWidget(pane.check)
    for _ in range(20):
        assert not pane.check.board.shown
        name = Path(asked := pane.check.asking).parent.name
        click(pane.check.buttons["ant"])
        space.session.undo()
        assert pane.check.asking == asked
        click(pane.check.buttons[name if name in NAMES else ""])
    wait(lambda: pane.check.board.shown)
    assert list(pane.check.board.shown) == ["These queries, and new images like them"]
    assert len(pane.check.mistakes.refs) <= 4
    assert sizes(space) == dict.fromkeys(NAMES, 5)
    pick(pane.queries.view, NEXT)
    assert len(pane.queries.grid.refs) == 6


def test_space_enlarges_the_blind_image_and_changes_no_answer(window, space, qtbot, click, wait):
    pane = space.pane("Support")
    pane.tabs.setCurrentWidget(pane.check)
    for answer in (
        lambda: qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_1),
        lambda: (pane.check.buttons["bee"].setFocus(), click(pane.check.buttons["bee"])),
    ):
        answer()
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
        (viewer,) = (each for each in space.findChildren(Viewer) if each.isVisible())
        assert viewer.picture.ref == pane.check.asking
        viewer.accept()
        window.activateWindow()
        wait(window.isActiveWindow)
    assert list(space.session.project.answers.values()) == ["ant", "bee"]


def test_a_sweeping_selection_is_looked_over_and_labels_only_free_queries(space, qtbot, wait):
    pane, project, shown = space.pane("Support"), space.session.project, space.inspector.selected
    blind, unwanted, *free = pane.queries.grid.refs[:4]
    space.session.edit(lambda project: project.answer(blind, "ant"))
    examples = [project.support[name][0] for name in ("ant", "bee")]
    wait(lambda: space.latents.map.isVisible())
    space.latents.map.setFocus()
    space.session.selection.select([unwanted, blind, *examples, *free], space.latents.map)
    place = shown.visualRect(shown.model().index(0)).center()
    qtbot.mouseClick(
        shown.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, place
    )
    assert (len(shown.refs), len(space.session.selection.refs)) == (6, 5)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_1)
    wait(lambda: sizes(space) == {"ant": 7, "bee": 5, "cow": 5})
    assert project.queries[:2] == [blind, unwanted]
    assert "it measures the accuracy), 00.png (left in bee)." in pane.notice.text.text()
    assert not set(free) & set(space.session.selection.refs)


def test_digits_are_typed_in_a_field_and_label_nothing_from_another_pane(space, qtbot, wait):
    space.session.selection.select(space.pane("Support").queries.grid.refs[:1])
    wait(space.latents.seed.isEnabled)
    space.latents.seed.setFocus()
    space.latents.seed.selectAll()
    qtbot.keyClick(space.latents.seed, Qt.Key.Key_2)
    assert space.latents.seed.cleanText() == "2"
    space.switches["Results"].trigger()
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_1)
    assert not space.sorting.importing.worker.busy
    assert sizes(space) == dict.fromkeys(NAMES, 5)


def test_moved_queries_are_found_again_with_their_labels(
    space, tmp_path, wait, click, answer_dialogs, write_classes
):
    queries, project = space.pane("Support").queries, space.session.project
    queries.label({"ant": queries.grid.refs[:1]})
    space.session.edit(lambda project: project.answer(queries.grid.refs[9], "bee"))
    wait(lambda: len(project.queries) == 25)
    moved = (tmp_path / "queries").rename(tmp_path / "elsewhere")
    space.sorting.look_again()
    wait(lambda: "26 of the queries have moved" in queries.notice.text.text())

    answer_dialogs(write_classes(tmp_path / "same names", NAMES, 8, seed=2))
    click(queries.notice.remedy.buttons[0])
    wait(lambda: "another picture" in space.pane("Support").notice.text.text())
    answer_dialogs(moved)
    click(queries.notice.remedy.buttons[0])
    wait(lambda: space.sorting.scene and len(space.sorting.scene.predictions.files) == 26)
    assert project.answers == {str(moved / "bee/01.png"): "bee"}
    assert str(moved / "ant/00.png") not in project.queries


def test_many_classes_all_get_their_cards_in_order(space, tmp_path, write_classes, drop, wait):
    classes, names = space.pane("Support").classes, [f"kind {n:02}" for n in range(11)]
    drop(classes.zone, [write_classes(tmp_path / "many", names, 1)])
    wait(lambda: len(classes.cards) == 14 and classes.cards[names[-1]].y())
    assert sorted(classes.cards, key=lambda name: classes.cards[name].y()) == NAMES + names


def test_labelling_keys_never_fall_into_a_class_name(space, qtbot):
    assert QApplication.focusWidget() is space.pane("Support").queries.grid
    for _ in range(40):
        space.focusNextChild()
        assert QApplication.focusWidget().accessibleName() != "Class name"


def test_a_project_is_renamed_whole(window, space, wait, monkeypatch):
    monkeypatch.setattr(
        "helagui.gui.shell.window.QInputDialog.getText", lambda *_, **__: ("a/b", True)
    )
    old = space.session.project.folder
    window.menus.commands["Rename the project…"].trigger()
    wait(lambda: window.workspace and window.workspace.sorting.scene)
    assert (window.workspace.session.project.folder.name, old.exists()) == ("a_b", False)
    assert len(window.workspace.sorting.scene.predictions.files) == 26


def test_closing_asks_before_abandoning_an_export(
    window, space, tmp_path, answer_dialogs, monkeypatch, wait
):
    asked = []
    monkeypatch.setattr(
        "helagui.gui.shell.window.ask", lambda _, question, __: asked.append(question)
    )
    model = answer_dialogs(tmp_path / "m.safetensors")
    space.pane("Support").exports.classifier(".safetensors")
    assert not window.close_project()
    assert asked[0].startswith("Exporting")
    wait(model.exists)


def test_what_the_user_labels_is_exported_as_labelled(space, tmp_path, answer_dialogs, wait, qtbot):
    pane, project = space.pane("Support"), space.session.project
    grid = pane.queries.grid
    ant, other, stranger = grid.refs[0], grid.refs[1], grid.refs[-1]
    for ref, key in ((stranger, Qt.Key.Key_Return), (other, Qt.Key.Key_0), (ant, Qt.Key.Key_2)):
        wait(lambda: space.sorting.scene)
        space.session.selection.select([ref])
        qtbot.keyClick(grid, key)
    wait(lambda: len(project.queries) == 25 and space.sorting.scene)
    assert sizes(space) == {"ant": 5, "bee": 6, "cow": 5}
    assert grid.mark(other).caption == "None of these"

    table = answer_dialogs(tmp_path / "said.csv")
    pane.exports.table()
    answer_dialogs(tmp_path)
    pane.exports.sorted_queries()
    wait((tmp_path / "sorted").exists)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    own = {row["file"]: row["sorted_as"] for row in rows if row["decided_by"] == "user"}
    assert (len(rows), own) == (26, {ant: "bee", other: "_unknown", stranger: "_unknown"})
    assert (tmp_path / "sorted/bee/ant_00.png").read_bytes() == Path(ant).read_bytes()
    assert len(list(tmp_path.glob("sorted/*/*"))) == 26


def test_delete_spares_what_a_filter_hides(space, pick, qtbot):
    queries = space.pane("Support").queries
    queries.grid.selectAll()
    pick(queries.view, "ant")
    shown = len(queries.grid.refs)
    qtbot.keyClick(queries.grid, Qt.Key.Key_Delete)
    assert 0 < shown == 26 - len(space.session.project.queries) < 10


def test_a_labelled_query_whose_original_has_gone_is_still_exported(
    space, tmp_path, answer_dialogs, wait
):
    pane = space.pane("Support")
    ref = pane.queries.grid.refs[0]
    pane.queries.label({"cow": [ref]})
    wait(lambda: len(space.session.project.queries) == 25 and space.sorting.scene)
    Path(ref).unlink()
    answer_dialogs(tmp_path)
    pane.exports.sorted_queries()
    wait((tmp_path / "sorted").exists)
    assert len(list(tmp_path.glob("sorted/*/*"))) == 26


def test_a_folder_opened_again_offers_its_project(window, space, tmp_path, wait, monkeypatch):
    monkeypatch.setattr("helagui.gui.shell.window.ask", lambda _, __, answers: answers[0])
    folder = space.session.project.folder
    window.close_project()
    window.start(tmp_path / "support")
    wait(lambda: window.workspace)
    assert window.workspace.session.project.folder == folder


def test_space_enlarges_an_image(space, qtbot, coloured, wait):
    grid = space.pane("Support").queries.grid
    space.session.selection.select(grid.refs[:1])
    qtbot.keyClick(grid, Qt.Key.Key_Space)
    wait(lambda: coloured(space.findChild(Viewer).picture) > 50_000)


def test_a_lasso_selects_images_that_can_be_dragged_to_a_class(
    space, wait, qtbot, drop, monkeypatch
):
    plot, cards = space.latents.map, space.pane("Support").classes.cards
    wait(lambda: plot.points and len(plot.points.refs) == 44 and not space.latents.worker.busy)
    qtbot.wait(50)
    strangers = [n for n, ref in enumerate(plot.points.refs) if "/odd/" in ref]
    places = plot.places()[strangers].astype(int)
    (left, top), (right, bottom) = places.min(0) - 5, places.max(0) + 5
    qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(left, top))
    for corner in ((right, top), (right, bottom), (left, bottom)):
        qtbot.mouseMove(plot.viewport(), QPoint(*corner))
    qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(left, bottom))
    assert space.session.selection.refs == [plot.points.refs[n] for n in strangers]

    monkeypatch.setattr(
        "helagui.gui.widgets.drops.QDrag.exec", lambda drag, _: drop(cards["cow"], drag.mimeData())
    )
    qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(*places[0]))
    qtbot.mouseMove(plot.viewport(), QPoint(*(places[0] + 30)))
    qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton)
    wait(lambda: sizes(space)["cow"] == 7)


def test_a_folder_dropped_on_the_welcome_view_and_found_again(
    window, drop, tmp_path, write_classes, wait, click, monkeypatch
):
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    drop(window.welcome.zone, [write_classes(tmp_path / "pets", NAMES, 3)])
    wait(lambda: window.workspace and window.workspace.sorting.scene)
    window.close_project()
    click(window.welcome.recent[0])
    wait(lambda: window.workspace)
    assert sizes(window.workspace) == dict.fromkeys(NAMES, 3)


def test_keys_in_label_these_next_act_on_the_highlighted_image(space, pick, qtbot, wait):
    queries, project = space.pane("Support").queries, space.session.project
    pick(queries.view, NEXT)
    page = list(queries.grid.refs)
    queries.grid.setFocus()
    queries.grid.select_row(0)
    for number, ref in enumerate(page):
        assert (list(queries.grid.refs), list(queries.grid.selected())) == (page, [ref])
        qtbot.keyClick(queries.grid, Qt.Key.Key_2)
        if number % 5 == 4:  # The predictions change in between, and the page does not.
            wait(lambda n=number: len(project.given) > n and space.sorting.scene)
    qtbot.keyClick(queries.grid, Qt.Key.Key_2)  # Nothing is highlighted until the next page shows.
    wait(lambda: queries.grid.selected())
    assert set(project.given) == set(page)
    assert set(queries.grid.refs).isdisjoint(page)


def test_a_key_does_nothing_to_a_selection_that_is_out_of_sight(space, qtbot):
    pane = space.pane("Support")
    pane.queries.grid.select_row(0)
    pane.tabs.setCurrentWidget(pane.health)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_2)
    assert not space.sorting.importing.worker.busy


def test_a_class_s_number_may_have_two_digits(space, tmp_path, write_classes, drop, wait, qtbot):
    pane, project = space.pane("Support"), space.session.project
    drop(
        pane.classes.zone, [write_classes(tmp_path / "more", [f"k{n:02}" for n in range(4, 24)], 1)]
    )
    wait(lambda: len(project.labels.classes) == 23)
    pane.queries.grid.setFocus()
    pane.queries.grid.select_row(0)
    qtbot.keyClicks(pane.queries.grid, "2232")
    wait(lambda: len(project.given) == 3)
    assert [project.given[ref].label for ref in pane.queries.grid.refs[:3]] == ["k22", "cow", "bee"]


def test_a_slider_step_or_an_answer_fits_and_scores_nothing(space, wait):
    pane, scene = space.pane("Support"), space.sorting.scene
    wait(lambda: not space.sorting.predictor.busy)
    assert space.sorting.ranked.counts[""] >= 2
    pane.queries.keep.setValue(pane.queries.keep.maximum())
    assert space.sorting.ranked.counts[""] == 0
    pane.tabs.setCurrentWidget(pane.check)
    pane.check.answer("")
    assert space.sorting.ranked.counts[""] == 1
    assert (space.sorting.predictor.busy, space.sorting.scene.scores) == (False, scene.scores)


def test_the_blind_check_tells_new_images_from_the_queries_left(space, wait):
    pane, grid = space.pane("Support"), space.pane("Support").queries.grid
    pane.queries.label({"bee": grid.refs[:2]})  # Two ants, which it would get "wrong".
    wait(lambda: len(space.session.project.given) == 2)
    pane.tabs.setCurrentWidget(pane.check)
    while pane.check.asking:
        name = Path(pane.check.asking).parent.name
        pane.check.answer(name if name in NAMES else "")
    wait(lambda: pane.check.board.shown)
    left, new = pane.check.board.shown.values()
    assert (len(left.pairs), len(new.pairs)) == (24, 26)
    assert set(new.wrong) - set(left.wrong) == set(grid.refs[:2])


def test_last_week_s_queries_leave_with_their_labels_and_keep_the_blind_check(
    space, tmp_path, write_classes, drop, wait, qtbot, answer_dialogs, pick
):
    pane, project = space.pane("Support"), space.session.project
    pane.queries.label({"ant": pane.queries.grid.refs[:3]})
    wait(lambda: len(project.given) == 3)
    pane.tabs.setCurrentWidget(pane.check)
    for _ in range(20):
        pane.check.answer("ant")
    pane.tabs.setCurrentWidget(pane.queries)
    pane.queries.grid.setFocus()
    pane.queries.grid.selectAll()
    qtbot.keyClick(pane.queries.grid, Qt.Key.Key_Delete)
    drop(pane.queries, [write_classes(tmp_path / "this week", NAMES, 2, seed=4)])
    wait(lambda: space.sorting.scene and len(space.sorting.scene.predictions.files) == 6)
    table = answer_dialogs(tmp_path / "said.csv")
    pane.exports.table()
    wait(table.exists)
    assert (len(table.read_text().splitlines()), sizes(space)["ant"]) == (7, 8)
    pane.tabs.setCurrentWidget(pane.check)
    wait(lambda: pane.check.board.shown)
    assert len(pane.check.board.shown["Queries of other batches, or since removed"].pairs) >= 20


def test_a_dropped_test_split_measures_and_does_not_teach(
    open_workspace, tmp_path, write_classes, drop, wait
):
    for seed, split in enumerate(("train", "test")):
        write_classes(tmp_path / "data" / split, NAMES, 4 - seed, seed)
    space = open_workspace()
    pane = space.pane("Support")
    drop(pane.classes.zone, [tmp_path / "data"])
    pane.tabs.setCurrentWidget(pane.check)
    wait(lambda: pane.check.board.shown)
    ((subject, tally),) = pane.check.board.shown.items()
    assert ("test images" in subject, tally.right, len(tally.pairs)) == (True, 9, 9)
    assert sizes(space) == dict.fromkeys(NAMES, 4)


def labels_in_order(space):
    return [space.sorting.given.get(ref) for ref in space.pane("Support").queries.grid.refs[:3]]


def test_enter_ends_a_number_and_undo_takes_it_back(
    space, tmp_path, write_classes, drop, wait, qtbot
):
    pane, grid = space.pane("Support"), space.pane("Support").queries.grid
    drop(pane.classes.zone, [write_classes(tmp_path / "more", list("stuvwxyz"), 1)])
    wait(lambda: len(space.session.project.labels.classes) == 11 and space.sorting.scene)
    grid.setFocus()
    grid.select_row(8)  # A bee.
    qtbot.keyClick(grid, Qt.Key.Key_1)
    qtbot.keyClick(grid, Qt.Key.Key_Return)
    wait(lambda: space.sorting.given)
    qtbot.keyClick(grid, Qt.Key.Key_1)
    qtbot.keyClick(grid, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    pane.keys.finish()
    wait(lambda: not space.sorting.importing.worker.busy)
    assert space.sorting.given == {grid.refs[8]: "ant"}


def test_undo_takes_back_the_last_key_and_returns_to_its_image(window, space, wait, qtbot):
    grid = space.pane("Support").queries.grid
    grid.setFocus()
    grid.select_row(0)
    qtbot.keyClicks(grid, "103")
    window.menus.commands["Undo"].trigger()
    wait(lambda: not space.sorting.importing.worker.busy)
    assert labels_in_order(space) == ["ant", "", None]
    qtbot.keyClick(grid, Qt.Key.Key_2)
    wait(lambda: labels_in_order(space) == ["ant", "", "bee"])


def test_a_picture_that_replaced_the_one_shown_is_not_labelled_unseen(space, wait):
    pane, thumbnails = space.pane("Support"), space.session.thumbnails
    ant, cow = pane.queries.grid.refs[0], pane.queries.grid.refs[16]
    wait(lambda: thumbnails.get(ant) and not space.sorting.predictor.busy)
    shown = thumbnails.get(ant).toImage()
    shutil.copy(cow, ant)
    pane.queries.label({"ant": [ant]})
    wait(lambda: pane.queries.grid.mark(ant).caption == "cow")
    wait(lambda: (picture := thumbnails.get(ant)) and picture.toImage() != shown)
    assert (sizes(space)["ant"], "Another picture" in pane.notice.text.text()) == (5, True)


def test_a_key_on_a_highlighted_mistake_answers_no_other_image(space, wait, qtbot):
    pane = space.pane("Support")
    pane.tabs.setCurrentWidget(pane.check)
    for _ in range(20):
        pane.check.answer("ant")
    wait(lambda: pane.check.mistakes.isVisible())
    pane.check.mistakes.select_row(0)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_2)
    assert len(space.session.project.answers) == 20


def test_undo_with_ctrl_still_held_highlights_one_image(space, wait, qtbot):
    grid = space.pane("Support").queries.grid
    grid.setFocus()
    grid.select_row(0)
    qtbot.keyClick(grid, Qt.Key.Key_2)
    wait(lambda: space.sorting.given and not space.sorting.importing.worker.busy)
    qtbot.keyClick(grid, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (space.sorting.given, list(grid.selected())) == ({}, [grid.refs[0]])
