"""From what a user types after --encoder to an encoder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch

from helagui.core.base.errors import UserError
from helagui.core.features.cards import Card
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import family_of
from helagui.core.features.first_format import fingerprint
from helagui.core.features.improved import ImprovedEncoder, Learnt
from helagui.core.features.model_files import read_model
from helagui.core.features.names import DEFAULT_ENCODER, ENCODERS, find_card
from helagui.core.features.network import Network
from helagui.core.features.weights import Weights
from helagui.core.model.devices import using_device
from helagui.core.runs.folder import Run

N = TypeVar("N", bound=Network)


@dataclass(frozen=True)
class Named:
    """An encoder that was asked for by name, with the weights that were found for it."""

    model: str
    card: Card
    weights: Weights | None
    own_file: bool = False
    """Whether the user gave the weights, which may then be of anything."""

    @property
    def fingerprint(self) -> str:
        if self.weights is None:
            return fingerprint(self.card)
        return fingerprint(self.card, self.weights.digest)

    def load(self, build: Callable[[Path | None], N]) -> N:
        """The network that `build` makes of the weights file."""
        if self.weights is None:
            return build(None)
        try:
            return self.weights.load(build)
        except Exception as error:
            if not self.own_file or isinstance(error, UserError | MemoryError):
                raise
            raise UserError(
                f"{self.weights.path} does not hold weights for {self.model}."
            ) from error


def load_encoder(name: str | Path = DEFAULT_ENCODER, device: str = "auto") -> Encoder:
    """A listed name, `timm:MODEL`, either with `@WEIGHTS_FILE`, a run folder or a model file."""
    with using_device(device):
        named = find_named(str(name))
        return _by_name(str(name), named) if named else _from_disk(Path(name))


def _by_name(name: str, named: Named) -> Encoder:
    def build() -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # Any weights left to chance must match a cache.
            return named.load(family_of(named.card.blueprint).build)

    return Encoder(name, named.card, named.fingerprint, build)


def find_named(name: str) -> Named | None:
    """None if no family knows the name. Weights are downloaded if need be."""
    model, _, file = name.partition("@")
    card = find_card(model)
    if card is None:
        return None
    if not file:
        found = family_of(card.blueprint).find_weights()
        return Named(model, card, Weights.at(found) if found else None)
    path = Path(file).expanduser()
    if not path.is_file():
        raise UserError(f"The weights file {path} does not exist.")
    card = card.but(
        title=f"{card.title} ({path.name})", pretrained_on=f"unknown data ({path.name})"
    )
    return Named(model, card, Weights.at(path), own_file=True)


def _from_disk(path: Path) -> Encoder:
    if not path.exists():
        raise UserError(
            f"There is no encoder named {path}. Use one of {', '.join(ENCODERS)}, timm:MODEL, "
            "a run folder or a model file."
        )
    if not path.is_dir():
        return read_model(path)[0]
    run = Run.open(path)
    if run.is_improvement:
        if not run.weights.exists():
            raise UserError(f"{run.name} has learnt nothing yet. Resume it.")
        return ImprovedEncoder(str(run.path), Learnt.read(run.weights, load_encoder))
    if not run.weights.exists():
        raise UserError(f"{run.name} has no weights yet. They are saved after its first epoch.")
    encoder = read_model(run.weights)[0]
    encoder.name, status = str(run.path), run.status()
    if status.step < status.steps:  # Or tables would average it with runs that took every step.
        encoder.card = encoder.card.but(title=f"{encoder.card.title} up to step {status.step}")
    return encoder
