"""What a drop or a paste brings: files, the app's own images, or image data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication, QImage

REFS = "application/x-helagui-images"
MODEL_SUFFIXES = (".safetensors", ".onnx")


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
        data = QGuiApplication.clipboard().mimeData()
        return cls.of(data) if data else cls()

    def __bool__(self) -> bool:
        return bool(self.refs) or self.image is not None

    @property
    def classifier(self) -> str:
        """The first file that is a model and no image, if there is one."""
        return next(filter(is_model, self.refs), "")

    def paths(self, scratch: Path) -> Sequence[str]:
        """Image data becomes a file in `scratch`."""
        if self.image is None:
            return self.refs
        self.image.save(str(scratch / "pasted.png"))
        return [str(scratch / "pasted.png")]


def is_model(path: str) -> bool:
    return path.lower().endswith(MODEL_SUFFIXES)


def mime_for(refs: Sequence[str]) -> QMimeData:
    """Only helagui reads this, so that no file manager can be asked to move an original."""
    data = QMimeData()
    data.setData(REFS, json.dumps(list(refs)).encode())
    return data
