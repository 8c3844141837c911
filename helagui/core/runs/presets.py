"""Recipes: named sets of training settings. docs/method.md says where each value comes from."""

from typing import Any, NamedTuple

from helagui.core.base.errors import UserError
from helagui.core.runs.settings import Settings


class Preset(NamedTuple):
    about: str
    settings: Settings


_HELA = {"cross_entropy": 0.5, "divergence": 0.25, "bound": 0.05, "reconstruction": 0.1}
_QUICK = Settings(width=16, minutes=5, losses=_HELA | {"whole_class": 1})
_BASELINE = _QUICK.but(attention=False, divergence="none", head="prototype")

PRESETS = {
    "quick": Preset("A slim HELA-VFA, for a few minutes on a CPU", _QUICK),
}


def preset(name: str, changes: dict[str, Any] | None = None) -> Settings:
    if name not in PRESETS:
        raise UserError(f"There is no preset named {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name].settings.but(preset=name).changed(changes or {})
