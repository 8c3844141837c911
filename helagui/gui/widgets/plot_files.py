"""Saving a plot as a picture that stands alone, with its key beneath."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
)
from PySide6.QtSvg import QSvgGenerator

from helagui.core.base.files import write
from helagui.gui.widgets.theme import theme

PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF drawing"}
PNG_SCALE, LINE = 3, 18
Line: TypeAlias = pg.PlotCurveItem | pg.InfiniteLine
Key = Sequence[tuple[str, QColor | None]]
"""Lines of words, each perhaps with the colour that it names."""


def save_plot(view: pg.GraphicsView, key: Key, path: Path) -> None:
    """Drawn in memory first: Qt raises nothing when a file that it writes is cut short."""
    size = view.viewport().size() + QSize(0, LINE * len(key) + 4)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setSize(size)
        drawing.setResolution(view.logicalDpiX())
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        _paint(view, key, drawing, 1)
    elif path.suffix.lower() == ".pdf":
        page = QPdfWriter(buffer)
        page.setResolution(view.logicalDpiX())
        page.setPageSize(QPageSize(QSizeF(size) / view.logicalDpiX(), QPageSize.Unit.Inch))
        page.setPageMargins(QMarginsF())
        _paint(view, key, page, 1)
    else:
        image = QImage(size * PNG_SCALE, QImage.Format.Format_RGB32)
        _paint(view, key, image, PNG_SCALE)
        QImageWriter(buffer, b"png").write(image)
    write(path, bytes(buffer.data().data()))


def _paint(view: pg.GraphicsView, key: Key, target: QPaintDevice, scale: int) -> None:
    area = view.viewport().rect()
    with _for_print(view, scale) as lines, QPainter(target) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(0, 0, target.width(), target.height(), theme()["surface"])
        painter.scale(scale, scale)
        view.scene().render(painter, QRectF(area), view.mapToScene(area).boundingRect())
        for item, pen in reversed(lines.items()):
            _draw_line(painter, view, item, pen)
        painter.setPen(theme()["text"])
        for number, (words, colour) in enumerate(key):
            line = QRect(8, area.height() + number * LINE, area.width() - 16, LINE)
            if colour:
                painter.fillRect(line.x(), line.y() + 4, 10, 10, colour)
                line.adjust(16, 0, 0, 0)
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, words)


def _draw_line(painter: QPainter, view: pg.GraphicsView, item: Line, pen: QPen) -> None:
    if isinstance(item, pg.PlotCurveItem):
        path = item.getPath()
    else:
        path = QPainterPath(QPointF(item.boundingRect().left(), 0))
        path.lineTo(item.boundingRect().right(), 0)
    painter.save()
    painter.setOpacity(item.effectiveOpacity())
    painter.setClipRect(view.mapFromScene(item.getViewBox().sceneBoundingRect()).boundingRect())
    painter.strokePath(item.deviceTransform(view.viewportTransform()).map(path), pen)
    painter.restore()


@contextmanager
def _for_print(view: pg.GraphicsView, scale: int) -> Iterator[dict[Line, QPen]]:
    """pyqtgraph's pens keep their width at any scale, which many SVG readers get wrong.

    So markers get ordinary pens, and lines are left for the caller to draw with those yielded.
    """
    lines = {}
    with ExitStack() as undo:
        for item in view.scene().items():
            if not (isinstance(item, Line | pg.ScatterPlotItem) and item.isVisible()):
                continue
            original = pg.mkPen(item.pen if isinstance(item, pg.InfiniteLine) else item.opts["pen"])
            undo.callback(item.setPen, original)
            pen = QPen(original)
            pen.setCosmetic(False)
            pen.setWidthF(original.widthF() / view.devicePixelRatio())
            if isinstance(item, pg.ScatterPlotItem):  # Drawn as shapes, not from cached pixmaps.
                item.setExportMode(True, {"antialias": True, "resolutionScale": scale})
                undo.callback(item.setExportMode, False)
                pen.setWidthF(pen.widthF() / item.opts["size"])
                item.setPen(pen)
            else:
                lines[item] = pen
                item.setPen(None)
        yield lines
