"""From what a user types after --encoder to an encoder."""

import re
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest
from helagui.core.features.building import build_network
from helagui.core.features.encoder import Encoder
from helagui.core.features.model_files import read_model
from helagui.core.features.names import DEFAULT_ENCODER, ENCODERS, Blueprint, Card
from helagui.core.features.network import Network
from helagui.core.features.weights import pretrained_weights
from helagui.core.images.identity import digests
from helagui.core.runs.folder import Run

_PRETRAINING = {"in1k": "ImageNet-1k", "in12k": "ImageNet-12k", "in21k": "ImageNet-21k"}
_PRETRAINING |= {"in22k": "ImageNet-22k", "lvd142m": "LVD-142M"}


def load_encoder(name: str | Path = DEFAULT_ENCODER) -> Encoder:
    """A built-in name, `timm:MODEL`, either with `@WEIGHTS_FILE`, a run folder or a model file."""
    name = str(name)
    model = name.partition("@")[0]
    if model not in ENCODERS and not model.startswith("timm:"):
        return _from_disk(Path(name))
    card, weights = find_pretrained(name)

    def build() -> Network:
        try:
            return build_network(card.blueprint, weights)
        except Exception as error:
            if "@" not in name or isinstance(error, MemoryError):
                raise
            raise UserError(f"{weights} does not hold weights for {model}.") from error

    return Encoder(name, card, pretrained_fingerprint(card.blueprint, weights), build)


def find_pretrained(name: str) -> tuple[Card, Path | None]:
    """An encoder's card and its weights file, which is downloaded if need be."""
    model, _, file = name.partition("@")
    card = ENCODERS.get(model) or _timm_card(model.removeprefix("timm:"))
    if file:
        weights = Path(file).expanduser()
        if not weights.is_file():
            raise UserError(f"The weights file {weights} does not exist.")
        origin = f"unknown data ({weights.name})"
        return card.but(title=f"{card.title} ({weights.name})", pretrained_on=origin), weights
    if card.blueprint.kind == "pixels":
        return card, None
    return card, pretrained_weights(f"timm/{card.blueprint.model}")


def pretrained_fingerprint(blueprint: Blueprint, weights: Path | None) -> str:
    return digest(blueprint.text(), *digests([str(weights.absolute())] if weights else []))


def _timm_card(name: str) -> Card:
    from helagui.core.features.pretrained import timm_config

    config = timm_config(name)
    tag = config.tag or ""
    model = f"{name.partition('.')[0]}.{tag}".rstrip(".")
    known = [_PRETRAINING[word] for word in re.split("[_-]", tag) if word in _PRETRAINING]
    origin = f"{' and '.join(known) or 'see the model card'} (timm tag {tag})"
    size = 224 if "dinov2" in model else 0  # Its own 518 costs seven times as much.
    blueprint = Blueprint(kind="timm", model=model, size=size)
    return Card(title=model, blueprint=blueprint, pretrained_on=origin)


def _from_disk(path: Path) -> Encoder:
    if not path.exists():
        raise UserError(
            f"There is no encoder named {path}. Use one of {', '.join(ENCODERS)}, timm:MODEL, "
            "a run folder or a model file."
        )
    if not path.is_dir():
        return read_model(path)[0]
    run = Run.open(path)
    if not run.weights.exists():
        raise UserError(f"{run.name} has no weights yet. They are saved after its first epoch.")
    encoder = read_model(run.weights)[0]
    encoder.name, status = str(run.path), run.status()
    if status.step < status.steps:  # Or tables would average it with runs that took every step.
        encoder.card = encoder.card.but(title=f"{encoder.card.title} up to step {status.step}")
    return encoder
