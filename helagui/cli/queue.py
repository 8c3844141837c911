import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress, tell

if TYPE_CHECKING:
    from helagui.core.runs.folder import Run, Status
    from helagui.core.runs.sweep import Cluster

STARTING_SECONDS = 60


def queue(
    folders: Annotated[list[Path], Argument(metavar="RUN", help="Run folders.")],
    after: Annotated[list[Path] | None, Option(help="First wait for this run to end.")] = None,
    as_json: options.Json = False,
) -> None:
    """Resume unfinished runs, one at a time on each device."""
    from helagui.core.runs.folder import Run

    runs = [Run.open(path) for path in folders]
    before = {run: run.status() for run in runs}
    _wait_for([Run.open(path) for path in after or []], runs)
    # One that was cancelled or resumed meanwhile is no longer ours to start.
    ours = [run for run in runs if run.status() == before[run] and before[run].state != "finished"]
    with showing_progress():
        see_through(ours)
    left = unfinished(runs)
    answer(as_json, {"unfinished": left}, f"{len(runs) - len(left)} of {len(runs)} finished.")
    raise Exit(1 if left else 0)


def _wait_for(earlier: list["Run"], waiting: list["Run"]) -> None:
    patience = time.monotonic() + STARTING_SECONDS  # A run says "queued" until torch has loaded.
    while states := {run.status().state for run in earlier} & {"running", "queued"}:
        if "running" not in states and time.monotonic() > patience:
            return
        for run in waiting:
            if run.request() and run.status().state == "queued":
                run.leave_queue()
        time.sleep(0.5)


def unfinished(runs: list["Run"]) -> dict[str, str]:
    return {
        run.name: status.summary for run in runs if (status := run.status()).state != "finished"
    }


def see_through(runs: list["Run"], on: str = "here", nodes: "Cluster | None" = None) -> None:
    """Ctrl+C stops the runs on this machine, and leaves those on a cluster going."""
    import threading
    from concurrent.futures import ThreadPoolExecutor

    from helagui.core.base.progress import Cancelled, report
    from helagui.core.model.devices import available_devices
    from helagui.core.runs import cluster
    from helagui.core.runs.queue import Queue

    line = Queue(available_devices)
    leaving = threading.Event()
    going: dict[Run, Status] = {}

    def see_one_through(run: "Run") -> None:
        def watch(status: "Status") -> None:
            going[run] = status
            if leaving.is_set():
                raise Cancelled

        ended = line.see_through(run, watch) if on == "here" else cluster.follow(run, watch)
        going.pop(run, None)
        tell(f"{run.name}: {ended.state}. {ended.summary}")

    if on == "here":
        for run in runs:
            line.add(run)
    elif nodes:
        cluster.submit(runs, nodes, on)
    with ThreadPoolExecutor(32) as pool:
        futures = [pool.submit(see_one_through, run) for run in runs]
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
