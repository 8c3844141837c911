"""Each feature from start to end, as a command and through the library. speed.py prints it too.

python benchmarks/command_speed.py FOLDER     (FOLDER holds flowers and cifar-100-python)
"""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from masks_speed import seconds
from suite import print_table

from helagui import core
from helagui.core.images import identity

Feature = tuple[str, Callable[[], object]]
"""A command's arguments, and the same work in Python."""


def lay_out(folder: Path) -> None:
    """In the working folder: examples and photos of 2 and of 20 flowers, and CIFAR-100."""
    Path("cifar").symlink_to(folder / "cifar-100-python")
    classes = sorted((folder / "flowers").iterdir())
    for count, each in ((2, 10), (20, 25)):
        for source in classes[:count]:
            for number, file in enumerate(sorted(source.iterdir())[:each]):
                target = Path(f"{'examples' if number < 5 else 'photos'}{count}", source.name)
                target.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)


def features() -> dict[str, Feature]:
    def cifar() -> object:
        return core.open_dataset("cifar-fs", "cifar")

    def predict(count: int) -> Feature:
        return (
            f"predict examples{count} photos{count}",
            lambda: core.fit_classifier(f"examples{count}").predict(f"photos{count}"),
        )

    def export(suffix: str) -> Feature:
        return (
            f"export examples2 --out out/a.{suffix}",
            lambda: core.export_classifier(core.fit_classifier("examples2"), f"out/a.{suffix}"),
        )

    def evaluate(episodes: int, mask: str) -> Feature:
        protocol = core.Protocol(episodes=episodes)
        return (
            f"evaluate cifar-fs --root cifar --encoder pixels --episodes {episodes} --mask {mask}",
            lambda: core.evaluate(cifar(), core.load_encoder("pixels"), protocol, mask=mask),
        )

    return {
        "Check 400 photos": ("data photos20", lambda: core.open_dataset("photos20")),
        "Check CIFAR-FS, 60,000 images": ("data cifar-fs --root cifar", cifar),
        "Classify 10 photos from 10": predict(2),
        "Classify 400 photos from 100": predict(20),
        "Export safetensors": export("safetensors"),
        "Export ONNX": export("onnx"),
        "Evaluate 600 episodes": evaluate(600, "none"),
        "Evaluate 10,000 episodes, with a mask": evaluate(10_000, "top:0.5"),
        "Train 100 steps on digits": (
            "train digits --out out/run --set steps=100",
            lambda: core.train(core.open_dataset("digits"), "out/run", steps=100),
        ),
        "Train 100 steps on CIFAR-FS": (
            "train cifar-fs --root cifar --out out/run --set steps=100",
            lambda: core.train(cifar(), "out/run", steps=100),
        ),
    }


def first_and_again(work: Callable[[], object]) -> str:
    """With an empty cache, and then with what that left in it."""
    os.environ["HELAGUI_HOME"] = str(Path("homes", uuid.uuid4().hex).absolute())
    for remembered in identity._recent.values():
        remembered.clear()
    times = []
    for _ in range(2):
        shutil.rmtree("out", ignore_errors=True)
        times.append(seconds(work, 1))
    return " / ".join(f"{time:.2f}" for time in times)


def main(folder: str) -> None:
    data, start, rows = Path(folder).absolute(), Path.cwd(), {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        lay_out(data)
        first_and_again(features()["Classify 10 photos from 10"][1])  # Imports torch and timm.
        for name, (arguments, call) in features().items():
            command = [sys.executable, "-m", "helagui", *arguments.split()]
            rows[name] = [
                first_and_again(
                    lambda c=command: subprocess.run(c, check=True, capture_output=True)
                ),
                first_and_again(call),
            ]
        os.chdir(start)
    print_table("Seconds, first / again", ["Command", "Library"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
