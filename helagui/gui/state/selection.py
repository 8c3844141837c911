"""The images that are selected, which every view shares."""

from collections.abc import Container, Sequence

from PySide6.QtCore import QObject, Signal


class Selection(QObject):
    changed = Signal(object)
    """Carries the view in which the user made the selection, or None."""
    enlargement_wanted = Signal(str)
    similar_wanted = Signal()
    typed = Signal(str)
    """A character was typed in a view of images, where it may start the name of a class."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.refs: Sequence[str] = []
        self.origin: object = None
        self._members: Container[str] | None = None

    @property
    def members(self) -> Container[str]:
        """The same refs, for asking `in` many times. A lazy sequence answers that by itself."""
        if self._members is None:
            self._members = set(self.refs) if isinstance(self.refs, list | tuple) else self.refs
        return self._members

    def select(self, refs: Sequence[str], origin: object = None) -> None:
        """`refs` may be long or lazy, so it is kept and not copied. Do not change it afterwards."""
        self.refs, self.origin, self._members = refs, origin, None
        self.changed.emit(origin)

    def clear(self) -> None:
        self.select([])

    def enlarge(self, ref: str) -> None:
        self.enlargement_wanted.emit(ref)
