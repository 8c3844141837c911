"""Which row of a table is its header, and which columns hold the files and their labels."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from helagui.core.base.errors import listing
from helagui.core.data.labelling import NO_COLUMN, UnclearColumns
from helagui.core.data.layouts import label_studio
from helagui.core.data.layouts.table_files import (
    JSON_SUFFIXES,
    NoTable,
    Rows,
    labels_in,
    ways_to_read,
)
from helagui.core.images.kinds import DICOM_SUFFIXES, SUFFIXES

# For each column, the headers that mean it: the first group that has a match decides.
_HEADERS = {
    "file": (
        "(image|img|photo|picture)?(file|path|file(name|path))",
        "(image|img|photo|picture)(name)?",
        "(image|img)?id|name",
    ),
    "label": (
        "label(name)?|class(name|label)?",
        "categor(y|ie)|species|target|diagnosis|type|tag",
        "choice",
    ),
    "group": ("group(id)?", "(specimen|patient|batch|subject)(id|no|number)?"),
    "split": ("split", "partition", "subset", "set"),
}
_ON, _OFF = {"1", "1.0", "1,0", "true"}, {"0", "0.0", "0,0", "false", ""}
_NO_CLASS = ("unlabeled", "unlabelled")
HEADER_WITHIN = 50


class UnknownColumns(UnclearColumns):
    """No header names a file and a label, so it may be a table of something else."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Rows
    first_row: int
    """The number that a user sees beside the first of `rows`."""
    columns: dict[str, int] = field(default_factory=dict)
    """The place of each role's column."""
    one_hot: tuple[int, ...] = ()
    """In place of a label column, those that are each headed by a class and hold 0 or 1."""
    is_json: bool = False

    @property
    def is_label_studio(self) -> bool:
        return label_studio.is_export(list(map(_plain, self.header)))

    def name_of(self, row: int) -> str:
        return f"record {row + 1}" if self.is_json else f"row {self.first_row + row}"

    def cell(self, row: list[str], role: str) -> str:
        return _at(row, self.columns[role]) if role in self.columns else ""

    def labels(self, row: list[str]) -> list[str]:
        if not self.one_hot:
            return labels_in(self.cell(row, "label"))
        names = (self.header[place] for place in self.one_hot if _at(row, place).lower() in _ON)
        return [name for name in names if name.lower() not in _NO_CLASS]


def read_table(path: Path, encodings: tuple[str, ...], chosen: dict[str, str]) -> Table:
    """`chosen` names the columns of some roles, and the rest are recognised."""
    ways = []
    for rows in ways_to_read(path, encodings):
        ways.append(rows)
        for start, header in enumerate(rows[:HEADER_WITHIN]):
            named = {role: _places(header, name) for role, name in chosen.items()}
            if table := _table(Table(header, rows[start + 1 :], start + 2), named, chosen, path):
                return table
    whole = _widest(ways, path)
    named = {role: _places(whole.header, name, by_number=True) for role, name in chosen.items()}
    if table := _table(whole, named, chosen, path):
        return table
    rows, found = [whole.header, *whole.rows], _guesses(whole)
    for role, name in chosen.items():
        if not named[role] and name != NO_COLUMN:
            raise UnknownColumns(f"{path.name} has no column {name!r}.", path, rows, found)
    problem = f"{path.name} has no header row that names a file column and a label column."
    raise UnknownColumns(problem, path, rows, found)


def _table(
    table: Table, named: dict[str, list[int]], chosen: dict[str, str], path: Path
) -> Table | None:
    """With its columns, if this header gives all that are needed."""
    if any(not places and chosen[role] != NO_COLUMN for role, places in named.items()):
        return None
    taken = {place for places in named.values() for place in places}
    matches = {
        role: places for role, places in (_recognised(table, taken) | named).items() if places
    }
    if "file" not in matches:
        return None
    one_hot = () if "label" in chosen else _one_hot(table, matches)
    if one_hot:
        matches = {role: places for role, places in matches.items() if places[0] not in one_hot}
    elif "label" not in matches:
        return None
    columns = {role: places[0] for role, places in matches.items()}
    for role, places in matches.items():
        if len(places) > 1:
            names = listing([table.header[place] for place in places])
            problem = f"In {path.name}, any of {names} could be the {role} column."
            raise UnclearColumns(problem, path, [table.header, *table.rows], columns, role)
    is_json = path.suffix.lower() in JSON_SUFFIXES
    return replace(table, columns=columns, one_hot=one_hot, is_json=is_json)


def _recognised(table: Table, taken: set[int]) -> dict[str, list[int]]:
    free = {place: _plain(name) for place, name in enumerate(table.header) if place not in taken}
    matches = {}
    for role, patterns in _HEADERS.items():
        for pattern in patterns:
            if found := [at for at, name in free.items() if re.fullmatch(f"({pattern})s?", name)]:
                matches[role] = found
                break
    if table.is_label_studio:  # Its users name the image and the choice as they like.
        own = label_studio.OWN_COLUMNS
        matches["file"] = [at for at in _file_columns(table) if at in free] or matches.get(
            "file", []
        )
        used = {place for places in matches.values() for place in places}
        rest = [at for at, name in free.items() if name and name not in own and at not in used]
        matches.setdefault("label", rest)
    return matches


def _one_hot(table: Table, matches: dict[str, list[int]]) -> tuple[int, ...]:
    """The columns of 0 and 1, if between them they give most rows one label."""
    rows = [row for row in table.rows if _at(row, matches["file"][0]) and row != table.header]
    places = tuple(
        place
        for place, name in enumerate(table.header)
        if name and place not in matches["file"] and _is_flag(rows, place)
    )
    if len(places) < 2 or not set(matches.get("label", ())) <= set(places):
        return ()
    single = sum(sum(_at(row, place).lower() in _ON for place in places) == 1 for row in rows)
    # A class may be called "target", but only a perfect fit outweighs such a header.
    fits = (
        single == len(rows) and len(places) > 2 if "label" in matches else 2 * single >= len(rows)
    )
    return places if fits else ()


def _is_flag(rows: Rows, place: int) -> bool:
    cells = (_at(row, place).lower() for row in rows)
    return all(cell in _ON or cell in _OFF for cell in cells) and any(_at(r, place) for r in rows)


def _widest(ways: list[Rows], path: Path) -> Table:
    """The likeliest header, where no name gave it away. Columns with none are numbered."""
    widths = [
        (sum(map(bool, row)), -way, -start)
        for way, rows in enumerate(ways)
        for start, row in enumerate(rows[:HEADER_WITHIN])
    ]
    width, way, start = max(widths, default=(0, 0, 0))
    if width < 2:
        raise NoTable(
            f"{path.name} has no header row that names a file column and a label column. "
            "Head them 'file' and 'label'."
        )
    rows, start = ways[-way], -start
    while start and sum(map(bool, rows[start - 1])) > 1:  # A header may have a blank cell.
        start -= 1
    if any(map(_names_image, rows[start])):
        return Table([f"column {n + 1}" for n in range(len(rows[start]))], rows[start:], start + 1)
    return Table(rows[start], rows[start + 1 :], start + 2)


def _guesses(table: Table) -> dict[str, int]:
    matches = _recognised(table, set())
    matches["file"] = _file_columns(table) or matches.get("file", [])
    return {role: places[0] for role, places in matches.items() if places}


def _file_columns(table: Table) -> list[int]:
    rows = table.rows[:HEADER_WITHIN]
    return [at for at in range(len(table.header)) if any(_names_image(_at(r, at)) for r in rows)]


def _places(header: list[str], name: str, by_number: bool = False) -> list[int]:
    if name == NO_COLUMN:
        return []
    places = [place for place, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if by_number and not places and name.isdecimal() and 0 < int(name) <= len(header):
        return [int(name) - 1]
    return places if by_number or not name.isdecimal() else []


def _names_image(cell: str) -> bool:
    return cell.lower().endswith((*SUFFIXES, *DICOM_SUFFIXES, ".bmp", ".gif"))


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _at(row: list[str], place: int) -> str:
    return row[place] if place < len(row) else ""
