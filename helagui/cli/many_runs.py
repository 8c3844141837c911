"""Seeing many runs through, here or on a cluster, with their progress in the terminal."""

import time
from typing import TYPE_CHECKING

from helagui.cli.terminal import tell

if TYPE_CHECKING:
    from helagui.core.runs.folder import Run
    from helagui.core.runs.records import Status
    from helagui.core.runs.sweep import Cluster


def unfinished(runs: list["Run"]) -> dict[str, str]:
    return {
        run.name: status.summary for run in runs if (status := run.status()).state != "finished"
    }


def see_through(
    runs: list["Run"], on: str = "here", nodes: "Cluster | None" = None, ticket: str = ""
) -> None:
    """Ctrl+C stops the runs on this machine, and leaves those on a cluster going."""
    import threading
    from concurrent.futures import ThreadPoolExecutor

    from helagui.core.base.progress import Cancelled, report
    from helagui.core.model.devices import available_devices
    from helagui.core.runs import cluster
    from helagui.core.runs.queue import Queue

    line = Queue(available_devices, ticket)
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
            (line.adopt if ticket else line.add)(run)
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
