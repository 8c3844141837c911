"""A run's optimisers and their learning rates."""

import math

import torch

from helagui.core.runs.settings import Settings
from helagui.core.training.muon import Muon
from helagui.core.training.objective import Objective

WARM_UP = 0.03


def make_optimisers(
    objective: Objective, settings: Settings, mixed: bool, device: torch.device
) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    parameters = list(objective.parameters())
    optimisers: list[torch.optim.Optimizer]
    if settings.optimiser == "adam":
        optimisers = [torch.optim.Adam(parameters, rate, weight_decay=decay, fused=True)]
    elif settings.optimiser == "sgd":
        fused = not settings.pretraining  # It fails on weights whose first gradient comes late.
        optimisers = [
            torch.optim.SGD(parameters, rate, 0.9, weight_decay=decay, nesterov=True, fused=fused)
        ]
    else:
        backbone = objective.model.backbone.parameters()
        filters = {id(p): p for p in backbone if p.ndim == 4 and min(p.shape[:2]) > 3}
        rest = [parameter for parameter in parameters if id(parameter) not in filters]
        optimisers = [
            torch.optim.AdamW(rest, rate / 5, (0.9, 0.99), weight_decay=decay, fused=True)
        ]
        if filters:
            dtype = torch.bfloat16 if mixed else torch.float32
            optimisers.append(Muon(filters.values(), rate, decay, dtype))
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["peak"] = group["lr"]
    return optimisers


def rate_factor(settings: Settings, step: int) -> float:
    if settings.schedule == "constant":
        return 1.0
    done = min(step / max(settings.steps, 1), 1)
    fall = 1 - done if settings.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2
    return fall * min(1, (step + 1) / (WARM_UP * settings.steps + 1))
