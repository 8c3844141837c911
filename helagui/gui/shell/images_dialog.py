"""Seeing and changing a set's brightness scale, its channels and their colours."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QDialog,
    QGridLayout,
    QLabel,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from helagui.core.base.errors import UserError
from helagui.core.images.colours import COLOUR_NAMES
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.preparation import Preparation
from helagui.core.images.rendering import Channel
from helagui.gui.state.image_sets import ImageSet
from helagui.gui.state.thumbnails import to_qimage
from helagui.gui.state.workers import Worker, close_workers
from helagui.gui.widgets.basics import Button, ChoiceBox, label
from helagui.gui.widgets.layouts import boxed, column, row

SIDE, SAMPLES = 116, 5
OTHER = "other"
PROJECTIONS = {
    "": "Blend of maximum and mean",
    "max": "Maximum",
    "mean": "Mean",
    "min": "Minimum",
    "none": "Each plane is a channel",
}


class ChannelRow(NamedTuple):
    used: QCheckBox
    colour: ChoiceBox
    black: QLineEdit
    white: QLineEdit
    gamma: QLineEdit


class ImagesDialog(QDialog):
    def __init__(self, parent: QWidget, images: ImageSet) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Brightness and channels of {images.title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.images = images
        self.rows: list[ChannelRow] = []
        self.samples = [QLabel() for _ in range(SAMPLES)]
        for sample in self.samples:
            sample.setFixedSize(SIDE, SIDE)
        self.automatic = QCheckBox("Measure black and white from the images")
        self.projection = ChoiceBox("How a stack becomes one image", PROJECTIONS, self._project)
        self.problem = label(wrap=True)
        self.apply = Button("Apply", self._apply, role="primary")
        self.apply.setDefault(True)
        self._drawer = Worker(self, torch=False)
        self._drawer.failed.connect(lambda message, _: self.problem.setText(message))
        table = QScrollArea(widgetResizable=True)
        table.setWidget(boxed(column(self._channel_table(), None, margin=6)))
        layout = column(
            "Some of the images, on this scale. Later images are read in the same way.",
            row(*self.samples, None),
            self.automatic,
            table,
            row("Stacks", self.projection, "A change applies at once, and measures afresh.", None),
            self.problem,
            row(Button("Reset", self._reset), None, Button("Cancel", self.reject), self.apply),
            margin=14,
            grow=table,
        )
        self.setLayout(layout)
        self.resize(640, 480)
        self.automatic.clicked.connect(self._refresh)
        self.finished.connect(lambda: close_workers(self))
        self._show(images.options)

    @property
    def options(self) -> ImageOptions:
        used = {n: line for n, line in enumerate(self.rows, 1) if line.used.isChecked()}
        if not used:
            raise UserError("Choose at least one channel.")
        named = [
            f"{n}={line.colour.key}" if line.colour.key else str(n) for n, line in used.items()
        ]
        is_all = len(used) == len(self.rows) and not any(line.colour.key for line in self.rows)
        scales = [":".join(field.text().strip() for field in line[2:]) for line in used.values()]
        values = {
            "channels": "" if is_all else ",".join(named),
            "scale": "" if self.automatic.isChecked() else ",".join(scales),
            "projection": self.projection.key,
        }
        return ImageOptions.checked(values)

    def _channel_table(self) -> QGridLayout:
        grid = QGridLayout()
        for place, title in enumerate(("Colour", "Black", "White", "Gamma"), 1):
            grid.addWidget(label(title, "muted"), 0, place)
        for number in range(1, self.images.survey.counts[-1] + 1):
            colour = ChoiceBox(f"Colour of channel {number}", {})
            colour.activated.connect(lambda _, box=colour: self._pick_colour(box))
            fields = [QLineEdit() for _ in range(3)]
            line = ChannelRow(QCheckBox(f"Channel {number}"), colour, *fields)
            line.used.clicked.connect(self._refresh)
            for field, name in zip(fields, ("Black", "White", "Gamma"), strict=True):
                field.setAccessibleName(f"{name} of channel {number}")
                field.textEdited.connect(self._scale_edited)
            for place, widget in enumerate(line):
                grid.addWidget(widget, number, place)
            self.rows.append(line)
        return grid

    def _show(self, options: ImageOptions) -> None:
        self.automatic.setChecked(not options.scale)
        self.projection.show_key(options.projection)
        for number, line in enumerate(self.rows, 1):
            line.used.setChecked(not options.channels or number in options.colours)
            _offer_colours(line.colour, options.colours.get(number, ""))
        self._show_scales(self.images.preparation(options.but(channels="", scale="")))
        if options.scale:
            self._show_scales(self.images.preparation(options))
        self._refresh()

    def _show_scales(self, preparation: Preparation) -> None:
        rendering = preparation.rendering
        channels = rendering.channels if rendering else [Channel()] * len(self.rows)
        for line, channel in zip(self.rows, channels, strict=False):
            line.black.setText(f"{channel.black:.9g}")
            line.white.setText(f"{channel.white:.9g}")
            line.gamma.setText(f"{channel.gamma:g}")

    def _pick_colour(self, box: ChoiceBox) -> None:
        if box.key == OTHER:
            colour = QColorDialog.getColor(parent=self)
            _offer_colours(box, colour.name() if colour.isValid() else "")
        self._refresh()

    def _project(self, projection: str) -> None:
        """Another projection has other values, and perhaps channels, so all is measured again."""
        if projection != self.images.options.projection:
            self.images.choose(ImageOptions.checked({"projection": projection}))
            self.accept()

    def _scale_edited(self) -> None:
        self.automatic.setChecked(False)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        problem = ""
        try:
            preparation = self.images.preparation(self.options).but(size=SIDE)
        except UserError as error:
            problem = str(error)
        else:
            if self.automatic.isChecked():
                self._show_scales(preparation)
            refs = self.images.refs
            refs = refs[:: -(-len(refs) // SAMPLES)]
            self._drawer.submit(lambda: [to_qimage(preparation.load(r)) for r in refs], self._draw)
        self.problem.setText(problem)
        self.apply.disable_because(problem)

    def _draw(self, pictures: list[QImage]) -> None:
        for sample, picture in zip(self.samples, pictures, strict=False):
            sample.setPixmap(QPixmap.fromImage(picture))

    def _reset(self) -> None:
        self._show(ImageOptions())

    def _apply(self) -> None:
        self.images.choose(self.options)
        self.accept()


def _offer_colours(box: ChoiceBox, chosen: str) -> None:
    names = {name: name.capitalize() for name in (*COLOUR_NAMES, "white", chosen) if name}
    box.offer({"": "Automatic"} | names | {OTHER: "Another…"})
    box.show_key(chosen)
