"""The images that are selected, which every view shares."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal


class Selection(QObject):
    changed = Signal(object)
    """Carries the view in which the user made the selection, or None."""
    enlargement_wanted = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.refs: Sequence[str] = []

    def select(self, refs: Sequence[str], origin: object = None) -> None:
        """`refs` may be long or lazy, so it is kept and not copied. Do not change it afterwards."""
        self.refs = refs
        self.changed.emit(origin)

    def clear(self) -> None:
        self.select([])

    def enlarge(self, ref: str) -> None:
        self.enlargement_wanted.emit(ref)
