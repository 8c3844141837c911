"""From a pile with no labels to counts, evidence, and a classifier that opens next week."""

import csv
import shutil
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog

from helagui.core import export_classifier, fit_classifier
from helagui.core.counting import CountedPile
from helagui.core.projects.contents import Contents
from helagui.gui.panes.support.blind_check import HANDFUL
from helagui.gui.panes.support.query_views import NEXT

NAMES = ["ant", "bee", "cow"]
PATIENTS = {"p1": {"ant": 14, "bee": 8, "cow": 8}, "p2": {"ant": 6, "bee": 10, "cow": 14}}
TRUTH = {"ant": 20, "bee": 18, "cow": 22}


def kind(ref):
    return Path(ref).name.partition("-")[0]


def rows_of(table):
    return list(csv.DictReader(table.read_text().splitlines()))


def shown(page):
    return {row[0]: row[1] for row in page.view.classes.sheet.rows}


@pytest.fixture
def patients(tmp_path, write_classes):
    seeds = iter(range(1, 99))
    for patient, sizes in PATIENTS.items():
        (tmp_path / "pile" / patient).mkdir(parents=True)
        for name, size in sizes.items():
            made = write_classes(tmp_path / "made", [name], size, next(seeds), noise=15)
            for file in made.glob("*/*.png"):
                file.rename(tmp_path / "pile" / patient / f"{name}-{file.name}")
    return tmp_path / "pile"


@pytest.fixture
def support(tmp_path, write_classes):
    return write_classes(tmp_path / "support", NAMES, 5)


@pytest.fixture
def pane(window, patients, drop, wait, monkeypatch):
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    drop(window.welcome.pile_zone, [patients])
    wait(lambda: window.workspace and len(window.workspace.sorting.queries) == 60)
    pane = window.workspace.pane("Support")
    pane.session.choose(keep=1)
    wait(lambda: pane.sorting.encoded and pane.sorting.encoded.complete)
    return pane


@pytest.fixture
def taught(pane, support, drop, wait, settle):
    drop(pane.classes.zone, [support])
    wait(lambda: pane.sorting.is_complete)
    settle()
    return pane


@pytest.fixture
def exported(support, tmp_path):
    export_classifier(fit_classifier(support, "pixels", keep=1), tmp_path / "bugs.safetensors")
    return tmp_path / "bugs.safetensors"


@pytest.fixture
def export(window, press, answer_dialogs, wait, settle):
    """Through the menu, by the start of an entry's title."""

    def export(view, title, target):
        answer_dialogs(target)
        next(a for a in view.export.menu().actions() if a.text().startswith(title)).trigger()
        settle()
        assert view.notice.text.text().startswith("Saved")
        return target

    return export


def test_the_whole_job(
    window, pane, press, wait, settle, export, tmp_path, patients, drop, monkeypatch
):
    project, cards = pane.session.project, lambda: pane.suggestions.cards
    pane.session.choose(encoder="pixels")  # For Improve too, which is a process of its own.
    press("Ctrl+G")
    wait(lambda: cards() and len(cards()) == len(pane.suggestions.suggesting.groups))
    for card in cards():
        assert card.field.hasFocus()
        press(*kind(card.group.refs[0]), "Return")
        settle()
    assert {name: set(map(kind, own)) for name, own in project.support.items()} == {
        name: {name} for name in NAMES
    }
    press("Return", "Ctrl+T")
    wait(lambda: pane.counting.is_current and pane.counts.pile is pane.counting.pile)
    assert pane.counts.basis.text().startswith("Uncorrected")
    assert "95% interval" not in pane.counts.view.classes.sheet.columns

    press("Ctrl+K", "Ctrl+T", "Down")
    assert pane.counts.view.title.text() == "p1"
    press("Up", "Ctrl+Tab", "F4")
    review = pane.queries.review
    wait(lambda: review.options.options)
    reviewed = review.ref
    press(*kind(reviewed), "Return", "Escape")
    wait(lambda: pane.sorting.given.get(reviewed) == kind(reviewed))

    press("Ctrl+K")
    for _ in range(HANDFUL):
        press(str(1 + list(project.support).index(kind(pane.check.asking))))
    wait(lambda: pane.check.note.text().startswith(f"It agrees with all {HANDFUL} of your"))

    press("Ctrl+Shift+I", "1", "Return")
    improving = window.workspace.improving
    assert improving.is_going
    wait(lambda: improving.is_in_use and pane.sorting.is_complete and pane.counting.is_current)
    assert improving.run.improvement.recipe.minutes == 1
    press("Ctrl+T")
    assert "95% interval" in pane.counts.view.classes.sheet.columns
    assert shown(pane.counts) == TRUTH | {"No class": 0}
    press("Down", "Down")
    assert shown(pane.counts) == PATIENTS["p2"] | {"No class": 0}

    counts = rows_of(export(pane, "Counts", tmp_path / "counts.csv"))
    assert pane.notice.property("news")
    for row in (row for row in counts if row["folder"] == "p1" and row["class"] in NAMES):
        assert int(row["low"]) <= PATIENTS["p1"][row["class"]] <= int(row["high"])
    assert {row["folder"] for row in counts} == {"(all)", "p1", "p2"}
    report = export(pane, "Report", tmp_path / "report.html").read_text()
    assert f"blind random sample of {HANDFUL}" in report
    said = rows_of(export(pane, "Predictions", tmp_path / "said.csv"))
    assert {row["file"] for row in said if row["blind"].lower() == "true"} == set(project.answers)
    export(pane, "Queries, by class and then", tmp_path)
    copies = Counter(file.parts[-3:-1] for file in tmp_path.glob("sorted/*/*/*.png"))
    assert copies == {(n, p): size for p, own in PATIENTS.items() for n, size in own.items()}

    file = export(pane, "Classifier for helagui", tmp_path / "bugs.safetensors")
    press("Ctrl+W")
    drop(window.welcome.zone, [file])
    wait(lambda: window.exported)
    drop(window.exported, [patients / "p1"])
    wait(lambda: window.exported.state.pile)
    press("Ctrl+T")
    assert shown(window.exported.counts) == PATIENTS["p1"] | {"No class": 0}

    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "said.csv"), ""))
    window.menus.commands["Open a label table or a zip…"].trigger()
    wait(lambda: window.workspace and window.workspace.session.dataset)
    assert {name: len(own) for name, own in window.workspace.session.dataset.refs.items()} == TRUTH


@pytest.mark.parametrize("few_a_class", [20, 99], ids=["as a data set", "as examples"])
def test_folders_that_were_taken_for_classes_can_become_a_pile(
    window, patients, press, wait, settle, monkeypatch, few_a_class
):
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    monkeypatch.setattr("helagui.core.projects.starting.FEW_A_CLASS", few_a_class)
    window.start(patients)
    wait(lambda: window.workspace)
    space, project = window.workspace, window.workspace.session.project
    wait(lambda: project.labels.classes if few_a_class > 30 else space.session.dataset)
    press("Alt+P")
    wait(lambda: len(space.sorting.queries) == 60)
    assert (project.support, project.choices.data, space.current) == ({}, None, "Support")
    assert space.notice.isHidden()


def test_a_zipped_pile_is_counted_by_its_folders(
    window, patients, support, drop, wait, monkeypatch
):
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    window.start(Path(shutil.make_archive(patients, "zip", patients)), as_pile=True)
    wait(lambda: window.workspace and window.workspace.sorting.queries)
    pane = window.workspace.pane("Support")
    drop(pane.classes.zone, [support])
    wait(lambda: pane.counting.pile)
    assert {name: own.images for name, own in pane.counting.pile.folders.items()} == {
        "p1": 30,
        "p2": 30,
    }


def test_a_review_that_begins_before_the_scores_waits_for_them(pane, support, press, wait, pick):
    queries = pane.queries
    examples = {name: list(map(str, (support / name).iterdir())) for name in NAMES}
    copies, _ = pane.session.project.copy_in([ref for own in examples.values() for ref in own])
    pane.session.edit(lambda p: p.add({n: [copies[r] for r in own] for n, own in examples.items()}))
    pick(queries.view, NEXT)
    queries.reviewing.click()
    assert "being classified" in queries.review.placeholder.text.text()
    wait(lambda: queries.review.ref)


def test_a_group_can_be_trimmed_dismissed_renamed_and_undone(pane, press, wait, settle):
    project, suggestions = pane.session.project, pane.suggestions
    press("Ctrl+G")
    wait(lambda: suggestions.cards)
    suggestions.count.setValue(3)
    wait(lambda: len(suggestions.cards) == len(suggestions.suggesting.groups) == 3)
    first, _, third = suggestions.cards
    wanted = list(first.group.refs[1:6])
    first.setFocus()
    press("Tab", "Home", "Delete", "Shift+Tab", *"tpyo", "Return")
    settle()
    assert pane.sorting.given == dict.fromkeys(wanted, "tpyo")
    press("Delete")
    assert (suggestions.cards, third.field.hasFocus()) == ([first, third], True)
    press("Up", *"one", "Return")
    settle()
    assert list(project.support) == ["one"]
    press("Ctrl+M", "Escape")
    assert (QApplication.activePopupWidget(), suggestions.isVisible()) == (None, True)
    press("Ctrl+M", "n", "Return")
    settle()
    assert {name: len(own) for name, own in project.support.items()} == {"one": 10}
    third.setFocus()
    press("Ctrl+Z")
    assert (len(project.support["one"]), first.field.text(), third.field.text()) == (5, "one", "")
    press("Escape")
    assert pane.queries.grid.hasFocus()


def test_later_suggestions_are_of_unknown_images_and_spare_blind_answers(
    taught, tmp_path, write_classes, drop, press, wait
):
    taught.session.choose(keep=0.95)
    drop(taught.queries, [write_classes(tmp_path / "more", ["dog"], 9)])
    wait(lambda: len(taught.sorting.queries) == 69 and taught.sorting.is_complete)
    dogs = [ref for ref in taught.sorting.ranked.unknown() if Path(ref).parent.name == "dog"]
    taught.session.edit(lambda project: project.answer(dogs[0], ""))
    assert len(dogs) > 3
    press("Ctrl+G")
    wait(lambda: taught.suggestions.cards)
    grouped = {ref for group in taught.suggestions.suggesting.groups for ref in group.refs}
    assert set(dogs[1:]) <= grouped == set(taught.sorting.ranked.unknown()) - {dogs[0]}


def test_counts_wait_for_a_pause_and_for_a_handful_of_answers(
    taught, press, wait, monkeypatch, export, tmp_path
):
    counting, label = taught.counting, taught.queries.status.errors_left
    wait(lambda: counting.is_current)
    assert label.text().endswith("left (uncorrected)")
    calls, count = [], CountedPile.of_project
    monkeypatch.setattr(
        CountedPile, "of_project", lambda *a, **k: calls.append(1) or count(*a, **k)
    )
    taught.show_tab(taught.check)
    for _ in range(HANDFUL - 1):
        taught.check.answer(kind(taught.check.asking))
    wait(lambda: counting.is_current)
    assert (len(calls), counting.pile.total.is_corrected) == (1, False)
    assert {row["low"] for row in rows_of(export(taught, "Counts", tmp_path / "c.csv"))} == {""}
    taught.check.answer(kind(taught.check.asking))
    wait(lambda: counting.is_current)
    assert label.text().endswith(f"(0 to {counting.pile.errors_left.high})")


def test_another_batch_never_shows_the_counts_of_the_last(taught, patients, wait):
    wait(lambda: taught.counting.pile)
    taught.session.edit(lambda project: project.start_batch(map(str, patients.glob("p1/*"))))
    assert (taught.counting.pile, taught.queries.status.errors_left.text()) == (None, "")
    wait(lambda: taught.counting.pile)
    assert taught.counting.pile.total.images == 30


def test_exported_counts_look_at_every_file_again(taught, patients, export, tmp_path):
    shutil.copy(patients / "p2/cow-00.png", patients / "p1/ant-00.png")
    rows = rows_of(export(taught, "Counts", tmp_path / "counts.csv"))
    assert [row["uncorrected"] for row in rows[:3]] == ["19", "18", "23"]


def test_an_exported_classifier_sorts_counts_and_takes_a_checked_sample(
    window, exported, patients, tmp_path, drop, press, wait, export, monkeypatch, coloured
):
    (patients / "p1/broken.png").write_text("no image")
    window.start(exported)
    wait(lambda: window.exported)
    view = window.exported
    assert (window.workspace, view.export.isEnabled()) == (None, False)
    drop(view, [tmp_path / "nowhere"])
    wait(lambda: "does not exist" in view.notice.text.text() and not view.state.worker.busy)
    drop(view, [patients])
    wait(lambda: view.state.pile)
    readable = [ref for ref in view.grid.refs if "broken" not in ref]
    assert [view.grid.mark(ref).label for ref in readable] == list(map(kind, readable))
    press("Home", "2")
    assert "cannot learn" in window.status.currentMessage()
    side = view.grid.side
    press("+", "F7", "p", "2", "Return")
    assert (view.grid.side > side, {Path(r).parent.name for r in view.grid.refs}) == (True, {"p2"})
    assert view.view.findText("cow (14)") > 0
    wait(lambda: view.map.points and view.map.points.labels == list(map(kind, readable)))

    sample, table = readable[::3], tmp_path / "checked.csv"
    table.write_text("file,label\n" + "".join(f"{ref},{kind(ref)}\n" for ref in sample))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(table), ""))
    press("Ctrl+T")
    view.counts.correct.click()
    wait(lambda: view.state.pile.total.is_corrected)
    assert (shown(view.counts), view.state.pile.total.answers) == (TRUTH | {"No class": 0}, 20)
    assert coloured(view.counts.view.classes) > 1000
    said = rows_of(export(view, "Predictions", tmp_path / "said.csv"))
    assert [row["file"] for row in said if row["blind"].lower() == "true"] == sample
    assert "broken.png" in export(view, "Report", tmp_path / "report.html").read_text()


def test_an_exported_classifier_shows_answers_before_it_has_them_all(
    window, exported, patients, drop, wait
):
    window.start(exported)
    wait(lambda: window.exported)
    view, seen = window.exported, set()
    first = str(patients / "p1/ant-00.png")
    view.state.changed.connect(lambda: seen.add((view.grid.mark(first).label, view.state.pile)))
    drop(view, [patients])
    wait(lambda: view.state.pile)
    assert ("ant", None) in seen


def test_one_class_is_counted_exported_and_opened_again(
    window, pane, support, patients, tmp_path, drop, press, wait, settle, export
):
    pane.session.choose(keep=0.95)
    drop(pane.classes.zone, [support / "ant"])
    press("Ctrl+T")
    wait(lambda: pane.counting.is_current and pane.counts.pile)
    counts = shown(pane.counts)
    assert (counts, pane.counts.errors_left.text()) == ({"ant": 20, "Unlike these": 40}, "")
    pane.show_tab(pane.check)
    for _ in range(HANDFUL):
        pane.check.answer(kind(pane.check.asking))
    settle()
    assert "Corrected with" in export(pane, "Report", tmp_path / "report.html").read_text()
    file = export(pane, "Classifier for helagui", tmp_path / "ants.safetensors")
    press("Ctrl+W")
    drop(window.welcome.pile_zone, [file, patients])
    wait(lambda: window.exported and window.exported.state.pile)
    view = window.exported
    assert shown(view.counts) == counts
    assert Counter(view.grid.mark(r).caption for r in view.grid.refs) == {"Like": 20, "Unlike": 40}


def test_a_dropped_classifier_never_costs_the_open_project(
    window, taught, exported, tmp_path, drop, wait, settle, answer_questions
):
    project, labels = taught.session.project, taught.session.project.labels
    (tmp_path / "cut.safetensors").write_bytes(exported.read_bytes()[:100])
    asked = answer_questions("Cancel")
    drop(taught.queries, [tmp_path / "cut.safetensors"])
    wait(lambda: "cut.safetensors" in window.notice.text.text())
    drop(taught.classes.cards["ant"], [exported])
    wait(lambda: asked)
    settle()
    assert (len(asked), window.exported, project.labels) == (1, None, labels)
    answer_questions("Open it")
    drop(taught.classes.zone, [exported, tmp_path / "pile/p2"])
    wait(lambda: window.exported and window.exported.state.pile)
    assert (len(window.exported.state.queries), Contents(project.folder).labels) == (30, labels)
    assert QApplication.focusWidget() is window.exported.grid
