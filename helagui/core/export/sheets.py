"""A table, and the file formats it is written in. Text in it stays text in all of them."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Self

from helagui.core.base.errors import UserError
from helagui.core.base.files import require_free, valid_text, write

Cell = str | int | float | bool | None
XLSX_ROWS, XLSX_COLUMNS = 2**20, 2**14


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    """Footnotes. CSV has no place for them, so nothing that a reader must know is only here."""

    @property
    def grid(self) -> list[list[Cell]]:
        """The header, then the rows."""
        return [list(self.columns), *self.rows]

    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def only(self, *columns: str) -> "Sheet":
        rows = [[record[column] for column in columns] for record in self.records()]
        return Sheet(list(columns), rows, self.notes)

    def sorted_by(self, column: str) -> Self:
        """Numbers from the highest, then text in alphabetical order."""
        if column not in self.columns:
            raise UserError(
                f"There is no column {column!r}. Choose from {', '.join(self.columns)}."
            )

        def key(row: list[Cell]) -> tuple[float, str]:
            cell = row[self.columns.index(column)]
            number = re.match(r"-?[\d.]+(?= ±|$)", as_text(cell))
            return (
                -float(number[0]) if number and number[0].count(".") < 2 else inf,
                as_text(cell),
            )

        return replace(self, rows=sorted(self.rows, key=key))

    def save(self, path: Path, overwrite: bool = False) -> None:
        check_table_target(path, overwrite)
        write(path, TABLE_FORMATS[path.suffix.lower()](self))

    def latex(self) -> str:
        header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in self.grid)
        lines = [
            r"% Needs \usepackage{booktabs}",
            rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            *(f"\n{latex_text(note)}" for note in self.notes),
        ]
        return "\n".join(lines) + "\n"


def check_table_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in TABLE_FORMATS:
        raise UserError(f"{path.name} needs one of these extensions: {', '.join(TABLE_FORMATS)}.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Choose another name for the table.")
    require_free(path, overwrite)


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else valid_text(str(cell))


def _csv(sheet: Sheet) -> bytes:
    def defused(cell: Cell) -> str:
        """A spreadsheet would run text that starts like a formula; an apostrophe stops it."""
        text = as_text(cell)
        risky = isinstance(cell, str) and re.match(r"\s*[=+@\-]|[\t\r]", text)
        return f"'{text}" if risky and not re.fullmatch(r"[+\-]?[\d.]+( ± [\d.]+)?", text) else text

    file = io.StringIO()
    csv.writer(file).writerows(map(defused, row) for row in sheet.grid)
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark.


def _xlsx(sheet: Sheet) -> bytes:
    import xlsxwriter

    notes: list[list[Cell]] = [[note] for note in ["", *sheet.notes] if sheet.notes]
    rows = [*sheet.grid, *notes]
    if len(rows) > XLSX_ROWS or len(sheet.columns) > XLSX_COLUMNS:  # The rest would be dropped.
        raise UserError("This table is too large for an Excel sheet. Save it as .csv.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet()
        page.set_row(0, None, book.add_format({"bold": True}))
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, str):
                    page.write_string(y, x, as_text(cell))
                else:
                    page.write(y, x, cell)
        page.freeze_panes(1, 0)
        page.autofit(400)
    return file.getvalue()


def markdown(sheet: Sheet) -> str:
    def escape(cell: Cell) -> str:
        return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", " ".join(as_text(cell).split()))

    rows = sheet.grid
    rows.insert(1, ["---"] * len(sheet.columns))
    table = "".join(f"| {' | '.join(map(escape, row))} |\n" for row in rows)
    return table + "".join(f"\n{escape(note)}\n" for note in sheet.notes)


_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # After a line break, these would be its options.
)


def latex_text(cell: Cell) -> str:
    return " ".join(as_text(cell).split()).translate(_LATEX)


TABLE_FORMATS: dict[str, Callable[[Sheet], str | bytes]] = {
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".md": markdown,
    ".tex": lambda sheet: sheet.latex(),
    ".json": lambda sheet: json.dumps({"rows": sheet.records(), "notes": sheet.notes}, indent=1),
}
