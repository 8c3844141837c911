"""What a user may have to say about how files name their classes, and the questions that ask it."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from helagui.core.base.errors import UserError, listing
from helagui.core.base.records import Record

ROLES = ("file", "label", "group", "split")
NO_COLUMN = "none"


class Labelling(Record):
    class_depth: int | None = Field(None, ge=1)
    """How many levels of folders name a class. The level below them names its groups."""
    file_column: str = ""
    """Each is a table's header, or its place counted from 1. Empty leaves it to be recognised."""
    label_column: str = ""
    group_column: str = ""
    split_column: str = ""

    @property
    def columns(self) -> dict[str, str]:
        """The chosen ones, by their role."""
        return {role: name for role in ROLES if (name := getattr(self, f"{role}_column"))}


@dataclass(frozen=True)
class Nesting:
    """Folders within folders, which may be classes or the specimens of a class."""

    levels: tuple[tuple[str, ...], ...]
    """The classes that each class depth gives, from 1."""

    @property
    def doubt(self) -> str:
        outer, inner = len(self.levels[0]), len(self.levels[1])
        each = f"{inner // outer} specimens" if inner % outer == 0 else f"{inner} specimens in all"
        return f"this may be {outer} classes of {each}, or {len(self.levels[-1])} classes"

    @property
    def note(self) -> str:
        return (
            f"{self.doubt}, as it is now read. If the inner folders are specimens, pass "
            f"--class-depth 1, or else --class-depth {len(self.levels)}"
        )


class UnclearColumns(UserError):
    """A table whose columns the user has to pick."""

    def __init__(
        self, problem: str, path: Path, rows: list[list[str]], found: dict[str, int], role: str = ""
    ) -> None:
        """`rows` start with the header. `found` has a guess for some roles; `role` is in doubt."""
        advice = "Name them with --file-column and --label-column, or head them 'file' and 'label'"
        if role:
            advice = f"Name the right one with --{role}-column, or head only that one '{role}'"
        super().__init__(f"{problem} Its columns are {listing(rows[0], 12)}. {advice}.")
        self.problem, self.path, self.rows, self.found = problem, path, rows, found
