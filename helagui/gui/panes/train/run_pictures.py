"""A run's reconstructions and attention, at one epoch."""

from pathlib import Path

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from helagui.core.runs.snapshots import Snapshot
from helagui.gui.state.session import Session
from helagui.gui.state.thumbnails import to_qimage
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import label
from helagui.gui.widgets.layouts import column
from helagui.gui.widgets.pictures import Picture, heat_overlay


class RunPictures(QWidget):
    ROWS = ("Validation images", "Reconstructions, from the mean latent", "Spatial attention")

    def __init__(self, session: Session, across: int = 8) -> None:
        super().__init__()
        self.titles = [label(text, "muted") for text in self.ROWS]
        self.rows = [
            [Picture(session.thumbnails, text) for _ in range(across)] for text in self.ROWS
        ]
        self._worker = Worker(self, torch=False)
        self.session = session
        self._shown: object = None
        layout = QGridLayout()
        for number, (title, pictures) in enumerate(zip(self.titles, self.rows, strict=True)):
            layout.setRowStretch(2 * number + 1, 1)
            layout.addWidget(title, 2 * number, 0, 1, across)
            for place, picture in enumerate(pictures):
                picture.setMaximumHeight(110)
                layout.addWidget(picture, 2 * number + 1, place)
        self.setLayout(column(layout))

    def show_snapshot(self, path: Path | None) -> None:
        dataset = self.session.dataset
        if (path, dataset) != self._shown:
            self._shown = (path, dataset)
            self._worker.submit(lambda: Snapshot.read(path, dataset) if path else None, self._draw)

    def _draw(self, saved: Snapshot | None) -> None:
        pictures = (
            (saved.shown, saved.reconstructions, saved.attention) if saved else ([], None, None)
        )
        refs, decoded, attention = pictures
        for title, text, part in zip(self.titles, self.ROWS, pictures, strict=True):
            title.setText(f"{text}: none at this epoch" if part is None else text)
        for place, (original, rebuilt, looked) in enumerate(zip(*self.rows, strict=True)):
            ref = refs[place] if place < len(refs) else ""
            original.show_image(ref)
            rebuilt.show_image(
                "", QPixmap(to_qimage(decoded[place])) if ref and decoded is not None else None
            )
            if ref and attention is not None:
                looked.show_image(ref, heat_overlay(attention[place]))
            else:
                looked.show_image("")
