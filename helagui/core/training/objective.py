"""One forward pass of training: from a batch of inputs to every weighted loss term."""

import torch
from torch import Tensor, nn

from helagui.core.base.errors import UserError
from helagui.core.classify.heads import head_named
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.model.losses import LOSSES, Step, TrainingHeads, prototype_logits, whole_class
from helagui.core.runs.settings import Settings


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
    def __init__(self, model: HelaVfa, settings: Settings, classes: int, mixed: bool) -> None:
        super().__init__()
        self.model, self.settings, self.mixed = model, settings, mixed
        self.own_head = head_named(settings.head).needs_run
        self.heads = TrainingHeads(model.features, classes)
        self.terms = [(LOSSES[name], weight) for name, weight in active_losses(settings).items()]
        self.names = [*active_losses(settings), "train_accuracy"]

    def embed(self, inputs: Tensor) -> Tensor:
        """Only the backbone runs in mixed precision: distances and losses need float32."""
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=self.mixed):
            return self.model.embed(inputs).float()

    def forward(
        self,
        inputs: Tensor,
        targets: Tensor,
        turns: Tensor,
        teacher_logits: Tensor | None,
        whole: bool,
    ) -> tuple[Tensor, Tensor | None]:
        """The total loss (eq. 14), and the value of each of `names`.

        Unless `whole`, it is a pretraining step: the whole-class loss, and nothing to report.
        """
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
        if not whole:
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
