"""Recipes: named sets of training settings. docs/method.md says where each value comes from."""

from typing import Any, NamedTuple

from helagui.core.base.errors import UserError
from helagui.core.runs.settings import Settings


class Preset(NamedTuple):
    about: str
    settings: Settings


_HELA = {"cross_entropy": 0.4, "divergence": 0.2, "bound": 0.02, "reconstruction": 0.1}
LOSS_NAMES = (*_HELA, "whole_class", "rotation", "distillation", "prototype")

_QUICK = Settings(
    width=16,
    growth=(1, 2, 4, 8),
    mirror=True,
    losses=_HELA | {"whole_class": 1},
    pretraining=0.75,
    minutes=5,
    ways=16,
    shots=1,
    queries=3,
    optimiser="muon",
    learning_rate=0.015,
    weight_decay=0.08,
    schedule="linear",
    shift=0.0625,
)
_BEST = Settings(
    mirror=True,
    losses=_HELA | {"whole_class": 1, "rotation": 1, "distillation": 0.5},
    minutes=8,
    ways=32,
    shots=2,
    queries=6,
    learning_rate=0.15,
    jitter=0.4,
    averaging=0.01,
    validation_episodes=600,
)
_PAPER = Settings(
    latent=128,
    centre=False,
    gate=True,
    shrinkage=0,
    losses={"cross_entropy": 1, "divergence": 0.5, "bound": 0.05, "reconstruction": 0.25},
    steps=240_000,
    epochs=200,
    ways=5,
    shots=5,
    queries=6,
    optimiser="adam",
    learning_rate=1e-3,
    weight_decay=1e-5,
    schedule="constant",
)
_ADAPT = Settings(
    backbone="dinov2-small",
    width=128,
    centre=False,
    shrinkage=1,
    losses=_HELA | {"cross_entropy": 1, "whole_class": 0.5},
    minutes=1,
    ways=24,
    shots=1,
    queries=3,
    optimiser="adam",
    learning_rate=2e-3,
    weight_decay=1e-5,
)
_BASELINE = _QUICK.but(attention=False, divergence="none", head="prototype")

PRESETS = {
    "quick": Preset("A slim HELA-VFA, for a few minutes on a CPU.", _QUICK),
    "adapt": Preset("HELA-VFA on frozen DINOv2 features: your own field, without a GPU.", _ADAPT),
    "best": Preset(
        "Full size, with rotation, distillation and weight averaging. For a GPU.", _BEST
    ),
    "paper": Preset("The paper's recipe wherever it is specific. Hours on a GPU.", _PAPER),
    "protonet": Preset(
        "A baseline: quick's network without attention, trained as a ProtoNet.",
        _BASELINE.but(losses={"prototype": 1}, pretraining=0),
    ),
    "pretrain": Preset(
        "A baseline: quick's network without attention, trained on whole classes only.",
        _BASELINE.but(losses={"whole_class": 1}, pretraining=1),
    ),
}


def preset(name: str, changes: dict[str, Any] | None = None) -> Settings:
    name = name.strip().lower()
    if name not in PRESETS:
        raise UserError(f"There is no preset named {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name].settings.but(preset=name).changed(changes or {})
