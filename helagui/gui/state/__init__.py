"""What the window knows and is working on, apart from any widget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _LazyModule:
    """Stands in for a module, and imports it when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


if not TYPE_CHECKING:
    # So `from helagui.gui.state import computing` loads no torch, and mypy still sees the module.
    computing = _LazyModule(f"{__name__}.computing")
