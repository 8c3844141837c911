"""Real processes that run out of disk, permission or memory."""

import sys

import pytest

from helagui.core import load_encoder
from helagui.core.runs.folder import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")

# Everything is imported first, so that only helagui's own work meets the limit.
LIMITED = """
import resource, signal, sys
import torch._dynamo, rich.progress, helagui.cli.inputs, helagui.core.training.loop
import helagui.core.export.result_tables
from helagui.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
exec(sys.argv[1])
main(sys.argv[2:])
"""
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
# Root may write anywhere, so the process empties its capability sets: capset(2), version 3.
# It stays the same user, since another might not be allowed to read the checkout.
UNPRIVILEGED = """
from ctypes import CDLL, c_uint32
assert CDLL(None).capset((c_uint32 * 2)(0x20080522, 0), (c_uint32 * 6)()) == 0
"""


@pytest.fixture
def limited(spawn):
    def run(limit, *arguments):
        child = spawn("-B", "-c", LIMITED, limit, *arguments)
        told = child.communicate()[1]
        assert child.returncode == 1, told
        assert "Traceback" not in told
        return told

    return run


def test_a_full_disk_during_training_keeps_the_run(limited, trained, tmp_path, cli):
    import shutil

    run = Run(shutil.copytree(trained, tmp_path / "run"))
    run.replan(settings=run.plan.settings.but(steps=24))
    before = run.checkpoint.read_bytes(), run.weights.read_bytes()
    assert "disk is full" in limited(FULL_DISK, "train", "--out", run.path, "--resume")
    assert "disk is full" in run.status().message
    assert (run.checkpoint.read_bytes(), run.weights.read_bytes()) == before
    assert cli("train", "--out", run.path, "--resume", "--json")["step"] == 24


def test_a_full_disk_during_an_export_keeps_the_old_file(limited, trained, tmp_path):
    (tmp_path / "m.safetensors").write_text("old")
    told = limited(FULL_DISK, "export", trained, "--out", tmp_path / "m.safetensors", "--overwrite")
    assert "disk is full" in told
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_under_the_cache(limited, tiles, home):
    assert "disk is full" in limited(
        FULL_DISK, "evaluate", tiles.source.root, "--encoder", "pixels"
    )


def test_a_read_only_folder(limited, tmp_path, home):
    (tmp_path / "locked").mkdir(mode=0o555)
    told = limited(UNPRIVILEGED, "results", "--out", tmp_path / "locked/t.csv")
    assert "Permission was denied" in told


def test_running_out_of_memory(limited, tiles, trained, tmp_path):
    size = "int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize() + (600 << 20)"
    limit = f"resource.setrlimit(resource.RLIMIT_AS, ({size},) * 2)"
    settings = ["--set=width=128", "--set=image_size=128", "--set=steps=5"]
    assert "not enough memory" in limited(
        limit, "train", tiles.source.root, "--out", tmp_path / "run", *settings
    )
    assert "not enough memory" in Run(tmp_path / "run").status().message
    assert load_encoder(trained).card.training
