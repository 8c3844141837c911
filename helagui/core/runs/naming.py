"""What a run's method is called."""

from typing import Any

from helagui.core.runs.presets import preset
from helagui.core.runs.settings import Settings

_NOT_THE_METHOD = {"seed", "device", "threads", "compile"}


def method_label(name: str, settings: Settings, changes: dict[str, Any]) -> str:
    """The preset and how it was changed, such as 'quick (attention=False)'."""
    usual = flat_settings(preset(name))
    own = flat_settings(settings)
    keys = sorted(key for key in changes.keys() - _NOT_THE_METHOD if own[key] != usual.get(key))
    notes = [
        f"{k}={own[k]:g}" if type(own[k]) is float else f"{k}={own[k]}"
        for k in keys
        if own[k] or k not in ("steps", "minutes")
    ]
    return f"{name} ({', '.join(notes)})" if notes else name


def flat_settings(settings: Settings) -> dict[str, Any]:
    return dict(settings) | {f"losses.{name}": weight for name, weight in settings.losses.items()}
