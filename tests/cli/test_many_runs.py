import json
import os
import signal
import subprocess

import pytest
from safetensors.torch import load_file

from helagui.core.runs.folder import Run, runs_below

SWEEP = """
data = "digits"
[settings]
steps = 120
epochs = 4
width = 4
threads = 1
validation_episodes = 10
[grid]
attention = [true, false]
divergence = ["hellinger", "kl"]
[evaluate]
episodes = 20
[cluster]
gpus = 0
"""


def trainer_of(run):
    found = subprocess.run(["pgrep", "-f", f"helagui train --out {run.path} "], capture_output=True)
    return int(found.stdout)


def test_a_sweep_gives_one_table_here_and_through_submitit_after_a_kill(tmp_path, spawn, wait_for):
    (tmp_path / "s.toml").write_text(SWEEP)
    tables = []
    for place in ("here", "local"):
        command = [
            "-m",
            "helagui",
            "sweep",
            tmp_path / "s.toml",
            "--out",
            tmp_path / place,
            "--on",
            place,
            "--json",
        ]
        sweep = spawn(*command)
        victim = wait_for(
            lambda place=place: [r for r in runs_below(tmp_path / place) if r.checkpoint.exists()]
        )[0]
        os.kill(trainer_of(victim), signal.SIGKILL)
        out, told = sweep.communicate()
        assert "4 runs" in told
        assert (sweep.returncode, list(json.loads(out)["unfinished"])) == (1, [victim.name])

        out, told = spawn(*command).communicate()
        assert "1 to train" in told
        tables.append(json.loads(out)["rows"])
    assert tables[0] == tables[1]
    assert len(tables[0]) == 4


def test_a_pre_empted_job_saves_and_is_queued_again(tmp_path, spawn, wait_for):
    (tmp_path / "s.toml").write_text(
        SWEEP.replace("[true, false]", "true").replace('"hellinger", ', "").replace("120", "400")
    )
    sweep = spawn("-m", "helagui", "sweep", tmp_path / "s.toml", "--out", tmp_path, "--on", "local")
    (run,) = wait_for(lambda: [run for run in runs_below(tmp_path) if run.checkpoint.exists()])
    job = subprocess.run(["ps", "-o", "ppid=", "-p", str(trainer_of(run))], capture_output=True)
    for process in (trainer_of(run), int(job.stdout)):  # As Slurm does.
        os.kill(process, signal.SIGUSR2)
    sweep.communicate()
    assert (sweep.returncode, run.status().step) == (0, 400)
    assert run.events.read_text().count("resumed") == 2


RANK = """
import os, sys
from safetensors.torch import save_file
from helagui.cli import main
from helagui.core.training import learner

step = learner.Learner.step

def spying(self, number, inputs, labels):
    values = step(self, number, inputs, labels)
    tensors = {name: p.detach().contiguous() for name, p in self.objective.named_parameters()}
    save_file(tensors | {"inputs": inputs.contiguous()}, f"{sys.argv[1]}/rank{os.environ['RANK']}")
    return values

learner.Learner.step = spying
main(["train", "digits", "--out", f"{sys.argv[1]}/run", "--minutes=0.02", "--set=width=4"])
"""


@pytest.mark.skipif(os.name != "posix", reason="uses gloo on the loopback interface")
def test_two_ranks_draw_different_episodes_and_end_with_equal_weights(tmp_path, spawn):
    (tmp_path / "rank.py").write_text(RANK)
    options = [
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    child = spawn(
        "-m",
        "torch.distributed.run",
        *options,
        tmp_path / "rank.py",
        tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    told = child.communicate(timeout=240)[1]
    assert child.returncode == 0, told
    first, second = load_file(tmp_path / "rank0"), load_file(tmp_path / "rank1")
    assert not first.pop("inputs").equal(second.pop("inputs"))
    assert all(first[name].equal(second[name]) for name in first)
    assert Run(tmp_path / "run").status().state == "finished"
    assert Run(tmp_path / "run").events.read_text().count("resumed") == 1
