"""How long a step would take, timed on random images before any data is packed.

A child process times it. The caller would otherwise keep the GPU memory that the run then needs.
"""

import gc
import sys
from functools import lru_cache

import torch

from helagui.core.base.children import run_module
from helagui.core.base.crashes import describe_failure
from helagui.core.model.devices import pick_device
from helagui.core.runs.settings import Settings
from helagui.core.training.learner import Learner
from helagui.core.training.preparation import blueprint_of, new_network
from helagui.core.training.timing import time_steps


def seconds_a_step(settings: Settings, classes: int) -> float:
    device = str(pick_device(settings.device))
    timed = settings.but(steps=10**6, minutes=0, seed=0, compile="off", device=device)
    return _timed_apart(timed.model_dump_json(), classes)


@lru_cache
def _timed_apart(settings: str, classes: int) -> float:
    return float(run_module("Timing the device", __name__, settings, str(classes)).split()[-1])


def _timed(settings: Settings, classes: int) -> float:
    device = pick_device(settings.device)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    torch.set_num_threads(settings.threads or torch.get_num_threads())
    torch.backends.cudnn.benchmark = True
    count = settings.ways * (settings.shots + settings.queries)
    learner = Learner(new_network(blueprint_of(settings)).model, settings, classes, device)
    images = torch.rand(count, 3, settings.image_size, settings.image_size, device=device)
    labels = torch.zeros(count, dtype=torch.long, device=device)
    return time_steps(learner, lambda _: (images, labels), 0.4)


if __name__ == "__main__":
    gc.disable()  # Searching torch's objects for garbage, now and at exit, would take seconds.
    try:
        print(_timed(Settings.model_validate_json(sys.argv[1]), int(sys.argv[2])))
    except Exception as error:
        sys.exit(describe_failure(error))
    gc.freeze()
