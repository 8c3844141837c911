from helagui.gui.panes.support import improve as improve_module
from helagui.gui.state.dropped import Dropped

NAMES = ["ant", "bee", "cat"]


def fill(space, write_classes, folder, wait):
    support = write_classes(folder / "support", NAMES, 3, noise=90)
    pile = write_classes(folder / "pile", NAMES, 12, seed=1, noise=90)
    space.sorting.importing.label({n: list(map(str, (support / n).iterdir())) for n in NAMES})
    space.sorting.importing.add_queries(Dropped(sorted(map(str, pile.glob("*/*")))))
    wait(lambda: space.sorting.is_complete and len(space.sorting.queries) == 36)


def test_improve_shows_what_changed_and_goes_back(
    open_workspace, small_vits, write_classes, tmp_path, wait, click, coloured
):
    space = open_workspace()
    view, improving, session = space.improve_view, space.improving, space.session
    assert "two classes" in view.button.toolTip()
    session.choose(encoder=small_vits[0], head="prototype")
    fill(space, write_classes, tmp_path, wait)
    asked = space.sorting.queries[0]
    session.edit(lambda project: project.answer(asked, "ant"))
    view.minutes.setValue(1)

    click(view.button)
    wait(lambda: improving.changes and space.sorting.is_complete)
    assert view.isVisible()
    assert asked not in improving.run.material.pile
    assert len(improving.run.material.pile) == 35
    assert session.encoder.card.title.endswith("improved")
    assert view.note.text().startswith("Of 1 blind answers")
    assert list(view.changed.refs) == improving.changes.changed
    wait(lambda: len(view.plots.lines) == 2)
    assert coloured(view.plots) > 100

    click(view.back)
    assert (session.project.choices.encoder, session.head) == (small_vits[0], "prototype")
    click(view.use)
    assert improving.is_in_use


def test_the_download_is_asked_about_first(
    open_workspace, vit_weights, write_classes, tmp_path, wait, click, monkeypatch
):
    questions = []
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(improve_module, "ask", lambda _, text, answers: questions.append(text))
    space = open_workspace()
    fill(space, write_classes, tmp_path, wait)
    space.session.project.choose(encoder=f"dinov2-small@{vit_weights}")
    click(space.improve_view.button)
    wait(lambda: questions and not space.improving.is_going)
    assert "813 MB" in questions[0]
    assert space.improving.run is None


def test_results_can_improve_in_each_episode(open_workspace, tiles, wait, pick, click):
    space = open_workspace(tiles.source)
    space.show_pane("Results")
    bar, results = space.pane("Results").bar, []
    bar.evaluated.connect(results.append)
    pick(bar.improve, "transductive")
    bar.minutes.setValue(1)
    click(bar.run)
    wait(lambda: results)
    summary = results[0].summary
    assert (summary.transductive, summary.protocol.episodes) == (True, 10)
