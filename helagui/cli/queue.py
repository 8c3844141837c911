import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.many_runs import see_through, unfinished
from helagui.cli.terminal import answer, showing_progress


def queue(
    folders: Annotated[list[Path], Argument(metavar="RUN", help="Run folders.")],
    ticket: Annotated[str, Option(hidden=True)] = "",
    as_json: options.Json = False,
) -> None:
    """Resume unfinished runs, one at a time on each device."""
    from helagui.core.projects.newer import refuse_newer_folder
    from helagui.core.runs.folder import Run

    if ticket:  # A window that is closing lists its runs on stdin.
        folders = list(map(Path, json.load(sys.stdin)))
    runs = [Run.open(path) for path in folders]
    for run in runs:
        refuse_newer_folder(run.path)
    with showing_progress():
        see_through([run for run in runs if run.status().state != "finished"], ticket=ticket)
    left = unfinished(runs)
    answer(as_json, {"unfinished": left}, f"{len(runs) - len(left)} of {len(runs)} finished.")
    raise Exit(1 if left else 0)
