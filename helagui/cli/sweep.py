from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress, table_text, tell

if TYPE_CHECKING:
    from helagui.core.runs.folder import Run, Status
    from helagui.core.runs.sweep import Sweep

Out = Annotated[
    Path | None, Option(help="The folder for the runs. By default, one in the project.")
]
On = Annotated[
    str, Option(help="here, slurm, or local (submitit's stand-in for a cluster, on this machine).")
]
DryRun = Annotated[bool, Option("--dry-run", help="List the runs and start none.")]


def sweep(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The sweep; see docs/sweeps.md.")],
    out: Out = None,
    on: On = "here",
    dry_run: DryRun = False,
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Train and evaluate a grid of runs. Starting it again finishes what is left."""
    from helagui.core.projects.unopened import working_project
    from helagui.core.runs.sweep import Sweep

    folder = out or working_project(project) / "runs" / file.stem
    run_sweep(Sweep.from_toml(file), file.absolute().parent, folder, on, dry_run, "paper", as_json)


def run_sweep(
    sweep: "Sweep", base: Path, folder: Path, on: str, dry_run: bool, layout: str, as_json: bool
) -> None:
    from helagui.core.base.errors import UserError
    from helagui.core.evaluation.results import read_results
    from helagui.core.export.result_tables import result_table
    from helagui.core.runs.sweep import make_runs

    if on not in ("here", "slurm", "local"):
        raise UserError("--on takes here, slurm or local.")
    with showing_progress():
        plans = sweep.plans(base)
        if dry_run:
            answer(as_json, {"runs": list(plans)}, "\n".join([f"{len(plans)} runs:", *plans]))
            return
        runs = make_runs(plans, folder)
        left = [run for run in runs if run.status().state != "finished"]
        tell(f"{len(runs)} runs in {folder}; {len(left)} to train.")
        _see_through(left, sweep, on)
    unfinished = {
        run.name: run.status().summary for run in runs if run.status().state != "finished"
    }
    results = [result for run in runs for result in read_results(run.path)[0]]
    sheet = result_table(results, layout, reported=layout == "ablation")
    values = {"runs": len(runs), "unfinished": unfinished, "rows": sheet.records()}
    answer(as_json, values, table_text(sheet))
    raise Exit(1 if unfinished else 0)


def _see_through(runs: list["Run"], sweep: "Sweep", on: str) -> None:
    """Ctrl+C stops the runs on this machine, and leaves those on a cluster going."""
    import threading
    import time
    from concurrent.futures import ThreadPoolExecutor

    from helagui.core.base.progress import Cancelled, report
    from helagui.core.model.devices import available_devices
    from helagui.core.runs import cluster
    from helagui.core.runs.queue import Queue

    queue = Queue(available_devices)
    leaving = threading.Event()
    going: dict[Run, Status] = {}

    def see_through(run: "Run") -> None:
        def watch(status: "Status") -> None:
            going[run] = status
            if leaving.is_set():
                raise Cancelled

        ended = queue.see_through(run, watch) if on == "here" else cluster.follow(run, watch)
        going.pop(run, None)
        tell(f"{run.name}: {ended.state}. {ended.summary}")

    if on == "here":
        for run in runs:
            queue.add(run)
    else:
        cluster.submit(runs, sweep.cluster, on)
    with ThreadPoolExecutor(32) as pool:
        futures = [pool.submit(see_through, run) for run in runs]
        try:
            while (done := sum(future.done() for future in futures)) < len(runs):
                now = [
                    status.summary for status in list(going.values()) if status.state == "running"
                ]
                report("; ".join(now[:2]) or "Waiting", done, len(runs))
                time.sleep(0.3)
        except KeyboardInterrupt:
            leaving.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for run in list(going) if on == "here" else []:
                run.ask("stop")
            raise
    for future in futures:
        future.result()
