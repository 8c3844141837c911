"""From settings and a data set to everything that training needs."""

import time
import timeit
from dataclasses import dataclass
from functools import partial

import torch

from helagui.core.base.errors import UserError
from helagui.core.classify.heads import head_named
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Sampler
from helagui.core.features.baseline_network import BaselineNetwork
from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import family_of, preparation_of
from helagui.core.features.hela_network import Hela, WithPatches
from helagui.core.features.loading import Named, find_named
from helagui.core.features.names import ENCODERS
from helagui.core.images.image_options import ImageOptions
from helagui.core.model.adapter import Adapter
from helagui.core.model.backbones import BACKBONES
from helagui.core.model.baselines import BASELINES
from helagui.core.model.devices import pick_device, using_device
from helagui.core.runs.planning import training_protocol
from helagui.core.runs.settings import Settings
from helagui.core.training.distributed import agreed
from helagui.core.training.inputs import Feed, feature_inputs, image_inputs, training_preparation
from helagui.core.training.learner import Learner
from helagui.core.training.objective import active_losses
from helagui.core.training.timing import time_steps
from helagui.core.training.validation import Validation


def is_frozen(settings: Settings) -> bool:
    """Whether the backbone is a pretrained encoder, which the run adapts and leaves unchanged."""
    card = ENCODERS.get(settings.backbone.partition("@")[0])
    return card is not None and family_of(card.blueprint).has_patches


def check_settings(settings: Settings) -> None:
    """Refuse what could not train, before any run is made."""
    head_named(settings.head)
    pick_device(settings.device)
    if settings.baseline:
        _check_baseline(settings)
        return
    losses = active_losses(settings)
    if not is_frozen(settings):
        BACKBONES.require(settings.backbone)
    elif settings.mixup or settings.mirror or "rotation" in losses:
        raise UserError("Mixup, mirror and the rotation loss need images, not cached features.")


def _check_baseline(settings: Settings) -> None:
    baseline = BASELINES[settings.baseline]
    if is_frozen(settings):
        raise UserError(f"{baseline.title} trains its own backbone: use resnet12 or conv4.")
    BACKBONES.require(settings.backbone)
    if any(settings.losses.values()):
        raise UserError(f"{baseline.title} has its own loss, and takes none of HELA-VFA's.")
    if baseline.adapts_backbone and (settings.pretraining or settings.head != "own"):
        raise UserError(f"{baseline.title} has no features to pretrain, or for another head.")


def blueprint_of(settings: Settings) -> Blueprint:
    kind = "baseline" if settings.baseline else "hela"
    return Blueprint(kind=kind, model=settings.baseline, architecture=settings.architecture)


def new_network(blueprint: Blueprint) -> Hela | BaselineNetwork:
    return BaselineNetwork(blueprint) if blueprint.model else Hela(blueprint)


@dataclass
class Setup:
    """The parts of a run that learning does not change."""

    settings: Settings
    dataset: Dataset
    device: torch.device
    rank: int = 0

    def __post_init__(self) -> None:
        settings = self.settings
        check_settings(settings)
        blueprint = blueprint_of(settings)
        self.card = Card(title="", blueprint=blueprint, head=settings.head)
        self._frozen = find_named(settings.backbone) if is_frozen(settings) else None
        if self._frozen:
            base = self._frozen.card
            self.card = self.card.but(
                blueprint=blueprint.but(frozen=base.blueprint),
                pretrained_on=base.pretrained_on,
                preparation=base.preparation,
            )
        preparation = training_preparation(preparation_of(self.card), self.dataset)
        if preparation != preparation_of(self.card):
            self.card = self.card.but(preparation=preparation)
        if self._frozen:
            with using_device(str(self.device)):
                frozen = _with_patches(self._frozen).with_preparation(preparation, ImageOptions())
            inputs = feature_inputs(self.dataset, frozen, self.device)
        else:
            inputs = image_inputs(self.dataset, preparation, self.device)
        sampler = Sampler(self.dataset, training_protocol(settings))
        self.feed = Feed(inputs, sampler, settings.seed, self.rank)
        self.validate = Validation(self.dataset, inputs, settings)

    def network(self) -> Hela | BaselineNetwork:
        torch.manual_seed(self.settings.seed)
        if self._frozen:
            return self._frozen.load(partial(Hela, self.card.blueprint))
        return new_network(self.card.blueprint)

    def learner(self, network: Hela | BaselineNetwork, settings: Settings) -> Learner:
        if isinstance(network.model.backbone, Adapter):
            network.model.backbone.fit_scale(self.feed(0)[0])
        classes = len(self.dataset.classes("train"))
        return Learner(network.model, settings, classes, self.device, self.rank)

    def steps_in(self, minutes: float) -> int:
        """How many steps fit in a time budget, timed on a network that is then thrown away."""
        began = time.monotonic()
        learner = self.learner(self.network(), self.settings.but(steps=10**6))
        step = time_steps(learner, self.feed, min(6, 2 * minutes))
        validate = partial(self.validate, learner.result)
        if (validation := timeit.timeit(validate, number=1)) < 5:  # Or else warming up is little.
            validation = timeit.timeit(validate, number=1)
        # The timing took in any compiling, which the real network then need not repeat.
        spent = time.monotonic() - began + validation * (self.settings.epochs + 1)
        return agreed(max(1, int(max(60 * minutes - spent, 30 * minutes) / step)))


def _with_patches(frozen: Named) -> Encoder:
    build = partial(frozen.load, partial(WithPatches, frozen.card.blueprint))
    return Encoder(frozen.model, frozen.card, frozen.fingerprint, build, extra_code=[WithPatches])
