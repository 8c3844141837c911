"""Recipes: named sets of training settings. docs/method.md says where each value comes from."""

from typing import Any, NamedTuple

from helagui.core.base.errors import UserError
from helagui.core.runs.settings import Settings


class Preset(NamedTuple):
    method: str
    """Its name in a paper's table."""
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
_MIDDLE = _QUICK.but(width=32, shift=0.125, jitter=0.2, ways=32)
SIZES = {0: _QUICK, 60: _MIDDLE, 1000: _BEST}
"""What `best` takes after, from a budget of so many minutes on one core, with 32-pixel images."""
_SIZED = (
    *("width", "growth", "pretraining", "losses.rotation", "losses.distillation", "averaging"),
    *("optimiser", "learning_rate", "weight_decay", "schedule", "shift", "jitter"),
    *("ways", "shots", "queries"),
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
_PLAIN = _QUICK.but(attention=False, divergence="none", head="prototype")
_BASELINE = _PLAIN.but(head="own", centre=False, losses={}, pretraining=0, shots=2, queries=2)

PRESETS = {
    "quick": Preset("HELA-VFA", "A slim HELA-VFA, for a few minutes on a CPU.", _QUICK),
    "adapt": Preset(
        "HELA-VFA", "HELA-VFA on frozen DINOv2 features: your own field, without a GPU.", _ADAPT
    ),
    "best": Preset(
        "HELA-VFA",
        "The largest network and fullest recipe that suit your device and minutes.",
        _BEST.but(unsized=_SIZED),
    ),
    "paper": Preset(
        "HELA-VFA", "The paper's recipe wherever it is specific. Hours on a GPU.", _PAPER
    ),
    "protonet": Preset(
        "ProtoNet",
        "A baseline: quick's network without attention, trained as a ProtoNet.",
        _PLAIN.but(losses={"prototype": 1}, pretraining=0),
    ),
    "pretrain": Preset(
        "Whole-class pretraining",
        "A baseline: quick's network without attention, trained on whole classes only.",
        _PLAIN.but(losses={"whole_class": 1}, pretraining=1),
    ),
    "matching": Preset(
        "MatchingNet",
        "A baseline: each query attends to the examples, which vote.",
        _BASELINE.but(baseline="matching"),
    ),
    "relation": Preset(
        "RelationNet",
        "A baseline: a small network learns to compare two feature maps.",
        _BASELINE.but(baseline="relation", mirror=False),
    ),
    "maml": Preset(
        "MAML",
        "A baseline: the whole network takes a few gradient steps on each task. It is slow.",
        _BASELINE.but(
            baseline="maml", mirror=False, shots=1, queries=5, epochs=2, validation_episodes=20
        ),
    ),
    "r2d2": Preset(
        "R2-D2",
        "A baseline: features are trained through a ridge regression.",
        _BASELINE.but(baseline="r2d2"),
    ),
    "baseline++": Preset(
        "Baseline++",
        "A baseline: a cosine classifier on whole classes, then a new one for each task.",
        _BASELINE.but(baseline="baseline++", pretraining=1),
    ),
    "meta-baseline": Preset(
        "Meta-Baseline",
        "A baseline: whole classes first, then episodes by cosine to the class means.",
        _BASELINE.but(baseline="meta-baseline", pretraining=0.9),
    ),
}


def preset(name: str, changes: dict[str, Any] | None = None) -> Settings:
    name = name.strip().lower()
    if name not in PRESETS:
        raise UserError(f"There is no preset named {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name].settings.but(preset=name).changed(changes or {})
