"""A run's optimisers and their learning rates."""

import math
from typing import Any

import torch

from helagui.core.runs.settings import Settings
from helagui.core.training.muon import Muon
from helagui.core.training.objective import Objective

WARM_UP = 0.03


def make_optimisers(
    objective: Objective, settings: Settings, mixed: bool, recorded: bool
) -> list[torch.optim.Optimizer]:
    """A step that is `recorded` reads its learning rates from tensors on the device."""
    rate, decay = settings.learning_rate, settings.weight_decay
    parameters = list(objective.parameters())
    device = parameters[0].device
    fused = device.type != "meta"
    adam: dict[str, Any] = {"weight_decay": decay, "fused": fused, "capturable": recorded}
    optimisers: list[torch.optim.Optimizer]
    if settings.optimiser == "adam":
        optimisers = [torch.optim.Adam(parameters, rate, **adam)]
    elif settings.optimiser == "sgd":
        fused = fused and is_recordable(settings)
        optimisers = [
            torch.optim.SGD(parameters, rate, 0.9, weight_decay=decay, nesterov=True, fused=fused)
        ]
    else:
        backbone = objective.model.backbone.parameters()
        filters = {id(p): p for p in backbone if p.ndim == 4 and min(p.shape[:2]) > 3}
        rest = [parameter for parameter in parameters if id(parameter) not in filters]
        optimisers = [torch.optim.AdamW(rest, rate / 5, (0.9, 0.99), **adam)]
        if filters:
            dtype = torch.bfloat16 if mixed else torch.float32
            optimisers.append(Muon(filters.values(), rate, decay, dtype))
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["peak"] = group["lr"]
            if recorded:
                group["lr"] = torch.tensor(group["lr"], device=device)
    return optimisers


def is_recordable(settings: Settings) -> bool:
    """That takes fused optimisers, and fused SGD fails on weights whose first gradient is late."""
    return not (settings.optimiser == "sgd" and settings.pretraining)


def set_rates(optimisers: list[torch.optim.Optimizer], settings: Settings, step: int) -> None:
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            rate = group["peak"] * rate_factor(settings, step)
            if isinstance(group["lr"], torch.Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = rate


def rate_factor(settings: Settings, step: int) -> float:
    if settings.schedule == "constant":
        return 1.0
    done = min(step / max(settings.steps, 1), 1)
    fall = 1 - done if settings.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2
    return fall * min(1, (step + 1) / (WARM_UP * settings.steps + 1))
