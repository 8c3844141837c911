"""How long a training step takes on this device."""

import time
from collections.abc import Callable
from statistics import median

from torch import Tensor

from helagui.core.base.progress import report
from helagui.core.model.devices import synchronise
from helagui.core.training.distributed import agreed
from helagui.core.training.learner import WHOLE_EVERY, Learner
from helagui.core.training.recording import REHEARSALS


def time_steps(
    learner: Learner, feed: Callable[[int], tuple[Tensor, Tensor]], seconds: float
) -> float:
    """The mean time of a step over a run, from some steps of pretraining and some after it."""
    settings = learner.settings
    # A GPU runs behind the host, so it is waited for only after several steps.
    last = range(settings.steps - (1 if learner.device.type == "cpu" else 10), settings.steps)
    least = 3 if learner.device.type == "cpu" else 2 * (REHEARSALS + 1)
    total = 0.0
    for numbers, share in (
        (range(WHOLE_EVERY), settings.pretraining),
        (last, 1 - settings.pretraining),
    ):
        times: list[float] = []  # The first compiles, and the allocator takes a few more to settle.
        while share and agreed(len(times) < least or sum(times[1:]) < share * seconds):
            report("Timing the device")
            start = time.perf_counter()
            for number in numbers:
                learner.step(number, *feed(len(times)))
            synchronise(learner.device)
            times.append(time.perf_counter() - start)
        total += share and share * median(times[len(times) // 2 :]) / len(numbers)
    return total
