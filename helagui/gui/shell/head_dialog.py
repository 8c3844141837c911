"""Setting a head's parameters."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from helagui.core.base.errors import UserError
from helagui.core.classify.heads import HEADS, head_named
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.layouts import column, row


class HeadDialog(QDialog):
    def __init__(self, parent: QWidget, head: str, chosen: Callable[[str], object]) -> None:
        """`head`, and what `chosen` is given, are NAME or NAME:key=value,..."""
        super().__init__(parent)
        self._name, _, settings = head.partition(":")
        self._chosen, declared = chosen, HEADS[self._name]
        typed = dict(setting.strip().partition("=")[::2] for setting in settings.split(","))
        self.setWindowTitle(declared.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fields: dict[str, QLineEdit] = {}
        self.problem = label(wrap=True)
        self.apply = Button("Apply", self._apply, role="primary")
        self.apply.setDefault(True)
        form = QFormLayout()
        for key, parameter in declared.parameters.items():
            title = key.replace("_", " ").capitalize()
            field = self.fields[key] = QLineEdit(placeholderText=str(parameter.default))
            field.setAccessibleName(title)
            field.setText(typed.get(key, ""))
            field.textChanged.connect(self._check)
            form.addRow(title, field)
            form.addRow("", label(parameter.about, "muted"))
        buttons = row("An empty field means the default.", None, Button("Cancel", self.reject))
        buttons.addWidget(self.apply)
        self.setLayout(column(form, self.problem, None, buttons, margin=14))
        self._check()

    @property
    def head(self) -> str:
        typed = {key: field.text().strip() for key, field in self.fields.items()}
        settings = ",".join(f"{key}={text}" for key, text in typed.items() if text)
        return f"{self._name}:{settings}" if settings else self._name

    def _check(self) -> None:
        problem = ""
        try:
            head_named(self.head)
        except UserError as error:
            problem = str(error)
        self.problem.setText(problem)
        self.apply.disable_because(problem)

    def _apply(self) -> None:
        self._chosen(self.head)
        self.accept()
