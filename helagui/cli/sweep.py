from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.many_runs import see_through, unfinished
from helagui.cli.terminal import answer, showing_progress, table_text, tell

if TYPE_CHECKING:
    from helagui.core.runs.sweep import Sweep

Out = Annotated[
    Path | None, Option(help="The folder for the runs. By default, one in the project.")
]
On = Annotated[
    str, Option(help="here, slurm, or local (submitit's stand-in for a cluster, on this machine).")
]
DryRun = Annotated[bool, Option("--dry-run", help="List the runs and start none.")]


class Place(NamedTuple):
    """Where the runs go: to `out`, or else to a folder of this name in the project."""

    out: Path | None
    project: Path | None
    name: str


def sweep(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The sweep; see docs/sweeps.md.")],
    out: Out = None,
    on: On = "here",
    dry_run: DryRun = False,
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Train and evaluate a grid of runs. Starting it again finishes what is left."""
    from helagui.core.runs.sweep import Sweep

    grid, base = Sweep.from_toml(file), file.absolute().parent
    run_sweep(grid, base, Place(out, project, file.stem), on, dry_run, "paper", as_json)


def run_sweep(
    sweep: "Sweep", base: Path, place: Place, on: str, dry_run: bool, layout: str, as_json: bool
) -> None:
    from helagui.core.base.errors import UserError
    from helagui.core.evaluation.results import read_results
    from helagui.core.export.result_tables import result_table
    from helagui.core.projects.newer import refuse_newer_folder, writable_project
    from helagui.core.runs.sweep import make_runs

    if on not in ("here", "slurm", "local"):
        raise UserError("--on takes here, slurm or local.")
    with showing_progress():
        plans = sweep.plans(base)
        if dry_run:
            answer(as_json, {"runs": list(plans)}, "\n".join([f"{len(plans)} runs:", *plans]))
            return
        folder = place.out or writable_project(place.project) / "runs" / place.name
        refuse_newer_folder(folder)
        runs = make_runs(plans, folder)
        left = [run for run in runs if run.status().state != "finished"]
        tell(f"{len(runs)} runs in {folder}; {len(left)} to train.")
        see_through(left, on, sweep.cluster)
    results = [result for run in runs for result in read_results(run.path)[0]]
    sheet = result_table(results, layout, reported=layout == "ablation")
    values = {"runs": len(runs), "unfinished": unfinished(runs), "rows": sheet.records()}
    answer(as_json, values, table_text(sheet))
    raise Exit(1 if values["unfinished"] else 0)
