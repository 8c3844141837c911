"""A network with its optimisers: everything that a step changes and a checkpoint keeps."""

import copy
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.model.backbones import BACKBONES
from helagui.core.model.baselines.base import Baseline
from helagui.core.model.devices import has_fast_bfloat16, training_layout
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.model.losses import LOSSES
from helagui.core.runs.settings import Settings
from helagui.core.training.augmentation import augment, mix
from helagui.core.training.compiling import compile_blocks
from helagui.core.training.objective import HelaObjective, Objective, Phase, make_objective
from helagui.core.training.optimisers import is_recordable, make_optimisers, set_rates
from helagui.core.training.recording import Recording

WHOLE_EVERY = 8
"""While pretraining, one step in this many still takes every loss."""


class Learner:
    def __init__(
        self,
        model: HelaVfa | Baseline,
        settings: Settings,
        classes: int,
        device: torch.device,
        rank: int = 0,
    ) -> None:
        self.settings, self.classes, self.device, self.rank = settings, classes, device, rank
        auto = settings.precision == "auto"
        mixed = has_fast_bfloat16(device) if auto else settings.precision == "bfloat16"
        self.layout = training_layout(device)
        self.objective = make_objective(model, settings, classes, mixed)
        self.objective.to(device, memory_format=self.layout)  # type: ignore[call-overload]
        self._attention = [part for part in model.modules() if isinstance(part, Attention)]
        self.average = None
        if settings.averaging:
            self.average = copy.deepcopy(self.objective).eval().requires_grad_(False)
            self._averaged = _floats(self.average), _floats(self.objective)
        self.forward: nn.Module = self.objective
        if torch.distributed.is_initialized():
            self.forward = nn.parallel.DistributedDataParallel(
                self.objective, find_unused_parameters=True
            )
        self._recordings: dict[Phase, Recording] | None = None
        if device.type == "cuda" and self.forward is self.objective and _is_recorded(settings):
            self._recordings = {}
            self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        recorded = self._recordings is not None
        self.optimisers = make_optimisers(self.objective, settings, mixed, recorded)
        long = settings.minutes >= 3 if settings.minutes else settings.steps >= 3000
        worth_it = device.type == "cuda" and long
        wanted = settings.compile == "on" or (settings.compile == "auto" and worth_it)
        # A compiled block has no second derivative.
        is_possible = not (isinstance(model, Baseline) and model.adapts_backbone)
        self._to_compile = {True, False} if wanted and is_possible else set()
        """With attention resting and not."""

    @property
    def result(self) -> Objective:
        """The weights that are validated and kept."""
        return self.average or self.objective

    def step(self, number: int, inputs: Tensor, labels: Tensor) -> Tensor | None:
        """Learn from one episode, and return the values of `objective.names`, still on the device.

        Every random draw follows from the seed and `number`, so a resumed run repeats it.
        """
        settings = self.settings
        pretraining = number < settings.pretraining * settings.steps
        phase = Phase(pretraining, whole=not pretraining or number % WHOLE_EVERY == 0)
        for attention in self._attention:
            attention.resting = pretraining
        if pretraining in self._to_compile:
            self._to_compile.remove(pretraining)
            compile_blocks(self.objective, self._laid_out(inputs))
        _seed(self.device, settings.seed, number, self.rank)
        set_rates(self.optimisers, settings, number)
        if self._recordings is None:
            values = self._learn(phase, inputs, labels)
        else:
            if phase not in self._recordings:
                self._recordings[phase] = Recording(self._stream, self._pool)
            values = self._recordings[phase](partial(self._learn, phase), inputs, labels)
        if self.average:
            rate = 1 / min(number + 1, max(1, settings.averaging * settings.steps))
            with torch.no_grad():
                torch._foreach_lerp_(*self._averaged, rate)
        return values

    def _learn(self, phase: Phase, inputs: Tensor, labels: Tensor) -> Tensor | None:
        """All on the device, and the same for every step of a phase, so that it can be recorded."""
        settings = self.settings
        targets = (labels[:, None] == torch.arange(self.classes, device=self.device)).float()
        turns = torch.randint_like(labels, 4 if "rotation" in self.objective.names else 1)
        if inputs.ndim == 4:
            inputs = augment(inputs, turns, settings)
            if settings.mixup:
                inputs, targets = mix(inputs, targets, settings.mixup)
        inputs, teacher_logits = self._laid_out(inputs), None
        if isinstance(self.average, HelaObjective) and "distillation" in self.objective.names:
            teacher_logits = self.average.heads.whole_class(self.average.embed(inputs))
        loss, values = self.forward(inputs, targets, turns, teacher_logits, phase)
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return values

    def _laid_out(self, inputs: Tensor) -> Tensor:
        return inputs.contiguous(memory_format=self.layout) if inputs.ndim == 4 else inputs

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
                    value = value.to(memory_format=self.layout)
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


def _is_recorded(settings: Settings) -> bool:
    """Only on request, as torch cannot go on after a recording has failed.

    A plug-in's Python may do something new at each step, which a replay would miss.
    """
    losses_are_built_in = all(map(LOSSES.is_built_in, settings.losses))
    is_built_in = losses_are_built_in and BACKBONES.is_built_in(settings.backbone)
    return settings.compile == "on" and is_built_in and is_recordable(settings)


def _seed(device: torch.device, *keys: int) -> None:
    seed = int(np.random.SeedSequence(keys).generate_state(1)[0])
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.get_device_module(device).manual_seed(seed)


def _floats(module: nn.Module) -> list[Tensor]:
    return [t for t in (*module.parameters(), *module.buffers()) if t.is_floating_point()]
