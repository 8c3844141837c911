"""One forward pass of training: from a batch of inputs to every weighted loss term."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from helagui.core.base.errors import UserError
from helagui.core.classify.heads import head_named
from helagui.core.model.baselines.base import Baseline
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.model.losses import LOSSES, Step, TrainingHeads, prototype_logits, whole_class
from helagui.core.runs.settings import Settings


class Phase(NamedTuple):
    """What kind of step it is. Steps of one kind do the same operations."""

    pretraining: bool
    whole: bool
    """Whether a HELA-VFA takes every loss, and not the whole-class loss alone."""


def active_losses(settings: Settings) -> dict[str, float]:
    """The divergence switch governs both the divergence loss and the bound."""
    off = ("divergence", "bound") if settings.divergence == "none" else ()
    weights = {name: w for name, w in settings.losses.items() if w > 0 and name not in off}
    for name in weights:
        LOSSES.require(name)
    if not weights:
        raise UserError("Every loss has a weight of zero, so there is nothing to learn from.")
    if "distillation" in weights and not (settings.averaging and "whole_class" in weights):
        raise UserError("Distillation learns from averaged whole-class scores: set both above 0.")
    if settings.pretraining and "whole_class" not in weights:
        raise UserError(
            "Pretraining needs the whole-class loss: give it a weight, or set pretraining=0."
        )
    return weights


class Objective(nn.Module):
    """Called with a batch, it gives the total loss and, on some steps, the value of each name."""

    model: HelaVfa | Baseline
    names: list[str]

    def __init__(self, settings: Settings, mixed: bool) -> None:
        super().__init__()
        self.settings, self.mixed = settings, mixed

    def autocast(self, device: torch.device) -> AbstractContextManager[object]:
        if self.mixed:
            return torch.autocast(device.type, torch.bfloat16)
        return nullcontext()

    def embed(self, inputs: Tensor) -> Tensor:
        """Only the backbone runs in mixed precision: distances and losses need float32."""
        with self.autocast(inputs.device):
            return self.model.embed(inputs).float()


class HelaObjective(Objective):
    model: HelaVfa

    def __init__(self, model: HelaVfa, settings: Settings, classes: int, mixed: bool) -> None:
        super().__init__(settings, mixed)
        self.model = model
        self.own_head = head_named(settings.head).needs_run
        self.heads = TrainingHeads(model.features, classes)
        self.terms = [(LOSSES[name], weight) for name, weight in active_losses(settings).items()]
        self.names = [*active_losses(settings), "train_accuracy"]

    def forward(
        self,
        inputs: Tensor,
        targets: Tensor,
        turns: Tensor,
        teacher_logits: Tensor | None,
        phase: Phase,
    ) -> tuple[Tensor, Tensor | None]:
        """Eq. 14."""
        settings = self.settings
        step = Step(
            self.model,
            self.heads,
            settings.divergence,
            settings.ways,
            settings.shots,
            inputs,
            self.embed(inputs),
            targets,
            turns,
            teacher_logits,
        )
        if not phase.whole:
            return settings.losses["whole_class"] * whole_class(step), None
        values = [loss(step) for loss, _ in self.terms]
        weighted = [weight * value for (_, weight), value in zip(self.terms, values, strict=True)]
        with torch.no_grad():
            if self.own_head:
                likelihood = self.model.aggregation.likelihood(step.support_classes)
                logits = likelihood(step.posterior.mean[step.queries])
            else:
                logits = prototype_logits(step)
            right = logits.argmax(-1) == step.membership[step.queries].argmax(-1)
            report = torch.stack([*values, 100 * right.float().mean()])
        return torch.stack(weighted).sum(), report


class BaselineObjective(Objective):
    model: Baseline

    def __init__(self, model: Baseline, settings: Settings, classes: int, mixed: bool) -> None:
        super().__init__(settings, mixed)
        self.model, self.names = model, ["loss", "train_accuracy"]
        self.whole_class = model.whole_class_layer(classes) if settings.pretraining else None

    def forward(
        self, inputs: Tensor, targets: Tensor, _turns: Tensor, _teacher: None, phase: Phase
    ) -> tuple[Tensor, Tensor]:
        """The whole-class loss while pretraining, and the baseline's own on the episode after."""
        features, ways = self.embed(inputs), self.settings.ways
        if phase.pretraining and self.whole_class:
            logits = self.whole_class(features)
            loss = cross_entropy(logits, targets)
        else:
            rows, count = self.model.rows(features), ways * self.settings.shots
            membership = torch.eye(ways, device=rows.device).repeat(len(rows) // ways, 1)
            logits = self.model.fit(rows[:count], membership[:count])(rows[count:])
            targets = membership[count:]
            loss = self.model.episode_loss(logits, targets)
        right = logits.argmax(-1) == targets.argmax(-1)
        return loss, torch.stack([loss.detach(), 100 * right.float().mean()])


def make_objective(
    model: HelaVfa | Baseline, settings: Settings, classes: int, mixed: bool
) -> Objective:
    if isinstance(model, Baseline):
        return BaselineObjective(model, settings, classes, mixed)
    return HelaObjective(model, settings, classes, mixed)
