"""Drag, drop and paste, of files, folders, archives, image data and the app's own images."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt
from PySide6.QtGui import QDrag, QDropEvent, QImage, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

REFS = "application/x-helagui-images"


@dataclass(frozen=True)
class Dropped:
    refs: Sequence[str] = ()
    image: QImage | None = None

    @classmethod
    def of(cls, data: QMimeData) -> "Dropped":
        if data.hasFormat(REFS):
            return cls(json.loads(bytes(data.data(REFS).data())))
        if files := [str(Path(url.toLocalFile())) for url in data.urls() if url.isLocalFile()]:
            return cls(files)
        return cls(image=QImage(data.imageData()) if data.hasImage() else None)

    @classmethod
    def pasted(cls) -> "Dropped":
        data = QApplication.clipboard().mimeData()
        return cls.of(data) if data else cls()

    def __bool__(self) -> bool:
        return bool(self.refs) or self.image is not None

    def paths(self, scratch: Path) -> Sequence[str]:
        """Image data becomes a file in `scratch`."""
        if self.image is None:
            return self.refs
        self.image.save(str(scratch / "pasted.png"))
        return [str(scratch / "pasted.png")]


def mime_for(refs: Sequence[str]) -> QMimeData:
    """Only helagui reads this, so that no file manager can be asked to move an original."""
    data = QMimeData()
    data.setData(REFS, json.dumps(list(refs)).encode())
    return data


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
