"""A dialog that writes a sweep file, and starts it here or on a cluster."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from helagui.core.base.errors import UserError
from helagui.core.data.sources import Source
from helagui.core.runs.planning import parse_value
from helagui.core.runs.presets import preset
from helagui.core.runs.sweep import Cluster, Sweep
from helagui.gui.widgets.basics import Button, ChoiceBox, NumberBox, label
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.pickers import pick_target


class SweepDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        source: Source,
        recipe: str,
        changes: dict[str, Any],
        start: Callable[[Sweep, str, str], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sweep")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.source, self._start = source, start
        self.changes = {key: value for key, value in changes.items() if key != "seed"}
        self.name = QLineEdit("sweep")
        self.presets = QLineEdit(recipe)
        self.seeds = QLineEdit("0, 1, 2")
        self.data = QLineEdit(placeholderText="Optional: fc100, or a folder; separated by commas")
        self.grid = QPlainTextEdit(
            placeholderText="One setting a line, such as\nwidth = 16, 32\nlosses.bound = 0, 0.1"
        )
        self.grid.setTabChangesFocus(True)
        self.place = ChoiceBox(
            "Where to run", {"here": "This computer", "slurm": "Slurm cluster"}, self.refresh
        )
        self.partition = QLineEdit(placeholderText="The cluster's default")
        self.gpus = NumberBox("GPUs a run", 0, 1)
        self.limit = NumberBox("Time limit in minutes", 2, 100_000)
        self.gpus.setValue(Cluster().gpus)
        self.limit.setValue(Cluster().minutes)
        self.form = QFormLayout()
        for name, field in {
            "Name": self.name,
            "Data": label(source.title),
            "More data": self.data,
            "Presets": self.presets,
            "Seeds": self.seeds,
            "Grid": self.grid,
            "Run on": self.place,
            "Partition": self.partition,
            "GPUs a run": self.gpus,
            "Time limit (min)": self.limit,
        }.items():
            field.setAccessibleName(name)
            self.form.addRow(name, field)
        self.count = label(wrap=True)
        self.save = Button("Save as a file…", self._save, hint="For `helagui sweep FILE.toml`")
        self.go = Button("Start", self._accept, role="primary")
        self.setLayout(
            column(
                self.form,
                self.count,
                row(self.save, None, Button("Cancel", self.reject), self.go),
                margin=14,
            )
        )
        self.resize(520, 430)
        for line in (self.data, self.presets, self.seeds, self.grid):
            line.textChanged.connect(self.refresh)
        self.refresh()

    def sweep(self) -> Sweep:
        grid = {}
        for line in filter(str.strip, self.grid.toPlainText().splitlines()):
            key, equals, values = line.partition("=")
            if not equals:
                raise UserError(f"Write “{line}” as SETTING = VALUE, VALUE.")
            grid[key.strip().lower()] = _values(values)
        cluster = {
            "partition": self.partition.text(),
            "gpus": self.gpus.value(),
            "minutes": self.limit.value(),
        }
        sweep = Sweep.checked(
            {
                "data": [self.source, *map(str, _values(self.data.text()))],
                "preset": _values(self.presets.text()),
                "seeds": _values(self.seeds.text()),
                "settings": {key: value for key, value in self.changes.items() if key not in grid},
                "grid": grid,
                "cluster": cluster,
            }
        )
        for name in sweep.preset:
            for change in [{}, *({key: value} for key in grid for value in grid[key])]:
                preset(name, change)
        return sweep

    def refresh(self, *_: object) -> None:
        for field in (self.partition, self.gpus, self.limit):
            self.form.setRowVisible(field, self.place.key == "slurm")
        problem = ""
        try:
            self.count.setText(
                f"{len(self.sweep()):,} runs, each tested at 1 and 5 shots when it ends."
            )
        except UserError as error:
            self.count.setText(problem := str(error))
        self.save.disable_because(problem)
        self.go.disable_because(problem)

    def _save(self) -> None:
        if path := pick_target(self, self.name.text(), {".toml": "Sweep"}):
            self.sweep().to_toml(path)

    def _accept(self) -> None:
        self._start(self.sweep(), self.name.text(), self.place.key)
        self.accept()


def _values(text: str) -> list[Any]:
    listed = parse_value(f"[{text}]")
    return (
        listed
        if isinstance(listed, list)
        else [parse_value(p) for p in text.split(",") if p.strip()]
    )
