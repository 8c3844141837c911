"""Drag, drop and paste, of files, folders, archives, image data and the app's own images."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDrag, QDropEvent, QPixmap
from PySide6.QtWidgets import QWidget

from helagui.gui.state.dropped import REFS, Dropped, mime_for


def start_drag(source: QWidget, refs: Sequence[str], picture: QPixmap | None) -> None:
    drag = QDrag(source)
    drag.setMimeData(mime_for(refs))
    if picture and not picture.isNull():
        drag.setPixmap(picture.scaled(56, 56, Qt.AspectRatioMode.KeepAspectRatio))
    drag.exec(Qt.DropAction.CopyAction)


class DropTarget(QObject):
    """Makes a widget accept drops, and light up under them."""

    def __init__(self, widget: QWidget, take: Callable[[Dropped], object]) -> None:
        super().__init__(widget)
        self._take = take
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            _light(widget, False)
        if not isinstance(event, QDropEvent):
            return False
        data = event.mimeData()
        if not (
            data.hasFormat(REFS) or data.hasImage() or any(u.isLocalFile() for u in data.urls())
        ):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would let the source delete them.
        event.accept()
        _light(widget, event.type() != QEvent.Type.Drop)
        if event.type() == QEvent.Type.Drop:
            self._take(Dropped.of(data))
        return True


def _light(widget: QObject, on: bool) -> None:
    if isinstance(widget, QWidget) and widget.property("hovered") != on:
        widget.setProperty("hovered", on)
        widget.style().polish(widget)
        widget.update()
