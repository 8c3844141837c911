import pytest
from PIL import Image

from helagui.core import Protocol, evaluate, load_encoder, open_dataset, train
from helagui.core.classify.masks import Mask
from helagui.core.evaluation.results import read_results


@pytest.fixture
def space(open_workspace, tiles):
    return open_workspace(tiles.source)


def test_the_slider_drives_the_verdict_the_plots_and_the_episode(
    space, pick, tiles, wait, coloured, tmp_path
):
    space.show_pane("Masks")
    pane, trials = space.pane("Masks"), space.trials
    pick(pane.kind, "top")
    pane.slider.setValue(5)
    mask = Mask("top", 0.05)
    wait(
        lambda: (
            trials.trial
            and trials.trial.finished
            and trials.curves
            and trials.curves.finished
            and trials.ranking
        )
    )
    expected = evaluate(tiles, load_encoder("pixels"), Protocol(split="val"), mask=str(mask))
    assert trials.trial.accuracy(mask).mean == pytest.approx(expected.summary.accuracy)
    assert pane.verdict.text() == "The mask hurts"
    assert "22 of 432 kept" in pane.information.plot.titleLabel.text
    assert min(coloured(pane.accuracy), coloured(pane.information)) > 300
    wait(lambda: space.episodes.scene)
    assert space.episodes.scene.method.mask == mask

    pick(pane.kind, "boolean")
    pane.information.threshold.setValue(0.3)
    pane.information.threshold.sigDragged.emit(pane.information.threshold)
    assert (trials.mask, pane.slider.value()) == (Mask("boolean", 0.3), 30)
    pane.show_feature(0)
    assert f"{trials.ranking.information.max():.2f} nats" in pane.feature.title.text()
    assert len(pane.feature.ends[0].refs) == 5

    wait(lambda: not (space.latents.map.why_unfinished() or pane.accuracy.why_unfinished()))
    assert pane.accuracy.describe().startswith("tiles, 5-way 5-shot, 15 queries, val classes, 600 ")
    assert "1 episode" in space.latents.map.describe()
    for plot in (pane.accuracy, space.latents.map):
        plot.save(tmp_path / "plot.png")
        plot.save(tmp_path / "plot.svg")
        plot.save(tmp_path / "plot.pdf")
        assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
        assert len(Image.open(tmp_path / "plot.png").getcolors(10**6)) > 50
        assert (tmp_path / "plot.svg").read_text().count("<path") > 5


def classes_tried(space, wait):
    wait(lambda: space.trials.trial and space.trials.trial.finished)
    names = list(space.session.checked_dataset.members)
    return {names[index] for index in space.trials.trial.episodes.classes.ravel()}


def test_auto_tune_reports_on_the_test_classes_and_sliding_never_meets_them(
    open_workspace, write_classes, tmp_path, wait, click
):
    dataset = open_dataset(write_classes(tmp_path / "eight", "abcdefgh", 8, noise=90))
    space = open_workspace(dataset.source)
    assert space.episodes.protocol.split == "val"
    space.episodes.set_protocol(split="test")  # As the Data pane allows.
    space.show_pane("Masks")
    pane = space.pane("Masks")
    assert classes_tried(space, wait) == set(dataset.classes("val"))
    chooser = pane.browser.controls.split
    assert [chooser.itemText(n) for n in range(chooser.count())] == ["Validation", "Train"]

    click(pane.tune)
    wait(lambda: "validation classes chose" in pane.notice.text.text())
    reported = read_results(space.session.project.folder)[0][-1].summary
    assert list(reported.tested_classes) == dataset.classes("test")
    assert f"{reported.accuracy:.2f}%" in pane.notice.text.text()
    pane.set_kind("top")
    assert classes_tried(space, wait) == set(dataset.classes("val"))
    space.show_pane("Results")
    assert space.pane("Results").bar.plan.protocol.split == "test"


def test_the_masks_pane_follows_a_runs_split_and_refuses_what_it_learnt(
    space, tiles, tiny, tmp_path, wait, pick
):
    divided = open_dataset(tiles.source.root, split_seed=3)
    space.session.use_run(train(divided, tmp_path / "run", **tiny))
    wait(lambda: space.session.encoder)
    space.show_pane("Masks")
    pane = space.pane("Masks")
    assert classes_tried(space, wait) == set(divided.classes("val")) != set(tiles.classes("val"))
    pick(pane.browser.controls.split, "train")
    wait(lambda: "was trained on" in pane.detail.text())
    assert (pane.verdict.text(), space.trials.trial) == ("No verdict", None)
    assert "--allow-seen" not in pane.detail.text()


def test_the_masks_pane_recovers_from_one_shot(space, wait):
    space.show_pane("Masks")
    space.episodes.set_protocol(shots=1)
    wait(lambda: "base classes instead" in space.trials.problem)
    space.episodes.set_protocol(shots=2)
    wait(lambda: space.trials.ranking and space.trials.curves and space.trials.curves.finished)
    assert not space.trials.problem


@pytest.mark.parametrize("is_run", [False, True])
def test_the_window_the_command_line_and_the_library_agree_by_default(
    open_workspace, write_classes, trained, tmp_path, cli, wait, click, is_run
):
    folder = write_classes(tmp_path / "eight", "abcdefgh", 20, noise=150)
    name = str(trained) if is_run else "pixels"
    library = evaluate(open_dataset(folder), load_encoder(name)).summary
    space = open_workspace(open_dataset(folder).source)
    space.session.choose(encoder=name)
    space.show_pane("Results")
    pane = space.pane("Results")
    click(pane.bar.run)
    wait(lambda: pane.results)
    command = cli("evaluate", folder, "--encoder", name, "--json")
    assert pane.results[0].summary.accuracy == command["accuracy"] == library.accuracy < 99
    assert (len(library.tested_classes), library.protocol.ways) == (8, 5)


def test_auto_tune_on_a_support_set_shows_no_gain(open_workspace, tiles, wait, click):
    space = open_workspace()
    space.sorting.importing.label({name: refs[:4] for name, refs in list(tiles.refs.items())[:3]})
    wait(lambda: space.sorting.scene)
    space.show_pane("Masks")
    pane = space.pane("Masks")
    click(pane.tune)
    wait(lambda: "Leave-one-out" in pane.notice.text.text() and space.trials.ranking)
    assert "%" not in pane.notice.text.text() + pane.verdict.text() + pane.detail.text()


def test_results_compare_filter_pivot_and_open(space, pick, wait, click, answer_dialogs, tmp_path):
    space.show_pane("Results")
    pane = space.pane("Results")
    pick(pane.bar.controls.split, "test")
    for mask in ("none", "top:0.05"):
        space.session.choose(mask=mask)
        click(pane.bar.run)
    wait(lambda: len(pane.shown) == 2 and pane.details.result)
    assert len(pane.details.view.rows) == 5
    pane.details.select_cell(0, 0)
    assert {space.session.checked_dataset.labels[ref] for ref in space.session.selection.refs} == {
        pane.results[0].summary.tested_classes[0]
    }
    pane.table.selectAll()
    wait(lambda: pane.line.text().startswith("The first is better"))
    pane.filter.setText("top")
    pick(pane.layout_choice, "paper")
    wait(lambda: pane.table.sheet.columns[0] == "Method")
    assert [row[0] for row in pane.table.sheet.rows] == ["Raw pixels, hellinger, mask top:0.05"]

    wait(lambda: space.latents.map.points)
    path = answer_dialogs(tmp_path / "map.csv")
    space.latents.map.save_coordinates()
    assert len(path.read_text().splitlines()) == 106
