"""A CSV, XLSX or JSON file as rows of text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet
from python_calamine import CalamineError, CalamineWorkbook

from helagui.core.base.errors import UserError
from helagui.core.base.limits import MAX_TABLE_BYTES
from helagui.core.data.layouts.folders import class_name
from helagui.core.data.layouts.label_studio import flatten_task

JSON_SUFFIXES = (".json", ".jsonl")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
Rows = list[list[str]]
WESTERN_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ENCODINGS = (*WESTERN_ENCODINGS, "kz1048", "iso8859-10")
"""chardet takes no preferred encoding, so these two tilt it to Windows-1252.

KZ-1048 is Windows-1251 for all Russian text, but as the rarer code page it loses a tie. ISO-8859-10
often leads on a lone accent, and chardet then gives its place to Windows-1252. With cp1251 itself,
or with further code pages, many times more short Western tables are misread.
"""
_DEFUSED = re.compile(r"\A'(?=\s*[=+@\-]|[\t\r])")
"""The apostrophe that keeps a spreadsheet from running a CSV's text as a formula."""


class NoTable(UserError):
    """A file that holds no table of labels, whichever columns are picked."""


def ways_to_read(path: Path, encodings: tuple[str, ...]) -> Iterator[Rows]:
    """By sheet, or by separator. In JSON, each record is a row, below a row of their keys."""
    is_json = path.suffix.lower() in JSON_SUFFIXES
    refusal = NoTable if is_json else UserError  # Most JSON files are of other things.
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise refusal(f"{path.name} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table.")
    try:
        if is_json:
            yield _json_rows(path)
        elif path.suffix.lower() == ".xlsx":
            book = CalamineWorkbook.from_path(path)
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                yield [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        else:
            content = path.read_bytes()
            found = chardet.detect(content, max_bytes=MAX_TABLE_BYTES, include_encodings=encodings)
            text = content.decode(found["encoding"] or "utf-8")
            for separator in ",;\t|":
                lines = io.StringIO(text, newline=None)
                rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
                yield [[_text(_DEFUSED.sub("", cell)) for cell in row] for row in rows]
    except (CalamineError, csv.Error, ValueError, RecursionError) as error:
        raise refusal(f"{path.name} cannot be read as a table ({error}).") from error


def labels_in(cell: str) -> list[str]:
    """Tools write several labels as a JSON list, or as {"choices": [...]}."""
    if cell.startswith(('["', '{"choices"')) or cell == "[]":
        try:
            found = json.loads(cell)
            return list(map(_text, found["choices"] if isinstance(found, dict) else found))
        except (ValueError, TypeError):
            pass
    return [cell] if cell else []


def _json_rows(path: Path) -> Rows:
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content))
    if path.suffix.lower() == ".jsonl":
        lines = io.StringIO(text, newline=None)
        records = [_line(line, n) for n, line in enumerate(lines, 1) if line.strip()]
    else:
        records = json.loads(text)
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise NoTable(f"{path.name} is not a list of records, each with a file and a label.")
    records = [flat for record in records for flat in flatten_task(record)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    return [list(map(_text, keys)), *([_text(r.get(key)) for key in keys] for r in records)]


def _line(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number}: {error.msg}") from error


def _text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case list():
            return json.dumps(list(map(_text, cell)))
        case dict():
            return json.dumps(cell)
    return class_name(str(cell))
