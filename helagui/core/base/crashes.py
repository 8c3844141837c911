"""Failures that nobody planned for go to a log file, and the user is told where."""

import traceback
from contextlib import suppress
from datetime import datetime

from helagui import __version__
from helagui.core.base.errors import explain
from helagui.core.base.home import log_file


def describe_failure(error: BaseException) -> str:
    """Plain words for any failure."""
    if message := explain(error):
        return message
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        with log_file().open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"\n{datetime.now():%F %T} helagui {__version__}\n")
            traceback.print_exception(error, file=log)
    summary = traceback.format_exception_only(error)[0].strip().splitlines()[0][:200]
    return f"Something unexpected went wrong ({summary}). The details are in {log_file()}."
