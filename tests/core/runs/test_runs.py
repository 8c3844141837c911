import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from helagui.core import UserError
from helagui.core.runs import queue
from helagui.core.runs.curves import Curves
from helagui.core.runs.folder import Run
from helagui.core.runs.naming import TrainingRecipe
from helagui.core.runs.planning import plan_run
from helagui.core.runs.sweep import Sweep, ablation, make_runs


@pytest.fixture
def make_run(tiles, tiny, tmp_path):
    return lambda name="run": Run.create(tmp_path / name, plan_run(tiles, "quick", tiny))


def test_a_run_is_never_overwritten_and_has_one_writer(make_run):
    run = make_run()
    with pytest.raises(UserError, match="--resume"):
        make_run()
    with run.held():
        assert run.status().state == "running"
        with pytest.raises(UserError, match="already being trained"), run.held():
            pass
    assert run.status().state == "interrupted"


def test_training_clears_its_own_leftovers_and_no_other_file(make_run):
    run = make_run()
    (run.path / "notes").mkdir()
    mine = [run.path / name for name in (".thesis.part1.txt", "notes/.0123456789ab.part.json")]
    leftover = run.path / ".0123456789ab.part.safetensors"
    for path in (*mine, leftover):
        path.touch()
    with run.held():
        assert [path.exists() for path in (*mine, leftover)] == [True, True, False]


def test_a_run_is_made_in_the_users_empty_folder_without_replacing_it(make_run, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    make_run("link")
    assert (tmp_path / "elsewhere/run.json").exists()
    (tmp_path / "full").mkdir()
    (tmp_path / "full/notes.txt").touch()
    with pytest.raises(UserError, match="not empty"):
        make_run("full")


@pytest.mark.parametrize(
    ("name", "text"),
    [("run.json", '{"mine": 1}'), ("run.json", '{"format": 9}'), ("status.json", '{"format": 9}')],
)
def test_a_foreign_or_newer_run_is_left_as_it_is(make_run, name, text):
    run = make_run()
    (run.path / name).write_text(text)
    before = {path: path.read_bytes() for path in run.path.iterdir()}
    with pytest.raises(UserError), run.held():
        pass
    assert {path: path.read_bytes() for path in run.path.iterdir()} == before


def test_a_run_on_another_machine_is_judged_by_its_heartbeat(make_run):
    run = make_run()
    run.say(state="running", host="elsewhere")
    assert run.status().state == "interrupted"
    (run.path / "heartbeat").touch()
    assert run.status().state == "running"


def test_a_waiting_run_is_interrupted_once_its_queue_has_gone(make_run):
    line, first, second = queue.Queue(lambda: ["cpu"]), make_run("first"), make_run("second")
    for run in (first, second):
        line.add(run)
        os.utime(run.path / "heartbeat", (0, 0))
    assert second.status().summary == "Its queue ended. Resume it."

    (second.path / "ticket-1").touch()
    assert second.status().state == "queued"
    assert queue.take_ticket(second)
    assert second.status().state == "queued"

    line.see_through(second, lambda _: second.ask("cancel"))
    assert first.status().state == "queued", "a living queue keeps every place"


def test_curves_survive_a_cut_line_and_forget_what_is_redone(make_run):
    run = make_run()
    curves = Curves(run)
    for step in (1, 2, 3):
        run.log(step=step, loss=1)
    with run.events.open("a") as file:
        file.write('\n{"step": 4, "lo')
    assert curves.refresh()
    run.log(step=2, resumed=True)
    run.log(step=3, loss=4)
    assert curves.refresh()
    assert not curves.refresh()
    assert [part.tolist() for part in curves.thinned()["loss"]] == [[1, 2, 3], [1, 1, 4]]
    assert curves.thinned(most=1)["loss"][1].tolist() == [2]


def test_the_queue_keeps_each_device_busy_with_one_run(make_run, monkeypatch):
    busy, most, gate = [], [], threading.Barrier(2, timeout=30)

    class Child:
        returncode = 0

        def __init__(self, run, device):
            self.run, self.device = run, device
            busy.append(device)
            most.append(sorted(busy))

        def poll(self):
            gate.wait()  # Passes only while two runs are going at once.
            self.run.say(state="finished")
            busy.remove(self.device)
            return 0

    monkeypatch.setattr(queue, "launch", Child)
    line, runs = queue.Queue(lambda: ["cuda:0", "cuda:1"]), [make_run(f"r{n}") for n in range(5)]
    for run in runs:
        line.add(run)
    runs[2].ask("cancel")
    with ThreadPoolExecutor(5) as pool:
        states = [
            status.state for status in pool.map(lambda r: line.see_through(r, lambda _: None), runs)
        ]
    assert states == ["finished", "finished", "cancelled", "finished", "finished"]
    assert all(len(set(devices)) == len(devices) for devices in most)


def test_a_sweep_file_expands_and_round_trips(tiles, tmp_path):
    (tmp_path / "a.toml").write_text(
        f"\ufeffData = '{tiles.source.root}'\r\nseeds = [0, 1]\n[Settings]\nsteps = 5\n"
        "[grid]\nwidth = [4, 8]\nlosses.bound = [0, 0.5]\nLearning-Rate = 0.1\n"
    )
    sweep = Sweep.from_toml(tmp_path / "a.toml")
    plans = sweep.plans(tmp_path)
    assert len(sweep) == len(plans) == 8
    assert len({TrainingRecipe.of(plan).key for plan in plans.values()}) == 4
    assert {plan.settings.losses["bound"] for plan in plans.values()} == {0, 0.5}
    sweep.to_toml(tmp_path / "b.toml")
    assert Sweep.from_toml(tmp_path / "b.toml").plans(tmp_path) == plans
    assert make_runs(plans, tmp_path / "runs") == make_runs(plans, tmp_path / "runs")
    assert not sweep.but(settings={"steps": 6}).plans(tmp_path).keys() & plans.keys()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("data = digits", "not valid TOML"),
        ("seeds = [0]", "data is missing"),
        ("data = 'digits'\n[grid]\nwidht = [4]", "no setting named widht"),
        ("data = 'digits'\n[evaluate]\nways = 9", "9-way"),
        ("data = 'digits'\n[evaluate]\nsplit = 'all'", "Runs learn the training classes"),
        (f"data = 'digits'\nseeds = {list(range(2001))}", "the limit is 2,000"),
    ],
    ids=range(6),
)
def test_a_bad_sweep_starts_nothing(tmp_path, text, words):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(UserError, match=words):
        Sweep.from_toml(tmp_path / "a.toml").plans(tmp_path)


def test_the_ablation_has_the_papers_six_rows(tiles, tmp_path):
    plans = ablation(tiles.source, "quick", {"attention": False}, [0]).plans(tmp_path).values()
    assert (
        len({(plan.settings.attention, plan.settings.divergence) for plan in plans})
        == len(plans)
        == 6
    )
