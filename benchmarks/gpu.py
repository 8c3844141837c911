"""Every GPU check, in steps of under nine minutes. Run it again until it says that it is done.

    python benchmarks/gpu.py --cifar CIFAR_FOLDER --out OUT
    python benchmarks/gpu.py --tiny --out OUT      # the same steps in seconds, on any device

OUT keeps the figures and the runs between steps. It needs neither Qt nor a network.
Run tests/core/training/test_on_devices.py there too: it checks CUDA graphs against ordinary steps.
"""

import argparse
import copy
import json
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from torchvision import transforms

from helagui.core import Protocol, improve, load_image, open_dataset
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Sampler
from helagui.core.evaluation.results import read_results
from helagui.core.model.devices import describe_device, pick_device, synchronise
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run, training_protocol
from helagui.core.training import loop
from helagui.core.training.objective import HelaObjective, Phase
from helagui.core.training.preparation import Setup
from helagui.core.training.timing import time_steps

STEP_SECONDS = 7.5 * 60
TINY = {"width": 4, "steps": 6, "epochs": 2, "ways": 4, "validation_episodes": 5}
Figures = dict[str, float] | None
"""None while there is more to do."""


def network_only(dataset: Dataset, changes: dict) -> Setup:
    """`best` without the extras that a plain loop would not have."""
    plain = {"losses.distillation": 0, "losses.rotation": 0, "averaging": 0}
    return Setup(plan_run(dataset, "best", changes | plain).settings, dataset, pick_device())


def agreement(dataset: Dataset, changes: dict) -> Figures:
    """One forward and backward pass from the same weights: the device against the CPU's float32."""
    setup = network_only(dataset, changes)
    model, images = setup.network().model, setup.feed(0)[0].cpu()
    direction = torch.randn(model.features)

    def probe(device: torch.device, mixed: bool) -> list[torch.Tensor]:
        objective = HelaObjective(copy.deepcopy(model), setup.settings, 2, mixed).to(device)
        features = objective.embed(images.to(device))
        (features @ direction.to(device)).square().mean().backward()
        gradient = [p.grad.flatten() for p in objective.model.backbone.parameters()]
        return [features.detach().flatten().cpu(), torch.cat(gradient).cpu()]

    expected, figures = probe(torch.device("cpu"), False), {}
    for name, mixed, least in (("float32", False, 0.99), ("bfloat16", True, 0.8)):
        for part, a, b in zip(
            ("features", "gradient"), expected, probe(setup.device, mixed), strict=True
        ):
            figures[f"{name} {part} cosine"] = cosine = float(
                torch.cosine_similarity(a.double(), b.double(), 0)
            )
            if not cosine > least:
                raise SystemExit(f"The device disagrees with the CPU: {figures}")
    return figures


class PillowImages(torch.utils.data.Dataset):
    def __init__(self, dataset: Dataset, size: int) -> None:
        self.pixels = [np.asarray(load_image(item.ref)) for item in dataset.items]
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(size, padding=4),
                transforms.ColorJitter(0.4, 0.4, 0.4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
            ]
        )

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, position: int) -> torch.Tensor:
        return self.transform(Image.fromarray(self.pixels[position]))


def speed(dataset: Dataset, changes: dict) -> Figures:
    """Images a second, against a DataLoader with Pillow transforms, in float32."""
    setup, tiny = network_only(dataset, changes), bool(changes)
    settings, device, classes = setup.settings, setup.device, len(dataset.classes("train"))
    count = settings.ways * (settings.shots + settings.queries)
    ours = {}
    for mode in ("off",) if tiny else ("off", "auto", "on"):
        learner = setup.learner(setup.network(), settings.but(steps=10**6, compile=mode))
        step = time_steps(learner, setup.feed, 0.2 if tiny else 5)
        ours[f"images/s, compile={mode}"] = count / step

    episodes = Sampler(dataset, training_protocol(settings)).draw(8 if tiny else 320, 0)
    batches = episodes.images.swapaxes(1, 2).reshape(len(episodes), -1).tolist()
    images = PillowImages(dataset, settings.image_size)
    loader = torch.utils.data.DataLoader(
        images, batch_sampler=batches, num_workers=0 if tiny else 4
    )
    objective = HelaObjective(setup.network().model, settings, classes, mixed=False).to(device)
    optimiser = torch.optim.SGD(objective.parameters(), 0.01, momentum=0.9)
    labels = torch.arange(count, device=device) % settings.ways
    targets, times = torch.eye(classes, device=device)[labels], []
    for batch in loader:
        loss = objective(batch.to(device), targets, labels * 0, None, Phase(False, True))[0]
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()
        synchronise(device)
        times.append(time.perf_counter())
    plain = count / float(np.mean(np.diff(times[len(times) // 4 :])))
    return ours | {"plain images/s": plain}


def best(dataset: Dataset, changes: dict, folder: Path) -> Figures:
    if not folder.exists():
        tests = [Protocol(shots=shots, episodes=10 if changes else 2000) for shots in (1, 5)]
        Run.create(folder, plan_run(dataset, "best", changes).but(evaluations=tests))
    run = Run.open(folder)
    timer = threading.Timer(STEP_SECONDS, run.ask, ["stop"])
    timer.start()
    try:
        loop.train(run, dataset)
    finally:
        timer.cancel()
    if run.status().state != "finished":
        return None
    scores = {
        f"{r.summary.protocol.shots}-shot": r.summary.accuracy for r in read_results(folder)[0]
    }
    return scores | {"steps": run.status().steps}


def improving(dataset: Dataset, changes: dict, folder: Path) -> Figures:
    """Seconds for a whole run on 40 examples and 280 queries. Untrained weights take as long."""
    models = {
        "dinov2-small-layers": "vit_small_patch14_dinov2",
        "siglip": "vit_base_patch16_siglip_224",
    }
    if changes:
        models = {"timm:test_vit.r160_in1k": "test_vit", "timm:test_vit2.r160_in1k": "test_vit2"}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        names = []
        for name, model in models.items():
            save_file(
                timm.create_model(model).state_dict(), file := f"{scratch}/{model}.safetensors"
            )
            names.append(f"{name}@{file}")
        classes = dict(list(dataset.refs.items())[:8])
        examples = {label: refs[:5] for label, refs in classes.items()}
        pile = [ref for refs in classes.values() for ref in refs[5 : 8 if changes else 40]]
        recipe = {"encoder": names[0], "second": names[1], "steps": 6 if changes else None}
        began = time.monotonic()
        run = Run(improve(examples, pile, f"{scratch}/run", **recipe))
        return {"seconds": time.monotonic() - began, "steps": run.status().steps}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--cifar", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tiny", action="store_true")
    arguments = parser.parse_args()
    changes, out = TINY if arguments.tiny else {}, arguments.out
    checks: dict[str, tuple[str, Callable[[Dataset, dict], Figures]]] = {
        "agreement": ("cifar-fs", agreement),
        "speed": ("cifar-fs", speed),
        "Improve": ("cifar-fs", partial(improving, folder=out)),
        "best on CIFAR-FS": ("cifar-fs", partial(best, folder=out / "cifar-fs")),
        "best on FC100": ("fc100", partial(best, folder=out / "fc100")),
    }
    out.mkdir(parents=True, exist_ok=True)
    stored = out / "figures.json"
    figures = json.loads(stored.read_text()) if stored.exists() else {}
    for name, (data, check) in checks.items():
        if name not in figures:
            dataset = (
                open_dataset("shapes") if arguments.tiny else open_dataset(data, arguments.cifar)
            )
            if found := check(dataset, changes):
                figures |= {name: found, "device": describe_device(pick_device())}
                stored.write_text(json.dumps(figures, indent=1))
            if not arguments.tiny:
                break
    if arguments.tiny:
        print("A rehearsal on the built-in shapes. These figures mean nothing.")
    print(json.dumps(figures, indent=1))
    print("Done." if figures.keys() >= checks.keys() else "Run it again for the next step.")


if __name__ == "__main__":
    main()
