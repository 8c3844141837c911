"""The one plot style."""

import html
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu

from helagui.core.base.errors import UserError
from helagui.gui.widgets.basics import fill_menu, plain_tooltip
from helagui.gui.widgets.pickers import pick_target
from helagui.gui.widgets.plot_files import PICTURES, Key, save_plot
from helagui.gui.widgets.theme import theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")
ALONE, AMONG_OTHERS = QSize(560, 420), QSize(280, 240)
"""The size of a saved plot, whatever the window's."""


def pen(colour: QColor, width: float = 1.5, dashed: bool = False) -> pg.QtGui.QPen:
    """pyqtgraph counts a width in the screen's own pixels, of which a sharp one has more."""
    return pg.mkPen(
        colour,
        width=width * QGuiApplication.primaryScreen().devicePixelRatio(),
        style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine,
    )


class Plots(pg.GraphicsLayoutWidget):
    """One or more plots that follow the theme. The context menu saves them."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.describe: Callable[[], str] = lambda: name
        """The title of a saved picture: its data, encoder and episodes."""
        self.why_unfinished: Callable[[], str] = lambda: ""
        """Nothing is saved while this gives a reason."""
        self.savers: dict[str, Callable[[], object]] = {"Save as PNG, SVG or PDF…": self.save_as}
        self.actions_in_menu: dict[str, Callable[[], object]] = {}
        self._titles: dict[pg.PlotItem, str] = {}
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setToolTip(plain_tooltip(f"{name}. Right-click to save it."))
        self.ci.setContentsMargins(4, 4, 8, 2)
        self.ci.setSpacing(4)
        self.restyle()
        theme().changed.connect(self.restyle)

    def add_plot(
        self, title: str = "", row: int = 0, column: int = 0, span: int = 1, **options: object
    ) -> pg.PlotItem:
        plot = self.addPlot(row, column, colspan=span, enableMenu=False, **options)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        for side in ("left", "bottom"):
            plot.getAxis(side).enableAutoSIPrefix(False)
            plot.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1, tickLength=3)
        self.set_title(plot, title)
        return plot

    def set_title(self, plot: pg.PlotItem, title: str) -> None:
        self._titles[plot] = title
        plot.setTitle(html.escape(title) or None, color=theme()["text"], size="9pt")
        for side in ("left", "bottom"):
            plot.getAxis(side).setPen(theme()["line_strong"])
            plot.getAxis(side).setTextPen(theme()["muted"])

    def remove_plots(self) -> None:
        self._titles.clear()
        self.ci.clear()

    def restyle(self) -> None:
        self.setBackground(theme()["surface"])
        for plot, title in self._titles.items():
            self.set_title(plot, title)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.open_menu()

    def menu(self) -> QMenu:
        menu, savers = QMenu(self), dict(self.savers)
        if len(self._titles) > 1:
            for plot, title in self._titles.items():
                savers[f"Save “{title}” alone…"] = partial(self.save_as, plot)
        fill_menu(menu, savers)
        if reason := self._why_unsaved():
            menu.addAction(reason)
            for action in menu.actions():
                action.setEnabled(False)
        fill_menu(menu, self.actions_in_menu)
        return menu

    def open_menu(self) -> None:
        menu = self.menu()
        menu.exec(
            self.mapToGlobal(self.rect().center()) if not self.underMouse() else QCursor.pos()
        )

    def key(self) -> Key:
        """What a saved picture needs to say, without the window around it."""
        return []

    def save_as(self, alone: pg.PlotItem | None = None) -> None:
        self._require_finished()
        if path := pick_target(self, self._titles[alone] if alone else self.name, PICTURES):
            self.save(path, alone)

    def save(self, path: Path, alone: pg.PlotItem | None = None) -> None:
        """All its plots, or one of them, on white."""
        self._require_finished()  # Work may have begun while the dialog was open.
        with self._on_white(), self._laid_out(alone) as area:
            save_plot(self, area, self.describe(), self.key(), path)

    def _why_unsaved(self) -> str:
        return self.why_unfinished() or ("" if self._titles else "There is nothing to save yet.")

    def _require_finished(self) -> None:
        if reason := self._why_unsaved():
            raise UserError(f"The plot was not saved. {reason}")

    @contextmanager
    def _on_white(self) -> Iterator[None]:
        was_dark, theme().dark = theme().dark, False
        try:
            self.restyle()
            yield
        finally:
            theme().dark = was_dark
            self.restyle()

    @contextmanager
    def _laid_out(self, alone: pg.PlotItem | None) -> Iterator[QSize]:
        """For print, at the top left of the scene."""
        grid, area = self.ci.layout, ALONE
        if len(self._titles) > 1 and not alone:
            area = QSize(
                AMONG_OTHERS.width() * grid.columnCount(), AMONG_OTHERS.height() * grid.rowCount()
            )
        with ExitStack() as undo:
            undo.callback(grid.activate)
            undo.callback(grid.invalidate)
            undo.callback(self.ci.setGeometry, self.ci.geometry())
            self.ci.setGeometry(QRectF(QPointF(), area))
            if alone:
                for other in self._titles.keys() - {alone}:
                    other.hide()
                    undo.callback(other.show)
                axis = alone.getAxis("left")
                undo.callback(axis.setStyle, showValues=axis.style["showValues"])
                axis.setStyle(showValues=True)
            grid.activate()
            if alone:
                alone.setGeometry(QRectF(QPointF(), area).adjusted(4, 4, -12, -2))
            for plot in self._titles:
                plot.layout.activate()
            self.scene().prepareForPaint()
            yield area
