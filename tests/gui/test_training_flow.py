import re
import shutil

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from helagui.core import load_encoder
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.runs.sweep import Sweep
from helagui.gui.panes.train.sweep_dialog import SweepDialog
from helagui.gui.shell import window as window_module


def fill(form, **settings):
    for key, value in settings.items():
        form.form.set_value(key, value)


def test_an_episode_of_classes_that_a_run_learnt_says_so(open_workspace, tiles, trained, wait):
    space = open_workspace(tiles.source)
    space.session.use_run(trained)
    data = space.pane("Data")
    data.tabs.setCurrentWidget(data.browser)
    wait(lambda: space.episodes.scene and space.session.encoder.card.training)
    assert data.browser.score.text().endswith("correct")
    space.episodes.set_protocol(split="train")
    wait(lambda: data.browser.score.text().endswith("in classes that it learnt"))


def test_open_a_sample_train_watch_evaluate_and_export(
    window, pick, wait, click, coloured, answer_dialogs, tmp_path, monkeypatch
):
    click(window.welcome.samples["digits"])
    wait(lambda: window.workspace and window.workspace.episodes.scene)
    space, data = window.workspace, window.workspace.pane("Data")
    assert len(data.grid.refs) == 1797
    data.tabs.setCurrentWidget(data.browser)
    assert data.browser.score.text().endswith("of 45 correct")  # Its three validation classes.
    first = space.episodes.rows
    click(data.browser.next)
    wait(lambda: space.episodes.scene and space.episodes.rows != first)

    space.switches["Train"].trigger()
    train = space.pane("Train")
    fill(train.form, steps=40, epochs=4, width=4, threads=1)
    wait(lambda: "about" in train.form.estimate.text())
    click(train.form.start)
    wait(
        lambda: (
            [s for s in space.jobs.statuses.values() if s.state == "finished"]
            and not space.jobs.active
        )
    )
    (run,) = space.jobs.statuses
    wait(lambda: (run, "bound") in train.plots.lines and space.latents.epoch.text() == "Epoch 4")
    assert coloured(train.plots) > 500
    assert coloured(space.latents.map) > 500
    last = space.latents.map.plane
    space.latents.slider.setValue(0)
    assert (space.latents.map.plane != last).any()
    place, nothing = QPointF(*space.latents.map.places()[0]), Qt.MouseButton.NoButton
    hover = QMouseEvent(
        QEvent.Type.MouseMove, place, place, nothing, nothing, Qt.KeyboardModifier.NoModifier
    )
    QApplication.sendEvent(space.latents.map.viewport(), hover)
    assert space.latents.map.hovered == 0

    model = answer_dialogs(tmp_path / "model.safetensors")
    click(train.buttons.export)
    wait(model.exists)
    assert load_encoder(model).fingerprint == load_encoder(run.path).fingerprint
    click(train.buttons.evaluate)
    results = space.pane("Results")
    wait(lambda: "5-shot" in results.line.text() and not results.bar.busy)
    assert [result.summary.protocol.shots for result in results.results] == [1, 5]
    table = answer_dialogs(tmp_path / "results.csv")
    click(results.export)
    assert "HELA-VFA" in table.read_text()
    assert space.session.project.choices.encoder == "pixels"  # Only the user changes it.
    train.buttons.use()
    wait(lambda: space.session.encoder)

    pick(results.bar.controls.split, "train")
    click(results.bar.run)
    wait(lambda: "was trained on" in results.bar.notice.text.text())
    click(results.bar.notice.remedy.buttons[0])
    wait(lambda: len(results.shown) == 3)
    assert results.results[2].summary.seen_classes

    for module in ("results.pane", "train.run_actions"):
        monkeypatch.setattr(f"helagui.gui.panes.{module}.ask", lambda _, __, answers: answers[0])
    click(results.remove)
    wait(lambda: len(results.results) == 2)
    assert not any(result.summary.seen_classes for result in results.results)
    train.buttons.delete()
    wait(lambda: not results.results and not space.jobs.statuses)
    assert space.session.project.choices.encoder == ""


def test_queue_stop_resume_and_leave_running(
    window, open_workspace, tiles, wait, click, monkeypatch
):
    space = open_workspace(tiles.source)
    space.show_pane("Train")
    train, statuses = space.pane("Train"), space.jobs.statuses
    fill(train.form, steps=10**6, width=4, threads=1)
    click(train.form.start)
    click(train.form.start)
    wait(lambda: len(statuses) == 2 and next(iter(statuses.values())).step)
    first, second = statuses
    assert (statuses[second].state, train.runs.current) == ("queued", second)
    click(train.buttons.cancel)
    wait(lambda: statuses[second].state == "cancelled")
    train.runs.choose(first)
    click(train.buttons.stop)
    wait(lambda: statuses[first].state == "stopped" and not space.jobs.active)
    stopped_at = statuses[first].step
    click(train.buttons.resume)
    wait(lambda: statuses[first].step > stopped_at)
    steps = [int(step) for step in re.findall(r'"step": (\d+)[,}]', first.events.read_text())]
    assert steps == sorted(steps), "it began again"

    folder = space.session.project.folder
    for answer, closes in ((None, False), (window_module.LEAVE, True)):
        monkeypatch.setattr(window_module, "ask", lambda *_, answer=answer: answer)
        assert window.close_project() == closes
    assert first.status().state == "running"
    window.start(folder)
    wait(lambda: window.workspace and window.workspace.jobs.active == [first])
    monkeypatch.setattr(window_module, "ask", lambda *_: window_module.STOP)
    window.close_project()
    wait(lambda: first.status().state == "stopped")


def test_the_queue_goes_on_without_the_window(window, open_workspace, tiles, tiny, wait, click):
    space = open_workspace(tiles.source)
    space.show_pane("Train")
    form = space.pane("Train").form
    fill(form, **tiny, threads=1)
    for _ in range(3):
        click(form.start)
    wait(lambda: any(status.state == "running" for status in space.jobs.statuses.values()))
    first, second, third = space.jobs.statuses
    window.leave()
    third.ask("cancel")
    wait(lambda: second.status().state == "finished")
    wait(lambda: " finished.\n" in second.output.read_text())
    assert [run.status().state for run in (first, third)] == ["finished", "cancelled"]
    assert first.checkpoint.stat().st_mtime < second.snapshot(0).stat().st_mtime


def test_a_reopened_window_takes_its_queue_back(
    window, open_workspace, tiles, wait, click, monkeypatch
):
    space = open_workspace(tiles.source)
    space.show_pane("Train")
    fill(space.pane("Train").form, steps=10**6, width=4, threads=1)
    for _ in range(2):
        click(space.pane("Train").form.start)
    wait(
        lambda: len(space.jobs.statuses) == 2 and next(iter(space.jobs.statuses)).status().is_going
    )
    (first, second), folder = space.jobs.statuses, space.session.project.folder
    monkeypatch.setattr(window_module, "ask", lambda *_: window_module.LEAVE)
    window.close_project()
    window.start(folder)
    wait(lambda: window.workspace and window.workspace.jobs.active == [first, second])
    monkeypatch.setattr(window_module, "ask", lambda *_: window_module.STOP)
    window.close_project()
    wait(lambda: "0 of 2 finished" in second.output.read_text())
    assert [run.status().state for run in (first, second)] == ["stopped", "cancelled"]


def test_the_sweep_dialog_counts_runs_and_writes_the_file(
    open_workspace, tiles, click, answer_dialogs, tmp_path, cli
):
    space = open_workspace(tiles.source)
    space.show_pane("Train")
    click(space.pane("Train").form.sweep)
    dialog = space.findChild(SweepDialog)
    dialog.grid.setPlainText("widht = 4")
    assert "no setting named widht" in dialog.count.text()
    dialog.grid.setPlainText("width = 4, 8\ndivergence = kl, none")
    assert dialog.count.text().startswith("12 runs")
    path = answer_dialogs(tmp_path / "sweep.toml")
    click(dialog.save)
    assert len(cli("sweep", path, "--dry-run", "--json")["runs"]) == 12


def test_a_sweep_replaces_no_file_and_moves_into_no_run(open_workspace, tiles, wait, monkeypatch):
    space = open_workspace(tiles.source)
    form, runs = space.pane("Train").form, space.session.project.runs
    queued = []
    monkeypatch.setattr(space.jobs, "start", queued.append)
    form.started = lambda _: None
    (runs / "sweep").mkdir(parents=True)
    (mine := runs / "sweep/sweep.toml").write_text("# my notes")
    sweep = Sweep.checked({"data": tiles.source, "settings": {"steps": 5}})
    for _ in range(2):
        form.start_sweep(sweep, runs / "sweep", "here")
    wait(lambda: len(queued) == 2)
    assert mine.read_text() == "# my notes"
    (written,) = set(runs.glob("sweep/*.toml")) - {mine}
    assert Sweep.from_toml(written) == sweep

    run = Run.create(runs / "quick", plan_run(tiles, "quick", {}))
    form.start_sweep(sweep, run.path, "here")
    wait(lambda: len(queued) == 3 or "is the name of a run" in form.notice.text.text())
    assert not list(run.path.glob("*/run.json"))


def test_a_new_run_takes_no_other_runs_colour(open_workspace, tiles, wait):
    space = open_workspace(tiles.source)
    listed, plan = space.pane("Train").runs, plan_run(tiles, "quick", {})
    first, second = (Run.create(space.session.project.runs / name, plan) for name in "ab")
    wait(lambda: len(listed.rows) == 2)
    colour = listed.plotted()[second]
    shutil.rmtree(first.path)
    wait(lambda: len(listed.rows) == 1)
    third = Run.create(space.session.project.runs / "c", plan)
    wait(lambda: third in listed.rows)
    assert listed.plotted()[second] == colour != listed.plotted()[third]


def test_ablation_queues_six_runs(open_workspace, tiles, click, wait, pick, monkeypatch):
    monkeypatch.setattr("helagui.gui.panes.train.form.ask", lambda _, __, answers: answers[0])
    space = open_workspace(tiles.source)
    space.show_pane("Train")
    form = space.pane("Train").form
    fill(form, steps=10**6)
    pick(form.preset, "protonet")
    assert "no divergence loss" in form.ablate.toolTip()
    pick(form.preset, "quick")
    assert form.form.changes == {"steps": 10**6}
    click(space.pane("Train").form.ablate)
    wait(lambda: len(space.jobs.active) == 6)
    assert len(space.pane("Train").runs.rows) == 6
    wait(lambda: len({t[:45] for t in space.jobs.titles.values() if "HELA-VFA (" in t}) == 6)
    space.pane("Train").runs.selectAll()
    click(space.pane("Train").buttons.cancel)
    wait(lambda: {status.state for status in space.jobs.statuses.values()} == {"cancelled"})


def test_splits_can_be_changed_and_impossible_episodes_explain_themselves(
    open_workspace, tiles, wait
):
    space = open_workspace(tiles.source)
    data, name = space.pane("Data"), tiles.classes("train")[0]
    data.classes.choose(tiles.classes().index(name))
    assert data.grid.refs == tiles.refs[name]
    data.move_classes("test")
    assert space.session.checked_dataset is None
    wait(lambda: space.session.checked_dataset)
    assert space.session.checked_dataset.splits[name] == "test"
    data.tabs.setCurrentWidget(data.browser)
    data.browser.controls.numbers["ways"].setValue(9)
    wait(lambda: "Use 5 ways" in data.browser.notice.text.text())


def test_a_moved_data_set_is_relinked(
    window, open_workspace, tiles, tmp_path, wait, click, answer_dialogs
):
    before = shutil.copytree(tiles.source.root, tmp_path / "before")
    (before / "tile aaa/bad.png").write_text("")
    folder = open_workspace(tiles.source.but(root=str(before))).session.project.folder
    window.close_project()
    answer_dialogs(before.rename(tmp_path / "after"))
    window.start(folder)
    wait(
        lambda: (
            window.workspace
            and "no longer at" in window.workspace.pane("Data").placeholder.text.text()
        )
    )
    data = window.workspace.pane("Data")
    click(data.placeholder.remedy.buttons[0])
    wait(lambda: window.workspace.session.checked_dataset)
    assert window.workspace.session.checked_dataset.fingerprint == tiles.fingerprint
    assert data.remarks.sheet.rows == [
        ["Skipped", "the file is empty", str(tmp_path / "after/tile aaa/bad.png")]
    ]
