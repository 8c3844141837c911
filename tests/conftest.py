import json
import os
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("HELAGUI_PLUGINS", None)
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="kill processes as often as CI does")


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    os.environ["HELAGUI_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache, and no projects or preferences."""
    monkeypatch.setenv("HELAGUI_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("helagui.core.images.identity.KEPT_IN_MEMORY", 0)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def real_data():
    if "HELAGUI_TEST_DATA" not in os.environ:
        pytest.skip("HELAGUI_TEST_DATA names no folder of real images")
    return Path(os.environ["HELAGUI_TEST_DATA"])


@pytest.fixture(scope="session")
def write_classes():
    """Class folders of noisy tiles. Each class has a pattern of its own, fixed by its name."""
    import zlib

    import numpy as np
    from PIL import Image

    def write(root, names, count=6, seed=0, noise=25):
        rng = np.random.default_rng(seed)
        for name in names:
            pattern = np.random.default_rng(zlib.crc32(name.encode())).uniform(40, 215, (4, 4, 3))
            (root / name).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                pixels = (pattern + rng.normal(0, noise, pattern.shape)).clip(0, 255)
                tile = Image.fromarray(pixels.astype(np.uint8).repeat(4, 0).repeat(4, 1))
                tile.save(root / name / f"{number:02}.png")
        return root

    return write


@pytest.fixture(scope="session")
def tiles(tmp_path_factory, write_classes, shared_home):
    """16 classes of 22 images: 6 to train, 5 to validate and 5 to test."""
    from helagui.core import open_dataset

    names = [f"tile {letter * 3}" for letter in "abcdefghijklmnop"]
    return open_dataset(
        write_classes(tmp_path_factory.mktemp("data") / "tiles", names, 22, noise=70)
    )


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run of a second or so."""
    return {"width": 4, "steps": 12, "epochs": 3, "validation_episodes": 10, "queries": 2}


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiles, tiny):
    from helagui.core import train

    return train(tiles, tmp_path_factory.mktemp("runs") / "run", **tiny)


@pytest.fixture(scope="session")
def vit_weights(tmp_path_factory):
    """An untrained DINOv2-S, so that no test needs a network."""
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    model = timm.create_model("vit_small_patch14_dinov2", img_size=224, init_values=0.3)
    path = tmp_path_factory.mktemp("weights") / "vit.safetensors"
    save_file(model.state_dict(), path)
    return path


@pytest.fixture
def rigid_head(monkeypatch):
    """The name of a head that can be neither masked nor exported."""
    from dataclasses import replace

    from helagui.core import HEADS

    traits = {"title": "Rigid", "takes_masks": False, "scorer": None, "for_research": True}
    monkeypatch.setitem(HEADS._entries, "rigid", replace(HEADS["cosine"], **traits))
    return "rigid"


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its JSON, its text or its error."""
    from helagui.cli import main

    def run(*arguments, fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, run.stderr = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, run.stderr)
        if isinstance(ended.value.code, str):
            return ended.value.code
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def spawn():
    """Starts real processes, none of which outlives the test."""
    children = []

    def start(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        children.append(subprocess.Popen(command, **pipes | options))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()


@pytest.fixture(scope="session")
def wait_for():
    import time

    def wait(condition, seconds=120):
        end = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < end, "timed out"
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture
def serve():
    """Starts a server on loopback for a handler class, and returns its address."""
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def small_vits(tmp_path_factory):
    """The names of two untrained transformers, small enough to tune in a second."""
    import timm
    import torch
    from safetensors.torch import save_file

    names = []
    for seed in (0, 1):
        torch.manual_seed(seed)
        path = tmp_path_factory.mktemp("weights") / f"small{seed}.safetensors"
        save_file(timm.create_model("test_vit").state_dict(), path)
        names.append(f"timm:test_vit.r160_in1k@{path}")
    return names
