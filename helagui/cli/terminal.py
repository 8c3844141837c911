"""Progress and remarks go to stderr; only a command's answer goes to stdout."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helagui.core.export.sheets import Sheet


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """Control characters in a file's name must not reach the terminal as commands."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def answer(as_json: bool, values: dict[str, Any], text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows cannot take every letter.
    text = json.dumps(values) if as_json else printable(text)
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def remark(verb: str, remarks: Iterable[tuple[str, str]]) -> None:
    for file, reason in remarks:
        tell(f"{verb} {file}: {reason}.")


def table_text(sheet: "Sheet") -> str:
    from helagui.core.export.sheets import as_text

    rows = [[as_text(c) for c in row] for row in sheet.grid]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*lines, *sheet.notes])


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal; elsewhere, a line every few seconds. The cache is trimmed afterwards."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    from helagui.core.base.cache import trim_cache
    from helagui.core.base.progress import listening

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn()
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task, told = bar.add_task(""), time.monotonic()

    def listen(stage: str, done: int, total: int) -> None:
        nonlocal told
        text = printable(f"{stage}: {done:,} of {total:,}" if total else stage)
        bar.update(task, description=text, completed=done / total if total else 0, total=1)
        if not console.is_terminal and time.monotonic() - told > 10:
            told = time.monotonic()
            tell(text)

    with bar, listening(listen):
        yield
    trim_cache()
