"""Fields for every training setting, made from their declarations."""

from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from helagui.core.runs.planning import flat_settings, parse_value
from helagui.core.runs.presets import LOSS_NAMES
from helagui.core.runs.settings import Settings
from helagui.gui.widgets.basics import ChoiceBox, plain_tooltip
from helagui.gui.widgets.layouts import column

COMMON = ("minutes", "steps", "attention", "divergence", "seed")
_RARE = [
    key for key in Settings.model_fields if key not in (*COMMON, "preset", "losses", "unsized")
]


class SettingsForm(QWidget):
    """Shows a preset's settings, and keeps only what the user changed."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.changes: dict[str, Any] = {}
        self.fields: dict[str, QCheckBox | ChoiceBox | QLineEdit] = {}
        self.more = self._section([*_RARE, *(f"losses.{name}" for name in LOSS_NAMES)])
        self.more.hide()
        toggle = QCheckBox("More settings")
        toggle.toggled.connect(self.more.setVisible)
        self.setLayout(column(self._section(list(COMMON)), toggle, self.more))
        for before, after in pairwise(COMMON):
            QWidget.setTabOrder(self.fields[before], self.fields[after])

    def show_settings(self, settings: Settings) -> None:
        values = flat_settings(settings)
        for key, field in self.fields.items():
            value = values.get(key, 0)
            with QSignalBlocker(field):
                if isinstance(field, QCheckBox):
                    field.setChecked(value)
                elif isinstance(field, ChoiceBox):
                    field.show_key(value)
                elif not field.hasFocus():
                    is_open = key in settings.unsized or (key in ("minutes", "steps") and not value)
                    field.setText("" if is_open else _text(value))
                    field.setPlaceholderText("auto" if key in settings.unsized else "")

    def set_value(self, key: str, value: Any) -> None:
        if key in ("minutes", "steps"):  # Either one says how long to train.
            self.changes = {k: v for k, v in self.changes.items() if k not in ("minutes", "steps")}
        self.changes[key] = value
        if value == "":
            del self.changes[key]
        self.changed.emit()

    def _section(self, keys: list[str]) -> QWidget:
        section = QWidget()
        form = QFormLayout(section)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for key in keys:
            name = key.removeprefix("losses.").replace("_", " ").capitalize()
            if key.startswith("losses."):
                name += " loss"
            self.fields[key] = field = self._field(key, name)
            about = Settings.model_fields[key.partition(".")[0]].description
            field.setToolTip(plain_tooltip(f"{about} ({key})"))
            field.setAccessibleName(name)
            form.addRow(name, field)
        return section

    def _field(self, key: str, name: str) -> QCheckBox | ChoiceBox | QLineEdit:
        kind = Settings.model_fields[key.partition(".")[0]].annotation
        if kind is bool:
            box = QCheckBox()
            box.toggled.connect(lambda on: self.set_value(key, on))
            return box
        if get_origin(kind) is Literal:
            names = {
                value: "KL" if value == "kl" else value.capitalize() for value in get_args(kind)
            }
            return ChoiceBox(name, names, lambda value: self.set_value(key, value))
        line = QLineEdit()
        line.setMinimumWidth(70)
        line.textEdited.connect(lambda text: self.set_value(key, parse_value(text)))
        return line


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_text, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)
