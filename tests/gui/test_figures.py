import shutil

import pytest
from PySide6.QtWidgets import QInputDialog

from helagui.core import open_dataset
from helagui.core.runs.folder import Run


@pytest.fixture
def space(open_workspace, tiles):
    return open_workspace(tiles.source)


@pytest.fixture
def run(space, trained, wait):
    run = Run(shutil.copytree(trained, space.session.project.runs / "a"))
    space.show_pane("Train")
    wait(lambda: space.pane("Train").runs.current == run)
    return run


def test_a_whole_split_is_mapped_and_forgotten_with_its_encoder(
    space, tiles, trained, wait, click, answer_dialogs, tmp_path
):
    data = space.pane("Data")
    data.tabs.setCurrentWidget(view := data.split_map)
    assert not view.save.isEnabled()
    click(view.placeholder.remedy.buttons[0])
    wait(view.save.isEnabled)
    ((points, plane),) = view.figure.maps.values()
    assert (set(points.labels), len(plane)) == (set(tiles.classes("val")), 110)
    path = answer_dialogs(tmp_path / "map.svg")
    click(view.save)
    assert "all 110 images of its 5 val classes. Raw pixels" in path.read_text()
    space.session.use_run(trained)
    assert not view.save.isEnabled()
    assert not view.figure.maps


def test_an_episode_across_epochs_runs_from_the_first_to_the_last(space, run, wait):
    train = space.pane("Train")
    train.epochs.count.setValue(3)
    train.tabs.setCurrentWidget(train.epochs)
    wait(lambda: train.epochs.figure.maps)
    assert list(train.epochs.figure.maps) == ["Epoch 0", "Epoch 2", "Epoch 3"]
    assert "tiles, 1 validation episode. HELA-VFA on ResNet-12" in train.epochs.figure.describe()


def test_trains_evaluate_follows_results_and_both_panes_rename(
    space, run, wait, click, pick, monkeypatch
):
    train, results = space.pane("Train"), space.pane("Results")
    for name, value in {"ways": 3, "shots": 2, "episodes": 7, "seed": 4}.items():
        results.bar.controls.numbers[name].setValue(value)
    click(train.buttons.evaluate)
    wait(lambda: results.rename.isEnabled() and not results.bar.busy)
    (protocol,) = (result.summary.protocol for result in results.results)
    assert (protocol.ways, protocol.shots, protocol.episodes, protocol.seed) == (3, 2, 7, 4)

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: (f"{text}!", True))
    click(results.rename)
    wait(lambda: results.table.sheet.rows[0][1] == "HELA-VFA!")
    train.buttons.rename()
    wait(lambda: train.runs.rows[run].text(0) == "HELA-VFA, tiles!")
    pick(results.layout_choice, "paper")
    wait(lambda: results.table.sheet.rows[0][0] == "HELA-VFA, tiles!")


def test_accuracy_against_shots_takes_as_many_as_fit(space, wait, click, pick):
    space.show_pane("Results")
    pane = space.pane("Results")
    pane.bar.controls.numbers["episodes"].setValue(10)
    click(pane.bar.run)
    pick(pane.layout_choice, "shots")
    wait(pane.shots.isVisible)
    click(pane.shots.measure)
    assert pane.shots.plot.why_unfinished()
    wait(lambda: [len(points) for points in pane.shots.plot.curves.values()] == [4])
    (points,) = pane.shots.plot.curves.values()
    assert [point.shots for point in points] == [1, 2, 3, 5]  # 22 images a class, 15 queries.
    assert points[0].score.mean < points[-1].score.mean


def test_the_list_keeps_an_earlier_data_set_with_its_split(space, tiles, wait, pick):
    divided = tiles.source.but(split_seed=3)
    for source in (divided, open_dataset("digits").source):
        space.session.choose(data=source)
    listed = space.choices.data
    assert [listed.itemText(n) for n in range(listed.count())][:-1] == [
        "Handwritten digits",
        "tiles",
    ]
    pick(listed, (divided.name, divided.root))
    wait(lambda: space.session.checked_dataset)
    assert space.session.checked_dataset.source == divided
