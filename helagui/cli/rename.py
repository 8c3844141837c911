from pathlib import Path
from typing import Annotated

from typer import Argument

from helagui.cli import options
from helagui.cli.terminal import answer


def rename(
    what: Annotated[
        str,
        Argument(
            metavar="RUN|METHOD",
            help="A run's folder; or a method, by its name in `helagui results` or a result's id.",
        ),
    ],
    name: Annotated[str, Argument(help='What to call it. "" brings back the usual name.')],
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Rename a run or a method in lists, plots and tables. --project may be a sweep's folder."""
    from helagui.core.evaluation.methods import find_method
    from helagui.core.evaluation.results import read_results
    from helagui.core.projects.newer import refuse_newer_folder
    from helagui.core.projects.unopened import project_folder
    from helagui.core.runs.folder import Run

    place = project_folder(project)
    runs = [path for path in (Path(what), place / "runs" / what) if (path / "run.json").exists()]
    if runs:
        Run.open(runs[0]).rename(name)
        renamed = f"The run {runs[0]}"
    else:
        method = find_method(read_results(place)[0], what)
        for folder in method.folders:
            refuse_newer_folder(folder)
        method.rename(name)
        renamed = f"The method “{method.title}”"
    name = name.strip()
    outcome = f"is now called “{name}”" if name else "has its usual name again"
    answer(as_json, {"name": name}, f"{renamed} {outcome}.")
