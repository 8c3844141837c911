"""One feature up close."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from helagui.gui.state.session import Session
from helagui.gui.widgets.basics import NumberBox, label
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.plots import Plots
from helagui.gui.widgets.theme import faded, theme
from helagui.gui.widgets.tiles import Mark

if TYPE_CHECKING:
    from helagui.core.evaluation.ranking import Ranking


class FeatureView(QWidget):
    """One feature's values by class, and the images at its two ends."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._ranking: Ranking | None = None
        self._labels: dict[str, str] = {}
        self.rank = NumberBox(
            "The feature's rank, from the most informative", 1, 1, lambda _: self._draw()
        )
        self.title = label()
        self.values = Plots("A feature's values by class")
        self.plot = self.values.add_plot()
        self.dots = pg.ScatterPlotItem(size=8, pen=None)
        self.plot.addItem(self.dots)
        self.plot.invertY()
        self.ends = [
            Grid(session.selection, session.thumbnails, name, 56, self._mark, most_rows=1)
            for name in ("Lowest", "Highest")
        ]
        side = boxed(
            column(
                row("Rank", self.rank, self.title, None),
                "Lowest values",
                self.ends[0],
                "Highest values",
                self.ends[1],
                None,
            )
        )
        side.setFixedWidth(330)
        self.setLayout(row(self.values, side, grow=self.values))

    def show_ranking(self, ranking: "Ranking | None") -> None:
        if ranking is not self._ranking:
            self._ranking = ranking
            self.rank.setMaximum(len(ranking.information) if ranking else 1)
            self._draw()

    def _draw(self) -> None:
        if (ranking := self._ranking) is None:
            self.dots.clear()
            return
        feature = np.argsort(-ranking.information, kind="stable")[self.rank.value() - 1]
        values, names = ranking.values[:, feature], list(dict.fromkeys(ranking.labels))
        brushes = {name: pg.mkBrush(faded(theme().of_class(name), 200)) for name in names}
        rows = {name: row for row, name in enumerate(names)}
        self.dots.setData(
            values, [rows[n] for n in ranking.labels], brush=[brushes[n] for n in ranking.labels]
        )
        self.plot.getAxis("left").setTicks(
            [[(row, name[:16]) for name, row in rows.items()][:: len(names) // 12 + 1]]
        )
        self.plot.setYRange(-0.5, len(names) - 0.5)
        self.title.setText(f"Feature {feature}: {ranking.information[feature]:.2f} nats")
        self._labels = dict(zip(ranking.refs, ranking.labels, strict=True))
        order = [ranking.refs[image] for image in np.argsort(values)]
        self.ends[0].show_images(order[:5])
        self.ends[1].show_images(order[::-1][:5])

    def _mark(self, ref: str) -> Mark:
        return Mark(self._labels.get(ref, ""))
