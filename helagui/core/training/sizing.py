"""Choosing a network and a recipe that suit the device and the time."""

import torch

from helagui.core.model.devices import has_fast_bfloat16
from helagui.core.runs.naming import flat_settings
from helagui.core.runs.presets import SIZES
from helagui.core.runs.settings import Settings

CORES_A_MULTIPROCESSOR, CORES_OF_MPS = 4, 10
"""Roughly, in CPU cores with bfloat16. The sizes are far enough apart for that to do."""


def sized(settings: Settings, device: torch.device) -> Settings:
    """With the unsized settings chosen. No clock is read, so a sweep's seeds all choose alike."""
    if not settings.unsized:
        return settings
    budget = settings.minutes * _cores(settings, device) * (32 / settings.image_size) ** 2
    size = SIZES[max(least for least in SIZES if least <= budget)]
    values = flat_settings(size)
    # The episode has been fitted to the data, so it can only shrink.
    ways, shots = min(size.ways, settings.ways), min(size.shots, settings.shots)
    queries = min(size.ways * (size.shots + size.queries) // ways - shots, settings.queries)
    values |= {"ways": ways, "shots": shots, "queries": queries}
    return settings.changed({key: values.get(key, 0) for key in settings.unsized})


def _cores(settings: Settings, device: torch.device) -> float:
    if device.type == "mps":
        return CORES_OF_MPS
    cores = settings.threads or torch.get_num_threads()
    if device.type == "cuda":
        multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
        cores = CORES_A_MULTIPROCESSOR * multiprocessors
    return cores if has_fast_bfloat16(device) else cores / 2
