"""A network with its optimisers: everything that a step changes and a checkpoint keeps."""

import copy
import logging

import numpy as np
import torch
from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.model.devices import has_fast_bfloat16
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.runs.settings import Settings
from helagui.core.training.augmentation import augment, mix
from helagui.core.training.objective import Objective
from helagui.core.training.optimisers import make_optimisers, rate_factor

WHOLE_EVERY = 8
"""While pretraining, one step in this many still takes every loss."""


class Learner:
    def __init__(
        self, model: HelaVfa, settings: Settings, classes: int, device: torch.device, rank: int = 0
    ) -> None:
        self.settings, self.classes, self.device, self.rank = settings, classes, device, rank
        auto = settings.precision == "auto"
        mixed = has_fast_bfloat16(device) if auto else settings.precision == "bfloat16"
        self.objective = Objective(model, settings, classes, mixed)
        self.objective.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._attention = [part for part in model.modules() if isinstance(part, Attention)]
        self.average = None
        if settings.averaging:
            self.average = copy.deepcopy(self.objective).eval().requires_grad_(False)
        self.optimisers = make_optimisers(self.objective, settings, mixed, device)
        self.forward: nn.Module = self.objective
        if torch.distributed.is_initialized():
            self.forward = nn.parallel.DistributedDataParallel(
                self.objective, find_unused_parameters=True
            )
        long = settings.minutes >= 3 if settings.minutes else settings.steps >= 3000
        worth_it = device.type == "cuda" and long
        self._compile = settings.compile == "on" or (settings.compile == "auto" and worth_it)

    @property
    def result(self) -> Objective:
        """The weights that are validated and kept."""
        return self.average or self.objective

    def step(self, number: int, inputs: Tensor, labels: Tensor) -> Tensor | None:
        """Learn from one episode, and return the values of `objective.names`, still on the device.

        Every random draw follows from the seed and `number`, so a resumed run repeats it.
        """
        settings = self.settings
        _seed(self.device, settings.seed, number, self.rank)
        pretraining = number < settings.pretraining * settings.steps
        whole = not pretraining or number % WHOLE_EVERY == 0
        for attention in self._attention:
            attention.resting = pretraining
        targets = (labels[:, None] == torch.arange(self.classes, device=self.device)).float()
        turns = torch.randint_like(labels, 4 if "rotation" in self.objective.names else 1)
        if inputs.ndim == 4:
            inputs = augment(inputs, turns, settings)
            if settings.mixup:
                inputs, targets = mix(inputs, targets, settings.mixup)
            inputs = inputs.contiguous(memory_format=torch.channels_last)
        teacher_logits = None
        if self.average and "distillation" in self.objective.names:
            teacher_logits = self.average.heads.whole_class(self.average.embed(inputs))
        if self._compile:
            self._compile = False
            self._try_compiling(inputs, targets, turns, teacher_logits, whole)

        loss, values = self.forward(inputs, targets, turns, teacher_logits, whole)
        loss.backward()
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate_factor(settings, number)
            optimiser.step()
            optimiser.zero_grad()
        if self.average:
            rate = 1 / min(number + 1, max(1, settings.averaging * settings.steps))
            with torch.no_grad():
                torch._foreach_lerp_(_floats(self.average), _floats(self.objective), rate)
        return values

    def _try_compiling(self, *batch: Tensor | bool | None) -> None:
        """Compile on a trial pass whose effects are undone, and stay eager if that fails."""
        before = copy.deepcopy(self.objective.state_dict())
        cuda = self.device.type == "cuda"
        compiled = torch.compile(self.forward, dynamic=False)
        try:
            with torch.random.fork_rng([self.device] if cuda else []):
                compiled(*batch)[0].backward()
            torch._dynamo.config.suppress_errors = True  # For variants compiled later on.
            self.forward = compiled  # type: ignore[assignment]
        except Exception as error:  # No compiler, no Triton, or an operator it cannot lower.
            logging.warning("torch.compile failed, so training goes on without it: %s", error)
        self.objective.zero_grad()
        self.objective.load_state_dict(before)

    def is_finite(self) -> bool:
        return bool(torch.stack([t.sum() for t in _floats(self.result)]).isfinite().all())

    def state(self) -> dict[str, Tensor]:
        state = dict(self._modules().state_dict())
        for number, optimiser in enumerate(self.optimisers):
            for index, values in optimiser.state_dict()["state"].items():
                state |= {f"optimiser.{number}.{index}.{k}": v for k, v in values.items()}
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        saved: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.optimisers]
        weights = {}
        for key, value in state.items():
            if key.startswith("optimiser."):
                _, number, index, name = key.split(".")
                if value.ndim == 4:  # Fused optimisers need the layout of the weights.
                    value = value.to(memory_format=torch.channels_last)
                saved[int(number)].setdefault(int(index), {})[name] = value
            else:
                weights[key] = value
        self._modules().load_state_dict(weights)
        for optimiser, values in zip(self.optimisers, saved, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": values})

    def _modules(self) -> nn.Module:
        return nn.ModuleDict(
            {"live": self.objective} | ({"average": self.average} if self.average else {})
        )


def _seed(device: torch.device, *keys: int) -> None:
    seed = int(np.random.SeedSequence(keys).generate_state(1)[0])
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.get_device_module(device).manual_seed(seed)


def _floats(module: nn.Module) -> list[Tensor]:
    return [t for t in (*module.parameters(), *module.buffers()) if t.is_floating_point()]
