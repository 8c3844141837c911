"""What a run's method is called, and what sets it apart from others of that name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from helagui.core.base.records import Record
from helagui.core.runs.presets import PRESETS, preset
from helagui.core.runs.records import Plan
from helagui.core.runs.settings import Architecture, Settings

_NOT_THE_METHOD = {"preset", "unsized", "losses", "seed", "device", "threads", "compile"}
_FITTED_TO_THE_DATA = {"ways", "shots", "queries", "flip", "mirror", "image_size"}
_BACKBONES = {"resnet12": "ResNet-12", "conv4": "Conv-4"}
_RESNET_WIDTHS = [64, 160, 320, 640]


class TrainingRecipe(Record):
    """How a run was trained, whatever its data, seed and machine."""

    name: str
    """As a paper prints it, such as HELA-VFA."""
    preset: str
    settings: dict[str, str]
    """Those that were fitted to the data are left out."""
    changed: tuple[str, ...]
    """Which of them the user set."""

    @classmethod
    def of(cls, plan: Plan) -> "TrainingRecipe":
        left_out = _NOT_THE_METHOD | (_FITTED_TO_THE_DATA - set(plan.changed))
        # A time budget becomes a step count that differs from run to run.
        left_out.add("steps" if plan.settings.minutes else "minutes")
        values = flat_settings(plan.settings)
        return cls(
            name=method_name(plan.settings),
            preset=plan.settings.preset,
            settings={key: _as_text(values[key]) for key in sorted(values.keys() - left_out)},
            changed=plan.changed,
        )

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for equal recipes, also where one is older than a setting that neither uses."""
        used = [(key, value) for key, value in self.settings.items() if value != _UNSET.get(key)]
        return (self.name, self.preset, *used)

    @property
    def changes(self) -> list[str]:
        return [f"{key}={self.settings[key]}" for key in self.changed if key in self.settings]

    def without(self, keys: Collection[str]) -> "TrainingRecipe":
        kept = {key: value for key, value in self.settings.items() if key not in keys}
        return self.model_copy(update={"settings": kept})

    def without_backbone(self) -> "TrainingRecipe":
        """Without all that `backbone_name` tells."""
        is_sized = self.settings["backbone"] in _BACKBONES
        return self.without(("backbone", "width", "growth") if is_sized else ("backbone",))


def recipe_names(recipes: Iterable[TrainingRecipe]) -> dict[tuple[object, ...], str]:
    """By each one's key: its name, and in brackets only what differs among its namesakes."""
    families: dict[str, dict[str, list[TrainingRecipe]]] = defaultdict(lambda: defaultdict(list))
    for recipe in {recipe.key: recipe for recipe in recipes}.values():
        families[recipe.name][recipe.preset].append(recipe)
    names = {}
    for name, presets in families.items():
        for preset_name, variants in presets.items():
            varied = _varied_settings(variants)
            for recipe in variants:
                notes = [preset_name] if len(presets) > 1 else []
                notes += [f"{k}={value}" for k, value in recipe.settings.items() if k in varied]
                names[recipe.key] = f"{name} ({', '.join(notes)})" if notes else name
    return names


def _varied_settings(recipes: list[TrainingRecipe]) -> set[str]:
    def values(key: str) -> set[str | None]:
        return {recipe.settings.get(key, _UNSET.get(key)) for recipe in recipes}

    keys = {key for recipe in recipes for key in recipe.settings}
    return {key for key in keys if len(values(key)) > 1}


def method_name(settings: Settings) -> str:
    """The preset's, unless the settings train another baseline than it does."""
    own = PRESETS.get(settings.preset)
    if own and own.settings.baseline == settings.baseline:
        return own.method
    alike = (p.method for p in PRESETS.values() if p.settings.baseline == settings.baseline)
    return next(alike, settings.baseline) if own else settings.preset


def backbone_name(architecture: Architecture) -> str:
    """With each block's channels, for a ResNet-12 that is not the one that papers mean."""
    name = _BACKBONES.get(architecture.backbone, architecture.backbone)
    widths = [round(architecture.width * factor) for factor in architecture.growth]
    if architecture.backbone == "resnet12" and widths != _RESNET_WIDTHS:
        return f"{name} ({'-'.join(map(str, widths))})"
    return name


def changed_settings(settings: Settings, asked: Collection[str]) -> tuple[str, ...]:
    """Those of the user's that are not the preset's own."""
    usual, own = flat_settings(preset(settings.preset)), flat_settings(settings)
    return tuple(sorted(key for key in set(asked) - _NOT_THE_METHOD if own[key] != usual.get(key)))


def flat_settings(settings: Settings) -> dict[str, Any]:
    return dict(settings) | {f"losses.{name}": weight for name, weight in settings.losses.items()}


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_as_text, value))}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


_UNSET = {
    key: _as_text(value)
    for key, value in Settings()
    if key not in (*_FITTED_TO_THE_DATA, "steps", "minutes")
}
