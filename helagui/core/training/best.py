"""A run's best weights: those of the epoch that validated highest, however often it was stopped."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch
from torch import nn

from helagui.core.base.tensor_files import Arrays
from helagui.core.runs.folder import Run


@dataclass(frozen=True)
class Best:
    step: int
    score: float
    weights: Arrays
    """Empty where they were not kept, and must be trained again."""


def weights_of(model: nn.Module) -> Arrays:
    return {name: np.array(value.cpu().numpy()) for name, value in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Arrays) -> None:
    model.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})


def best_from_log(run: Run, is_candidate: Callable[[int], bool]) -> tuple[int, float, bool] | None:
    """For a format 1 checkpoint: the best epoch's step and score, and whether its weights remain.

    Then, the validation at a stop could replace the best weights, and only the log says if it did.
    """
    scores = []
    for line in run.events.read_text().splitlines() if run.events.exists() else []:
        with suppress(ValueError):
            event = json.loads(line)
            if values := [value for name, value in event.items() if name.startswith("val_")]:
                scores.append((event["step"], fmean(values)))
    scores = [(step, score) for step, score in scores if step or is_candidate(0)]
    if not (epochs := [(step, score) for step, score in scores if is_candidate(step)]):
        return None
    best, saved = (max(some, key=lambda pair: pair[1]) for some in (epochs, scores))
    return *best, best == saved
