"""Data sets described by a CSV or XLSX table of file names and labels."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import chardet
from python_calamine import CalamineError, CalamineWorkbook

from helagui.core.base.errors import UserError, listing
from helagui.core.base.limits import MAX_TABLE_BYTES
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.layouts.file_index import FileIndex
from helagui.core.data.layouts.folders import class_name, split_named

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
Rows = list[list[str]]
WESTERN_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ENCODINGS = (*WESTERN_ENCODINGS, "kz1048", "iso8859-10")
"""chardet takes no preferred encoding, so these two tilt it to Windows-1252.

KZ-1048 is Windows-1251 for all Russian text, but as the rarer code page it loses a tie. ISO-8859-10
often leads on a lone accent, and chardet then gives its place to Windows-1252. With cp1251 itself,
or with further code pages, many times more short Western tables are misread.
"""

# For each column, the headers that mean it: the first group that has a match decides.
_HEADERS = {
    "file": (
        "(image|img|photo|picture)?(file|path|file(name|path))",
        "(image|img|photo|picture)(name)?",
        "(image|img)?id|name",
    ),
    "label": ("label(name)?|class(name|label)?", "categor(y|ie)|species|target|diagnosis|type|tag"),
    "group": ("group(id)?", "(specimen|patient|batch|subject)(id|no|number)?"),
    "split": ("split", "partition", "subset", "set"),
}


class NoHeader(UserError):
    """A table that is not one of labels."""


def read_label_table(path: Path, encodings: tuple[str, ...] = ENCODINGS) -> Dataset:
    """The images are looked for beside and below the table."""
    rows, start, columns = _find_header(path, encodings)
    index = FileIndex(path.parent)
    items: dict[str, Item] = {}
    skipped = []
    has_splits = "split" in columns and any(
        split_named(row[columns["split"]])
        for row in rows[start + 1 :]
        if columns["split"] < len(row)
    )
    for line, row in enumerate(rows[start + 1 :], start + 2):
        cells = defaultdict(str, {role: row[at] for role, at in columns.items() if at < len(row)})
        if not (cells["file"] or cells["label"]) or row == rows[start]:
            continue
        where = f"row {line} of {path.name}"
        if any(row[len(rows[start]) :]):
            raise UserError(f"There are more cells than headers in {where}. Quote its text.")
        files = index.find(cells["file"])
        if len(files) > 1:
            raise UserError(
                f"{cells['file']} in {where} could be {listing(files)}. Add its folder."
            )
        if not files or not cells["label"]:
            problem = "gives it no label" if files else "names a file that was not found"
            skipped.append(Remark(cells["file"], f"{where} {problem}"))
            continue
        item = Item(files[0], cells["label"], split_named(cells["split"]), cells["group"])
        if has_splits and cells["split"] and not item.split:
            problem = f"puts it in {cells['split']!r}, which is not train, val or test"
            skipped.append(Remark(cells["file"], f"{where} {problem}"))
            continue
        if (earlier := items.setdefault(item.ref, item)).label != item.label:
            raise UserError(
                f"{cells['file']} is labelled {item.label} in {where}, and {earlier.label} before."
            )
        if item.split in ("val", "test") and earlier.split != "test":  # Listed twice: held out.
            items[item.ref] = item
    if not items:
        cause = skipped[0].reason if skipped else "it has no rows below its header"
        raise UserError(f"{path.name} labels no image in or below its folder: {cause}.")
    _refuse_near_twins({item.label for item in items.values()}, path)
    ordered = sorted(items.values(), key=lambda item: class_name(item.ref))
    return Dataset(path.stem, ordered, skipped=skipped)


def _find_header(path: Path, encodings: tuple[str, ...]) -> tuple[Rows, int, dict[str, int]]:
    for rows in _as_rows(path, encodings):
        for start, row in enumerate(rows[:50]):
            columns = _columns(row, path)
            if {"file", "label"} <= columns.keys():
                return rows, start, columns
    raise NoHeader(
        f"{path.name} has no header row that names a file column and a label column. "
        "Head them 'file' and 'label'."
    )


def _columns(row: list[str], path: Path) -> dict[str, int]:
    headers = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    matches = {}
    for role, patterns in _HEADERS.items():
        for pattern in patterns:
            if found := [i for i, h in enumerate(headers) if re.fullmatch(f"({pattern})s?", h)]:
                matches[role] = found
                break
    if {"file", "label"} <= matches.keys():
        for role, found in matches.items():
            if len(found) > 1:
                raise UserError(
                    f"In {path.name}, any of {listing([row[i] for i in found])} could be the "
                    f"{role} column. Head only the right one '{role}'."
                )
    return {role: found[0] for role, found in matches.items()}


def _as_rows(path: Path, encodings: tuple[str, ...]) -> Iterator[Rows]:
    """Each way to read the file as rows of text: by sheet, or by separator."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UserError(f"{path.name} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table.")
    try:
        if path.suffix.lower() == ".xlsx":
            book = CalamineWorkbook.from_path(path)
            for name in book.sheet_names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                yield [[_text(cell) for cell in row] for row in cells]
            return
        content = path.read_bytes()
        found = chardet.detect(content, max_bytes=MAX_TABLE_BYTES, include_encodings=encodings)
        text = content.decode(found["encoding"] or "utf-8")
        for separator in ",;\t|":
            lines = io.StringIO(text, newline=None)
            rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            yield [[_text(cell) for cell in row] for row in rows]
    except (CalamineError, csv.Error, UnicodeDecodeError) as error:
        raise UserError(f"{path.name} cannot be read as a table ({error}).") from error


def _text(cell: object) -> str:
    return class_name(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell))


def _refuse_near_twins(labels: set[str], path: Path) -> None:
    """'Oak' and 'oak' are a slip or two classes; single letters in both cases are an alphabet."""
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[label.casefold()].append(label)
    for key, twins in spellings.items():
        if len(twins) > 1 and len(key) > 1:
            raise UserError(
                f"The labels {listing([repr(twin) for twin in twins])} in {path.name} differ only "
                "in case. Spell them alike, or give them distinct names."
            )
