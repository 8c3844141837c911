"""Saving a plot as a picture that stands alone, with its key beneath."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPen
from PySide6.QtSvg import QSvgGenerator

from helagui.core.base.files import replacing
from helagui.gui.theme import theme

PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF drawing"}
PNG_SCALE, LINE = 3, 18
Key = Sequence[tuple[str, QColor | None]]
"""Lines of words, each perhaps with the colour that it names."""


def save_plot(view: pg.GraphicsView, key: Key, path: Path) -> None:
    size = view.viewport().size() + QSize(0, LINE * len(key) + 4)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setFileName(str(scratch))
            drawing.setSize(size)
            drawing.setResolution(view.logicalDpiX())
            drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
            _paint(view, key, drawing, 1)
        elif path.suffix.lower() == ".pdf":
            page = QPdfWriter(str(scratch))
            page.setResolution(view.logicalDpiX())
            page.setPageSize(QPageSize(QSizeF(size) / view.logicalDpiX(), QPageSize.Unit.Inch))
            page.setPageMargins(QMarginsF())
            _paint(view, key, page, 1)
        else:
            image = QImage(size * PNG_SCALE, QImage.Format.Format_RGB32)
            _paint(view, key, image, PNG_SCALE)
            image.save(str(scratch))


def _paint(view: pg.GraphicsView, key: Key, target: QPaintDevice, scale: int) -> None:
    area = view.viewport().rect()
    with _for_print(view, scale), QPainter(target) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(0, 0, target.width(), target.height(), theme()["surface"])
        painter.scale(scale, scale)
        view.scene().render(painter, QRectF(area), view.mapToScene(area).boundingRect())
        painter.setPen(theme()["text"])
        for number, (words, colour) in enumerate(key):
            line = QRect(8, area.height() + number * LINE, area.width() - 16, LINE)
            if colour:
                painter.fillRect(line.x(), line.y() + 4, 10, 10, colour)
            painter.drawText(
                line.adjusted(16 * bool(colour), 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, words
            )


@contextmanager
def _for_print(view: pg.GraphicsView, scale: int) -> Iterator[None]:
    """On screen, a pen is so many pixels wide at any scale, which few SVG readers understand."""
    with ExitStack() as undo:
        for item in view.scene().items():
            if not isinstance(item, pg.ScatterPlotItem | pg.PlotCurveItem) or not item.opts["pen"]:
                continue
            undo.callback(item.setPen, item.opts["pen"])
            pen = QPen(item.opts["pen"])
            width = pen.widthF() / view.devicePixelRatio()
            if isinstance(item, pg.ScatterPlotItem):  # Drawn as shapes, not from cached pixmaps.
                item.setExportMode(True, {"antialias": True, "resolutionScale": scale})
                undo.callback(item.setExportMode, False)
                pen.setCosmetic(False)
                pen.setWidthF(width / item.opts["size"])
            else:
                pen.setWidthF(width * scale)
            item.setPen(pen)
        yield
