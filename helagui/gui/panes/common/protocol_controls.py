"""Choosing a protocol."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from helagui.core.data.episodes import Protocol
from helagui.gui.widgets.basics import ChoiceBox, NumberBox
from helagui.gui.widgets.layouts import row

SPLIT_TITLES = {"train": "Train", "val": "Validation", "test": "Test", "all": "All"}


class ProtocolControls(QWidget):
    """Ways, shots, queries, seed and the classes to draw from."""

    def __init__(self, change: Callable[..., object], *extra: str) -> None:
        super().__init__()
        limits = {"ways": (2, 200), "shots": (1, 200), "queries": (1, 200), "seed": (0, 9999)}
        limits |= dict.fromkeys(extra, (1, 100_000))

        def number_box(name: str, low: int, high: int) -> NumberBox:
            return NumberBox(name.capitalize(), low, high, lambda value: change(**{name: value}))

        self.numbers = {name: number_box(name, *span) for name, span in limits.items()}
        self.split = ChoiceBox(
            "Classes to draw from", SPLIT_TITLES, lambda split: change(split=split)
        )
        self.numbers["seed"].setPrefix("seed ")
        suffixes = {
            "ways": "-way",
            "shots": "-shot",
            "queries": " queries",
            "episodes": " episodes",
        }
        for name, box in self.numbers.items():
            box.setSuffix(suffixes.get(name, ""))
        self.setLayout(row(self.split, *self.numbers.values()))

    def show_protocol(self, protocol: Protocol) -> None:
        self.split.show_key(protocol.split)
        for name, box in self.numbers.items():
            box.show_value(getattr(protocol, name))
