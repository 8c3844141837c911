"""Real processes, ended without warning. --slow repeats each as often as CI does."""

import random
import re
import signal
import time
from contextlib import closing
from pathlib import Path

from safetensors.torch import load_file

from helagui.core import train
from helagui.core.projects.project import Project
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.runs.queue import train_command

EDITING_WINDOW = """
import sys
from pathlib import Path
from helagui.core.projects.project import Project
from helagui.gui.shell.app import create
from helagui.gui.state.session import Session

app, window = create()
session = Session(project := Project(Path(sys.argv[1])), window)
confirm = lambda: print(len(project.labels.classes), len(project.queries), flush=True)
session.labels_changed.connect(confirm)
while True:
    number = len(project.labels.classes)
    image = sys.argv[2 + number % (len(sys.argv) - 2)]
    session.edit(lambda p: p.add({f"class {number}": list(p.copy_in([image])[0].values())}))
    session.edit(lambda p: p.add_queries([f"/photos/{number}.jpg"]))
"""


def test_a_killed_app_leaves_every_confirmed_change(request, tiles, tmp_path, spawn):
    rng, images = random.Random(0), [item.ref for item in tiles.items[:200]]
    for _ in range(100 if request.config.getoption("slow") else 8):
        child = spawn("-c", EDITING_WINDOW, tmp_path / "project", *images)
        first = child.stdout.readline()
        time.sleep(rng.uniform(0, 0.03))
        child.kill()
        lines = (first + child.stdout.read()).split("\n")[:-1]
        classes, queries = map(int, lines[-1].split())
        with closing(Project(tmp_path / "project")) as project:
            project.tidy()
            assert len(project.labels.classes) >= classes
            assert len(project.queries) >= queries
            assert all(Path(ref).is_file() for refs in project.support.values() for ref in refs)


def test_killed_training_resumes_to_the_same_weights(request, tiles, tmp_path, spawn, wait_for):
    kills, rng = 20 if request.config.getoption("slow") else 3, random.Random(0)
    settings = {
        "width": 4,
        "steps": 100 + 20 * kills,
        "epochs": 20 + 4 * kills,
        "validation_episodes": 5,
        "threads": 1,
    }
    whole = train(tiles, tmp_path / "whole", **settings)
    run = Run.create(tmp_path / "killed", plan_run(tiles, "quick", settings))
    for number, step in enumerate(sorted(rng.sample(range(1, 12 * kills), kills))):
        child = spawn(*train_command(run)[1:])
        wait_for(
            lambda n=number: run.events.exists() and run.events.read_text().count("resumed") > n
        )
        wait_for(
            lambda step=step: int(re.findall(r'"step": (\d+)', run.events.read_text())[-1]) >= step
        )
        time.sleep(rng.uniform(0, 0.06))
        child.kill()
        child.wait()
        assert run.status().state == "interrupted"
    assert run.checkpoint.exists()
    assert spawn(*train_command(run)[1:]).wait() == 0
    for name in ("checkpoint.safetensors", "best.safetensors"):
        expected, actual = load_file(whole / name), load_file(run.path / name)
        assert all(expected[key].equal(actual[key]) for key in expected)


def test_ctrl_c_stops_training_and_keeps_it(tiles, tiny, tmp_path, spawn, wait_for):
    run = Run.create(tmp_path / "run", plan_run(tiles, "quick", tiny | {"steps": 10**6}))
    child = spawn(*train_command(run)[1:])
    wait_for(lambda: run.status().step)
    child.send_signal(signal.SIGINT)
    assert (child.wait(), run.status().state) == (0, "stopped")
    assert run.weights.exists()


def test_ctrl_c_closes_a_busy_window_cleanly(tiles, home, spawn, wait_for):
    child = spawn("-m", "helagui", tiles.source.root)
    wait_for(lambda: any(home.glob("cache/files/*.sqlite")))
    child.send_signal(signal.SIGINT)
    told = child.communicate(timeout=120)[1]
    assert child.returncode == 0
    assert "QThread" not in told
    assert "Traceback" not in told
