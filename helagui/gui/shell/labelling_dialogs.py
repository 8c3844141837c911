"""Asking which folders are the classes, or which of a table's columns hold the labels."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QRadioButton, QWidget

from helagui.core.base.errors import listing
from helagui.core.data.labelling import NO_COLUMN, ROLES, Labelling, Nesting, UnclearColumns
from helagui.core.export.sheets import Cell, Sheet
from helagui.gui.widgets.basics import Button, ChoiceBox, label, menu_text
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.tables import SheetView

SHOWN_ROWS = 20
_TITLES = {
    "file": "Image file",
    "label": "Label",
    "group": "Specimen or patient",
    "split": "Train or test",
}
Answer = Callable[[Labelling], object]


def ask_labelling(parent: QWidget, question: Nesting | UnclearColumns, answer: Answer) -> None:
    if isinstance(question, Nesting):
        DepthDialog(parent, question, answer).open()
    else:
        ColumnsDialog(parent, question, answer).open()


class _Question(QDialog):
    def __init__(self, parent: QWidget, title: str, answer: Answer) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.apply = Button("Open", self.accept, role="primary")
        self.apply.setDefault(True)
        self.buttons = row(None, Button("Cancel", self.reject), self.apply)
        self.accepted.connect(lambda: answer(self.labelling))

    @property
    def labelling(self) -> Labelling:
        raise NotImplementedError


class DepthDialog(_Question):
    def __init__(self, parent: QWidget, nesting: Nesting, answer: Answer) -> None:
        super().__init__(parent, "Which folders are the classes?", answer)
        self.depths: list[QRadioButton] = []
        layout = column(label(f"The folders hold folders: {nesting.doubt}.", wrap=True), margin=14)
        for classes in nesting.levels:
            self.depths.append(
                QRadioButton(menu_text(f"{len(classes):,} classes: {listing(classes, 3)}"))
            )
            layout.addWidget(self.depths[-1])
        self.depths[0].setChecked(True)
        why = "Folders within a class are its specimens. No specimen is tested on its own images."
        layout.addWidget(label(why, "muted", wrap=True))
        layout.addLayout(self.buttons)
        self.setLayout(layout)
        self.setMinimumWidth(480)

    @property
    def labelling(self) -> Labelling:
        return Labelling(class_depth=[depth.isChecked() for depth in self.depths].index(True) + 1)


class ColumnsDialog(_Question):
    def __init__(self, parent: QWidget, table: UnclearColumns, answer: Answer) -> None:
        super().__init__(parent, f"The columns of {table.path.name}", answer)
        self._header = header = table.rows[0]
        names = [name or f"column {place + 1}" for place, name in enumerate(header)]
        self.columns: dict[str, ChoiceBox] = {}
        form = QFormLayout()
        for role in ROLES:
            entries = {None: "Choose…" if role in ROLES[:2] else "None"} | dict(enumerate(names))
            self.columns[role] = ChoiceBox(_TITLES[role], entries, lambda _: self._check())
            self.columns[role].show_key(table.found.get(role))
            form.addRow(_TITLES[role], self.columns[role])
        padding: list[Cell] = [""] * len(header)
        cells = [[*line, *padding][: len(header)] for line in table.rows[1 : SHOWN_ROWS + 1]]
        preview = SheetView("The table's first rows")
        preview.show_sheet(Sheet(names, cells))
        problem = label(table.problem, wrap=True)
        self.setLayout(column(problem, preview, form, self.buttons, margin=14, grow=preview))
        self.resize(640, 460)
        self._check()

    @property
    def labelling(self) -> Labelling:
        names = {f"{role}_column": self._name(box.key) for role, box in self.columns.items()}
        return Labelling.checked(names)

    def _name(self, place: int | None) -> str:
        """Its header, or its number where that would not tell it from the others."""
        if place is None:
            return NO_COLUMN
        name, others = self._header[place], [cell.casefold() for cell in self._header]
        is_telling = name not in ("", NO_COLUMN) and others.count(name.casefold()) == 1
        return name if is_telling else str(place + 1)

    def _check(self) -> None:
        file, labels = self.columns["file"].key, self.columns["label"].key
        is_ready = None not in (file, labels) and file != labels
        self.apply.disable_because("" if is_ready else "Choose a file column and a label column.")
