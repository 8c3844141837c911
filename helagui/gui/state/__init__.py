"""What the window knows and is working on, apart from any widget."""

from typing import TYPE_CHECKING

from helagui.gui.state.lazy_module import LazyModule

if not TYPE_CHECKING:
    # So `from helagui.gui.state import computing` loads no torch, and mypy still sees the module.
    computing = LazyModule(f"{__name__}.computing")
