"""Saving a plot as a picture that stands alone, with its title above and its key beneath."""

import html
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, QSizeF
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
    QTextDocument,
)
from PySide6.QtSvg import QSvgGenerator

from helagui.core.base.files import write
from helagui.gui.widgets.theme import theme

PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF drawing"}
PNG_SCALE = 3
Line: TypeAlias = pg.PlotCurveItem | pg.InfiniteLine
Key = Sequence[tuple[str, QColor | None]]
"""Words, each perhaps with the colour that it names."""


def key_html(key: Key) -> str:
    """Those with colours run on, and others have lines of their own."""
    coloured = [
        f"<span style='color:{colour.name()}'>●</span>&nbsp;{_unbroken(words)}"
        for words, colour in key
        if colour
    ]
    lines = [" &nbsp; ".join(coloured)] if coloured else []
    lines += [html.escape(words) for words, colour in key if not colour]
    return "<br>".join(lines)


def _unbroken(words: str) -> str:
    """A long one may break, or it might not fit."""
    return html.escape(words).replace(" ", "&nbsp;") if len(words) < 50 else html.escape(words)


def save_plot(view: pg.GraphicsView, area: QSize, title: str, key: Key, path: Path) -> None:
    """The top left `area` of the view's scene.

    It is drawn in memory first: Qt raises nothing when a file that it writes is cut short.
    """
    above = _text(view, f"<b>{html.escape(title)}</b>", area.width())
    below = _text(view, key_html(key), area.width())
    size = area + QSize(0, round(above.size().height() + below.size().height()))

    def paint(target: QPaintDevice, scale: int = 1) -> None:
        with QPainter(target) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(0, 0, target.width(), target.height(), theme()["surface"])
            painter.scale(scale, scale)
            above.drawContents(painter)
            painter.translate(0, above.size().height())
            _draw_scene(painter, view, area, scale)
            painter.translate(0, area.height())
            below.drawContents(painter)

    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setSize(size)
        drawing.setResolution(view.logicalDpiX())
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        paint(drawing)
    elif path.suffix.lower() == ".pdf":
        page = QPdfWriter(buffer)
        page.setResolution(view.logicalDpiX())
        page.setPageSize(QPageSize(QSizeF(size) / view.logicalDpiX(), QPageSize.Unit.Inch))
        page.setPageMargins(QMarginsF())
        paint(page)
    else:
        image = QImage(size * PNG_SCALE, QImage.Format.Format_RGB32)
        paint(image, PNG_SCALE)
        QImageWriter(buffer, b"png").write(image)
    write(path, bytes(buffer.data().data()))


def _text(view: pg.GraphicsView, markup: str, width: int) -> QTextDocument:
    document = QTextDocument()
    document.setDefaultFont(view.font())
    document.setUseDesignMetrics(True)
    document.setHtml(f"<div style='color:{theme()['text'].name()}'>{markup}</div>")
    document.setDocumentMargin(6)
    document.setTextWidth(width)
    return document


def _draw_scene(painter: QPainter, view: pg.GraphicsView, area: QSize, scale: int) -> None:
    place = QRectF(QPointF(), area)
    with _for_print(view, scale) as lines:
        view.scene().render(painter, place, place)
        for item, pen in reversed(lines.items()):
            _draw_line(painter, item, pen)


def _draw_line(painter: QPainter, item: Line, pen: QPen) -> None:
    if isinstance(item, pg.PlotCurveItem):
        path = item.getPath()
    else:
        path = QPainterPath(QPointF(item.boundingRect().left(), 0))
        path.lineTo(item.boundingRect().right(), 0)
    painter.save()
    painter.setOpacity(item.effectiveOpacity())
    painter.setClipRect(item.getViewBox().sceneBoundingRect())
    painter.strokePath(item.sceneTransform().map(path), pen)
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
