"""From a pile with no labels to a sorted one. Keys go to whatever has the focus."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from helagui.core.projects.contents import Contents
from helagui.gui.panes.support.query_views import NEXT, ONLY_CONFIRMED, ONLY_DOUBTFUL, UNCHECKED
from helagui.gui.widgets.finder import Entry, matching
from helagui.gui.widgets.tiles import CONFIRMED, wrapped

NAMES = ["ant", "bee", "cow"]


def focused():
    popup = QApplication.activePopupWidget()
    return popup.focusWidget() if popup else QApplication.focusWidget()


def kind(ref):
    return Path(ref).parent.name


@pytest.fixture
def pile(window, tmp_path, write_classes, drop, wait, monkeypatch):
    """45 images with no classes, dropped on the welcome view."""
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    drop(window.welcome.pile_zone, [write_classes(tmp_path / "pile", NAMES, 15, seed=1)])
    wait(lambda: window.workspace and len(window.workspace.sorting.queries) == 45)
    wait(lambda: (encoded := window.workspace.sorting.encoded) and encoded.complete)
    return window.workspace


@pytest.fixture
def space(pile, tmp_path, write_classes, drop, wait, settle):
    drop(pile.pane("Support").classes.zone, [write_classes(tmp_path / "support", NAMES, 5)])
    wait(lambda: pile.sorting.is_complete)
    settle()
    return pile


def places(space):
    plot = space.latents.map
    return dict(zip(plot.points.hashes, map(tuple, plot.plane), strict=False))


def test_the_whole_job_by_keyboard(pile, press, wait, settle, tmp_path, answer_dialogs):
    pane, project, plot = pile.pane("Support"), pile.session.project, pile.latents.map
    queries, grid = pane.queries, pane.queries.grid
    wait(lambda: plot.points and not pile.latents.worker.busy)
    first_map = places(pile)
    assert (len(first_map), "type a name" in queries.status.advice.text()) == (45, True)

    for name in NAMES:
        press("Home")
        while kind(grid.selected()[0]) != name:
            press("Down")
        press("F3")
        wait(lambda name=name: queries.view.currentText().startswith("Like") and grid.selected())
        assert {kind(ref) for ref in grid.refs[:15]} == {name}
        press("Shift+Right", "Shift+Right", "Shift+Right", *name, "Return", "Escape")
        wait(lambda name=name: len(project.support.get(name, ())) == 4)
        settle()
    wait(lambda: "prototype" in plot.points.roles and plot.points.roles.count("support") == 12)
    assert places(pile) == first_map

    press("Home", "F4", "Right")
    for _ in range(3):
        wait(lambda: queries.review.options.options)
        press("Return")
    press("Escape", "Home")
    for _ in range(6):
        settle()
        press("F8")
    assert {ref: kind(ref) for ref in grid.refs} == pile.sorting.given
    assert sum(map(len, project.support.values())) <= 15

    table = answer_dialogs(tmp_path / "said.csv")
    pane.exports.table()
    wait(table.exists)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [(row["sorted_as"], row["decided_by"]) for row in rows] == [
        (kind(ref), "user") for ref in grid.refs
    ]


def test_a_key_labels_and_moves_on_and_back_undoes_only_labels(space, press, wait, settle):
    queries, project = space.pane("Support").queries, space.session.project
    review, refs = queries.review, queries.grid.refs
    press("F4")
    wait(lambda: review.options.options)
    best = review.options.options[0]
    assert (review.picture.ref, best.name, best.number) == (refs[0], "ant", 1)
    assert sorted(best.examples) == sorted(project.support["ant"])
    second = review._ready[refs[1]].shares
    press("Return", "Down", "Return", "3", "0")
    settle()
    assert [space.sorting.given[ref] for ref in refs[:4]] == ["ant", list(second)[1], "cow", ""]
    press("Backspace", "Backspace")
    settle()
    assert (review.ref, set(space.sorting.given)) == (refs[2], set(refs[:2]))
    press(*["Backspace"] * 4)
    settle()
    assert (space.sorting.given, len(project.queries), list(project.support)) == ({}, 45, NAMES)


def test_a_refit_updates_the_figures_but_not_what_the_keys_mean(space, press, wait, settle):
    queries = space.pane("Support").queries
    press("F4")
    wait(lambda: queries.review.options.options)
    before = queries.review.options.options
    space.sorting.importing.label({"cow": list(queries.grid.refs[1:15])})
    settle()
    after = queries.review.options.options
    assert [option[:2] for option in after] == [option[:2] for option in before]
    assert after[0].share < before[0].share


def test_back_returns_to_the_last_page_of_close_calls(space, press, pick, wait, settle):
    queries = space.pane("Support").queries
    pick(queries.view, NEXT)
    page = list(queries.grid.refs)
    press("F4", *"1" * len(page))
    wait(lambda: queries.review.ref and queries.review.ref not in page)
    press("Backspace")
    settle()
    assert (queries.review.ref, len(space.sorting.given)) == (page[-1], len(page) - 1)


def test_the_reviewed_image_zooms_about_a_spot(space, press):
    picture = space.pane("Support").queries.review.picture
    press("F4")
    picture.grab()
    whole = picture.place_of(picture._shape)
    press("+", "+")
    middle = picture.place_of(picture._shape)
    assert middle.width() == pytest.approx(2.25 * whole.width(), abs=2)
    press("Shift+Right")
    assert picture.place_of(picture._shape).x() == pytest.approx(middle.x() - 80, abs=1)
    picture.zoom_by(0.01, QPointF(5, 5))
    assert picture.place_of(picture._shape).size() == whole.size()


def test_one_of_200_classes_is_a_few_letters_or_one_digit_away(
    window, pile, press, wait, settle, tmp_path, write_classes, drop
):
    pane, long = pile.pane("Support"), "Thalassiosira_nordenskioeldii_resting_spore"
    names = [*(f"kind {number:03}" for number in range(196)), long, *NAMES]
    drop(pane.classes.zone, [write_classes(tmp_path / "many", names, 1)])
    wait(lambda: pile.sorting.is_complete)
    refs, review = pane.queries.grid.refs, pane.queries.review
    press("Home", *"spo nord", "Return", "F4")
    wait(lambda: review.options.options)
    second = review.options.options[1].name
    press("2", *"k 17", "Down", "Return")
    wait(lambda: len(pile.sorting.given) == 3)
    assert [pile.sorting.given[ref] for ref in refs[:3]] == [long, second, "kind 171"]
    assert window.size().toTuple() == (1280, 720)

    press("Ctrl+Tab", "Ctrl+Tab")
    asked = pane.check.asking
    press(*"bee", "Return")
    assert pile.session.project.answers == {asked: "bee"}


def test_a_name_is_found_by_its_start_before_its_middle():
    entries = [Entry(name, name) for name in ("pear", "Éclair", "red_ear", "earwig", "ear")]
    assert [entry.key for entry in matching(entries, "EAR")] == ["ear", "earwig", "red_ear", "pear"]
    assert [entry.key for entry in matching(entries, "ecl")] == ["Éclair"]


def test_a_page_is_what_is_in_sight_and_a_correction_stands(space, press, pick, settle):
    queries, project = space.pane("Support").queries, space.session.project
    grid = queries.grid
    pick(queries.view, UNCHECKED)
    settle()
    listed, count = list(grid.refs), len(grid.page())
    assert 0 < count < 45
    assert [kind(ref) for ref in listed[:10]] == ["ant"] * 10
    press("Home", "2", "F8")
    settle()
    assert (project.confirmed, space.sorting.given[listed[0]]) == (set(listed[1:count]), "bee")
    assert (grid.page().start, grid.mark(listed[1]).badge) == (count, CONFIRMED)
    assert sum(map(len, project.support.values())) == 16
    press("Ctrl+Z")
    assert (project.confirmed, list(grid.selected())) == (set(), [listed[1]])
    press("Ctrl+Shift+Z")
    pick(queries.view, ONLY_CONFIRMED)
    assert set(grid.refs) == set(listed[1:count])


def test_a_page_whose_pictures_have_not_loaded_is_not_confirmed(space):
    queries = space.pane("Support").queries
    space.session.thumbnails.forget(queries.grid.refs[:1])
    queries.labelling.confirm_page()
    assert not space.session.project.given


def test_thumbnails_resize_and_long_names_wrap(space, press):
    grid, long = space.pane("Support").queries.grid, "Thalassiosira_nordenskioeldii"
    press("+", "+", "-")
    assert grid.side == Contents(space.session.project.folder).review.thumbnail == 120
    short = grid.gridSize().height()
    space.session.edit(lambda project: project.rename("ant", long))
    lines = wrapped(long, grid.fontMetrics(), grid.side, "99%", grid.lines_for([long], grid.side))
    assert ("".join(lines), grid.gridSize().height() > short) == (long, True)


def test_the_doubtful_cut_is_the_user_s(
    pile, tmp_path, write_classes, drop, wait, pick, answer_dialogs
):
    pane = pile.pane("Support")
    drop(pane.classes.zone, [write_classes(tmp_path / "rough", NAMES, 4, noise=150)])
    wait(lambda: pile.sorting.is_complete)
    queries, doubt = pane.queries, pane.queries.cuts.doubt
    pick(queries.view, ONLY_DOUBTFUL)
    counts = []
    for step in (doubt.maximum(), 0):
        doubt.setValue(step)
        table = answer_dialogs(tmp_path / f"{step}.csv")
        pane.exports.table()
        wait(table.exists)
        counts.append(table.read_text().count(",_doubtful,"))
        assert counts[-1] == len(queries.grid.refs)
    assert counts[0] > counts[1] == 0
    assert Contents(pile.session.project.folder).review.doubtful_below == 0


def test_a_folder_narrows_every_list_and_its_counts(space, press, pick):
    queries = space.pane("Support").queries
    press("F7", *"be", "Return")
    assert [kind(ref) for ref in queries.grid.refs] == ["bee"] * 15
    pick(queries.view, "ant")
    assert (queries.view.currentText(), len(queries.grid.refs)) == ("ant (0)", 0)
    press("F7", "Return")
    assert {kind(ref) for ref in queries.grid.refs} == {"ant"}


def test_similar_queries_are_found_for_an_example(space, press, wait):
    pane = space.pane("Support")
    pane.tabs.setCurrentWidget(pane.health)
    space.session.selection.select(space.session.project.support["cow"][:1])
    press("F3")
    wait(pane.queries.isVisible)
    assert {kind(ref) for ref in pane.queries.grid.refs[:15]} == {"cow"}


@pytest.mark.parametrize("how", ["asked for", "dropped"])
def test_a_new_batch_is_not_mixed_with_the_last(
    how, space, press, pick, click, drop, wait, tmp_path, write_classes, answer_dialogs
):
    pane, plot = space.pane("Support"), space.latents.map
    queries = pane.queries
    press("F8")
    said, folder = space.sorting.given, write_classes(tmp_path / "tuesday", NAMES, 3, seed=5)
    if how == "dropped":
        drop(queries, [folder])
        wait(queries.intake.offer.isVisible)
        click(queries.intake.offer.remedy.buttons[0])
    else:
        answer_dialogs(folder)
        press("Ctrl+B")
    wait(lambda: len(queries.grid.refs) == 9 and space.sorting.is_complete)
    wait(lambda: plot.points and plot.points.roles.count("query") == 9)
    assert (queries.intake.batch.currentText(), space.sorting.given) == ("Batch 2: tuesday (9)", {})
    table = answer_dialogs(tmp_path / "said.csv")
    pane.exports.table()
    wait(table.exists)
    assert len(table.read_text().splitlines()) == 10
    pick(queries.intake.batch, 0)
    assert said
    assert (len(queries.grid.refs), space.sorting.given) == (45, said)


def test_the_map_fills_the_window_zooms_and_labels(window, space, press, wait, qtbot):
    plot = space.latents.map
    wait(lambda: plot.points and "prototype" in plot.points.roles)
    press("F11")
    wait(lambda: plot.pictured)
    assert plot.width() > 850
    assert window.size().toTuple() == (1280, 720)
    spots = list(plot.pictured.values())
    assert sum(a.intersects(b) for a in spots for b in spots) == len(spots)

    point = plot.points.refs.index(space.sorting.queries[0])
    spot = plot.places()[point]
    plot.zoom_by(4, QPointF(*spot))
    assert np.abs(plot.places()[point] - spot).max() < 25
    press("Ctrl+A")
    chosen = [ref for ref in space.session.selection.refs if ref in space.sorting.queries]
    assert {kind(ref) for ref in chosen} == {"ant"}
    press("1")
    wait(lambda: space.sorting.given == dict.fromkeys(chosen, "ant"))
    wait(lambda: plot.points.roles.count("support") == 15 + len(chosen))
    assert plot.zoom == 4
    press("Escape")
    qtbot.wait(20)
    assert plot.width() < 400
    assert focused() is space.pane("Support").queries.grid


def test_a_reopened_project_takes_keys_at_once(window, pile, press, wait):
    folder = pile.session.project.folder
    window.close_project()
    window.start(folder)
    wait(lambda: window.workspace and window.workspace.isVisible())
    press("Right")
    assert window.workspace.session.selection.refs == window.workspace.sorting.queries[:1]
