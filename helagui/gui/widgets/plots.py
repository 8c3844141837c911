"""The one plot style."""

import html
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu

from helagui.gui.widgets.basics import fill_menu, plain_tooltip
from helagui.gui.widgets.pickers import pick_target
from helagui.gui.widgets.plot_files import PICTURES, Key, save_plot
from helagui.gui.widgets.theme import theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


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
        self.actions_in_menu = {"Save as PNG, SVG or PDF…": self.save_as}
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

    def open_menu(self) -> None:
        menu = QMenu(self)
        fill_menu(menu, self.actions_in_menu)
        menu.exec(
            self.mapToGlobal(self.rect().center()) if not self.underMouse() else QCursor.pos()
        )

    def key(self) -> Key:
        """What a saved picture needs to say, without the window around it."""
        return []

    def save_as(self) -> None:
        if path := pick_target(self, self.name, PICTURES):
            self.save(path)

    def save(self, path: Path) -> None:
        save_plot(self, self.key(), path)
