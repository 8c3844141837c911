"""Sending runs to Slurm through submitit. The nodes must share the run folders' disk."""

import signal
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError
from helagui.core.runs.folder import Run
from helagui.core.runs.queue import POLL_SECONDS, Watcher, train_command
from helagui.core.runs.records import Status
from helagui.core.runs.sweep import Cluster

MAX_REQUEUES = 100


class Job:
    """Trains one run on a node. When pre-empted or out of time, it saves and is queued again."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def __call__(self) -> None:
        with self.run.output.open("ab") as output:
            command = train_command(self.run, "--queued")
            # Slurm warns every process of a job; the child hears of it through its run folder.
            deaf = partial(signal.signal, signal.SIGUSR2, signal.SIG_IGN)
            _children.append(
                subprocess.Popen(command, stdout=output, stderr=output, preexec_fn=deaf)
            )
        _children[-1].wait()

    def checkpoint(self) -> Any:
        """Called by submitit, from a signal handler, shortly before the job is killed."""
        self.run.ask("stop")
        while self.run.status().is_pending and _children[-1].returncode is None:
            time.sleep(POLL_SECONDS)
        if self.run.status().state in ("finished", "failed", "cancelled"):
            return None
        self.run.clear_requests()
        self.run.say(state="queued", message="Pre-empted; waiting for the cluster", host="cluster")
        return _submitit().helpers.DelayedSubmission(Job(self.run))


_children: list[subprocess.Popen[bytes]] = []  # Not on the job, which submitit pickles.


def submit(runs: Sequence[Run], cluster: Cluster, executor_name: str = "slurm") -> None:
    """One job a run. Runs that are going, or already in the cluster's queue, are left alone."""
    for run in runs:
        if run.status().state == "running" or (run.status().state == "queued" and _is_live(run)):
            continue
        try:
            executor = _submitit().AutoExecutor(
                _folder(run), cluster=executor_name, slurm_max_num_timeout=MAX_REQUEUES
            )
            executor.update_parameters(**_parameters(cluster, executor_name))
            run.clear_requests()
            run.say(state="queued", message="Waiting for the cluster", host="cluster")
            job = executor.submit(Job(run))
        except (RuntimeError, subprocess.SubprocessError) as error:
            run.say(state="failed", message="The cluster did not accept it.", host="")
            raise UserError(f"The cluster did not accept {run.name}: {error}") from error
        (_folder(run) / "job").write_text(f"{executor_name} {job.job_id}")


def follow(run: Run, watch: Watcher) -> Status:
    """Wait until the run's job has left the cluster, and return how the run ended."""
    asked = time.monotonic()
    while (status := run.status()).state != "finished":
        watch(status)
        time.sleep(POLL_SECONDS)
        if status.state != "running" and time.monotonic() - asked > 5:
            asked = time.monotonic()
            if not _is_live(run):
                if run.status().state == "queued":
                    run.say(state="failed", message=f"Its job ended early. See {_folder(run)}.")
                break
    return run.status()


def _is_live(run: Run) -> bool:
    try:
        kind, job = (_folder(run) / "job").read_text().split()
    except FileNotFoundError:
        return False
    # Unlike sacct, which submitit asks, squeue works on a cluster that keeps no accounts.
    command = ["squeue", "--noheader", "--format=%T", f"--jobs={job}"]
    if kind == "local":
        command = ["ps", "-o", "stat=", "-p", job]
    reply = subprocess.run(command, capture_output=True, text=True)
    if reply.stderr and "Invalid job id" not in reply.stderr:
        return True  # The controller is just not answering.
    return reply.stdout.strip()[:1] not in ("", "Z")


def _parameters(cluster: Cluster, executor_name: str) -> dict[str, Any]:
    values = {
        "name": "helagui",
        "timeout_min": cluster.minutes,
        "cpus_per_task": cluster.cpus,
        "gpus_per_node": cluster.gpus if executor_name == "slurm" else 0,
        "mem_gb": cluster.memory_gb,
        "slurm_partition": cluster.partition,
        "slurm_account": cluster.account,
        "slurm_signal_delay_s": min(90, 15 * cluster.minutes),
    }
    return {key: value for key, value in values.items() if value}


def _folder(run: Run) -> Path:
    return run.path / "cluster"


def _submitit() -> Any:
    try:
        import submitit
    except ImportError:
        raise UserError('Clusters need an extra: pip install ".[cluster]" in helagui.') from None
    return submitit
