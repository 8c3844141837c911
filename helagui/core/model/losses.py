"""The loss terms. Each takes one training step, and is weighted by name in the settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from helagui.core.base.registry import Registry
from helagui.core.model.gaussians import Gaussian, bhattacharyya, hellinger, kullback_leibler
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.runs.presets import LOSS_NAMES


class TrainingHeads(nn.Module):
    """The layers that only the losses use."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.whole_class = nn.Linear(features, classes)
        self.rotation = nn.Sequential(nn.Linear(features, 128), nn.ReLU(), nn.Linear(128, 4))
        self.divergence_log_temperature = nn.Parameter(torch.tensor(4.0))
        self.prototype_log_temperature = nn.Parameter(torch.tensor(2.0))


@dataclass
class Step:
    """One episode as the network saw it. The first ways * shots images are the support set.

    Support and queries both cycle through the classes: 0, 1, ..., ways - 1, 0, 1, ...
    """

    model: HelaVfa
    heads: TrainingHeads
    divergence: str
    ways: int
    shots: int
    inputs: Tensor
    features: Tensor
    """(N, F), from the backbone."""
    targets: Tensor
    """(N, base classes): each image's class among all the training classes; soft under mixup."""
    turns: Tensor
    """(N,): the quarter turns that each image was given."""
    teacher_logits: Tensor | None = None

    @cached_property
    def posterior(self) -> Gaussian:
        return self.model.posterior(self.features)

    @cached_property
    def z(self) -> Tensor:
        return self.posterior.sample()

    @cached_property
    def membership(self) -> Tensor:
        """(N, ways)"""
        classes = torch.eye(self.ways, device=self.features.device)
        return classes.repeat(len(self.features) // self.ways, 1)

    @property
    def support(self) -> slice:
        return slice(self.ways * self.shots)

    @property
    def queries(self) -> slice:
        return slice(self.ways * self.shots, None)

    def classes(self, part: slice) -> Gaussian:
        return self.model.aggregation.classes(self.posterior[part], self.membership[part])

    @cached_property
    def support_classes(self) -> Gaussian:
        return self.classes(self.support)

    @cached_property
    def query_classes(self) -> Gaussian:
        """Pooled by the queries' labels, so only ever used in a loss."""
        return self.classes(self.queries)

    @cached_property
    def class_logits(self) -> Tensor:
        return self.heads.whole_class(self.features)

    def query_loss(self, logits: Tensor) -> Tensor:
        return functional.cross_entropy(logits, self.membership[self.queries])


def cross_entropy(step: Step) -> Tensor:
    """Eq. 10: a softmax over the classes' likelihoods of each query's z."""
    likelihood = step.model.aggregation.likelihood(step.support_classes)
    return step.query_loss(likelihood(step.z[step.queries]))


def divergence(step: Step) -> Tensor:
    """Eq. 11 and 12: a softmax over minus the distance from a query's Gaussian to each class's."""
    distance = {"hellinger": hellinger, "kl": kullback_leibler}[step.divergence]
    distances = distance(step.posterior[step.queries, None], step.query_classes)
    temperature = step.heads.divergence_log_temperature.exp() / step.z.shape[-1]
    return step.query_loss(-temperature * distances)


def bound(step: Step) -> Tensor:
    """Eq. 7 (or 8, with KL): a class's support and queries should give the same Gaussian."""
    distance = {"hellinger": bhattacharyya, "kl": kullback_leibler}[step.divergence]
    return distance(step.support_classes, step.query_classes).mean() / step.z.shape[-1]


def reconstruction(step: Step) -> Tensor:
    """Eq. 13: the L1 error of the support images, decoded from their z."""
    return functional.l1_loss(step.model.decoder(step.z[step.support]), step.inputs[step.support])


def whole_class(step: Step) -> Tensor:
    """Cross-entropy over all the training classes (Tian et al., 2020)."""
    return functional.cross_entropy(step.class_logits, step.targets)


def rotation(step: Step) -> Tensor:
    """Tell how each image was turned (Gidaris et al., 2019)."""
    return functional.cross_entropy(step.heads.rotation(step.features), step.turns)


def distillation(step: Step, temperature: float = 4.0) -> Tensor:
    """Match the softened whole-class scores of the run's own averaged weights."""
    assert step.teacher_logits is not None
    student, teacher = (
        (logits / temperature).log_softmax(-1)
        for logits in (step.class_logits, step.teacher_logits)
    )
    mismatch = functional.kl_div(student, teacher, reduction="batchmean", log_target=True)
    return temperature**2 * mismatch


def prototype_logits(step: Step) -> Tensor:
    means = step.posterior.mean
    prototypes = step.membership[step.support].T @ means[step.support] / step.shots
    distances = (means[step.queries, None] - prototypes).square().mean(-1)
    return -step.heads.prototype_log_temperature.exp() * distances


def prototype(step: Step) -> Tensor:
    """ProtoNet's loss (Snell et al., 2017), with a learnt temperature."""
    return step.query_loss(prototype_logits(step))


LOSSES: Registry[Callable[[Step], Tensor]] = Registry(
    "loss", "helagui.core.model", {name: f"losses:{name}" for name in LOSS_NAMES}
)
