"""Searching by words, and classes that start from their names, with a three-word encoder."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
import torch
from PIL import Image

from helagui.core import FAMILIES, Blueprint, Card, Family
from helagui.core.features.weights import HubFile
from helagui.core.projects.contents import Contents

HUES = {"red": [1, -1, -1], "green": [-1, 1, -1], "blue": [-1, -1, 1]}


class Hues(Family):
    network = "helagui.core.features.network:Pixels"
    has_text_tower = True
    encoders: ClassVar = {"siglip": Card(title="Hues", blueprint=Blueprint(kind="siglip", size=1))}

    def text_tower(self):
        return lambda texts: torch.tensor([HUES[text.split()[-1]] for text in texts]).float()


def kind(ref):
    return Path(ref).parent.name


@pytest.fixture
def pane(window, tmp_path, drop, wait, monkeypatch):
    monkeypatch.setitem(FAMILIES._entries, "siglip", Hues)
    monkeypatch.setattr("helagui.gui.state.session.DEFAULT_ENCODER", "pixels")
    rng = np.random.default_rng(0)
    for name, hue in HUES.items():
        (tmp_path / "pile" / name).mkdir(parents=True)
        for number in range(9):
            pixels = 128 + 60 * np.array(hue) + rng.normal(0, 12, (12, 12, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"pile/{name}/{number}.png")
    drop(window.welcome.pile_zone, [tmp_path / "pile"])
    wait(lambda: window.workspace and (pile := window.workspace.sorting.encoded) and pile.complete)
    return window.workspace.pane("Support")


def test_a_search_asks_before_downloading(pane, press, wait, settle, answer_questions, monkeypatch):
    file = HubFile("some/towers", megabytes=813)
    monkeypatch.setattr("helagui.gui.state.words.pending_download", lambda _: file)
    asked = answer_questions("Cancel")
    press("Ctrl+F", *"green", "Return")
    settle()
    assert ("813 MB" in asked[0], pane.words.worker.since) == (True, 0)
    answer_questions("Download")
    press("Ctrl+F", "Return")
    wait(lambda: pane.queries.view.currentText() == "“green”")
    assert (set(map(kind, pane.queries.grid.refs[:9])), pane.queries.grid.hasFocus()) == (
        {"green"},
        True,
    )
    press("Ctrl+F", "?", "Return")
    wait(lambda: "Give some words" in pane.notice.text.text())


def test_a_long_search_shows_what_it_has_so_far(pane, wait, settle, monkeypatch):
    monkeypatch.setattr("helagui.gui.state.words.UPDATE_SECONDS", -1)
    browsing, titles = pane.queries.browsing, []
    browsing.matched.connect(lambda: titles.append(browsing.matches.title))
    pane.words.search("red")
    wait(lambda: pane.queries.view.currentText() == "“red”")
    assert [title.endswith("so far") for title in titles] == [True]
    assert len(pane.queries.grid.refs) == 27


def test_names_alone_sort_the_pile_and_save_no_guess(pane, press, wait, settle):
    grid, project = pane.queries.grid, pane.session.project
    for name in HUES:
        press("Ctrl+Shift+N", *name, "Return")
    press("Ctrl+Shift+F")
    wait(lambda: [grid.mark(ref).label for ref in grid.refs] == list(map(kind, grid.refs)))
    assert {grid.mark(ref).figure for ref in grid.refs} == {"?"}
    assert Contents(project.folder).support == {name: [] for name in HUES}

    pane.words.search("?")
    wait(lambda: "Give some words" in pane.notice.text.text())

    shelf = pane.classes.cards["red"].shelf
    skipped = shelf.grid.refs[0]
    shelf.grid.setFocus()
    press("Home", "Delete")
    wait(lambda: skipped not in shelf.grid.refs)
    shelf.keep.click()
    grid.setFocus()
    grid.select_row(next(row for row, ref in enumerate(grid.refs) if kind(ref) == "green"))
    press("Return")
    wait(lambda: pane.sorting.is_complete and pane.stand_ins.names == ["blue"])
    settle()
    assert {name: len(own) for name, own in project.support.items()} == {
        "red": 5,
        "green": 1,
        "blue": 0,
    }
    assert [ref for ref in grid.refs if grid.mark(ref).figure == "?"] == [
        ref for ref in grid.refs if kind(ref) == "blue"
    ]
    grid.scrollToTop()
    settle()
    pane.queries.labelling.confirm_page()
    assert "guessed from a name" in pane.window().status.currentMessage()
    assert not project.labels.confirmed
    press("Ctrl+T")
    wait(lambda: pane.counts.pile)
    assert (list(pane.counts.pile.counts), pane.counts.pile.total.labelled) == (["red", "green"], 6)
    assert "having no examples: blue" in pane.counts.basis.text()


def test_guesses_from_names_show_on_the_map_and_in_the_review(window, pane, press, wait, settle):
    for name in HUES:
        press("Ctrl+Shift+N", *name, "Return")
    press("Ctrl+Shift+F")
    chart, review = window.workspace.latents.map, pane.queries.review
    wait(lambda: chart.points and chart.points.labels == list(map(kind, chart.points.refs)))
    press("F4")
    for row in (0, 9, 18):  # With no class that has examples, then one, then two.
        pane.queries.grid.select_row(row)
        outlined = review.options.options[review.options.current]
        assert (outlined.name, len(outlined.examples)) == (kind(review.ref), 5)
        assert "names alone" in review.state.text()
        press("Return")
        settle()
        if row == 0:
            assert pane.queries.grid.mark(pane.queries.grid.refs[1]).caption == "blue"
    support = pane.session.project.support
    assert {name: len(own) for name, own in support.items()} == dict.fromkeys(HUES, 1)
