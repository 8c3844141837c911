"""One image, large."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from helagui.core.images.loading import describe_place, display_name
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.state.workers import close_workers
from helagui.gui.widgets.basics import label
from helagui.gui.widgets.layouts import column
from helagui.gui.widgets.zooming import ZoomingPicture


class Viewer(QDialog):
    def __init__(self, parent: QWidget, thumbnails: Thumbnails, ref: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(display_name(ref))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.picture = ZoomingPicture(thumbnails, "The image")
        self.picture.listen_to(self)
        self.picture.show_image(ref)
        place = label(describe_place(ref), "muted", wrap=True)
        self.setLayout(column(self.picture, place, margin=10, grow=self.picture))
        self.resize(parent.window().size() * 0.85)
        QShortcut(QKeySequence("Space"), self, self.accept)
        self.finished.connect(lambda: close_workers(self))
