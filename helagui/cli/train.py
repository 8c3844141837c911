import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress


@options.reads_files
def train(
    data: Annotated[str | None, Argument(metavar="DATA", help="As for `helagui data`.")] = None,
    out: Annotated[
        Path | None, Option(help="The run's folder. By default, a new one in the project.")
    ] = None,
    root: options.Root = None,
    download: options.Download = False,
    preset: options.Preset = None,
    minutes: options.Minutes = None,
    seed: Annotated[int | None, Option(help="Seeds the weights and the episodes.")] = None,
    device: options.Device = None,
    changes: options.Set = None,
    split_seed: options.SplitSeed = None,
    per_class: options.PerClass = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out.")] = False,
    queued: Annotated[bool, Option("--queued", hidden=True)] = False,
    project: options.Project = None,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Train HELA-VFA. Ctrl+C stops the run and keeps it; a second one cancels at once."""
    from helagui.cli.following import following
    from helagui.cli.inputs import open_data, setting_changes
    from helagui.core.base.errors import UserError
    from helagui.core.projects.newer import refuse_newer_folder, writable_project
    from helagui.core.runs.folder import Run
    from helagui.core.runs.planning import new_run_folder, plan_run, refuse_changes
    from helagui.core.training import loop
    from helagui.core.training.distributed import agreed, process_group, rank
    from helagui.core.training.preparation import check_settings

    asked = setting_changes(changes, minutes=minutes, seed=seed)
    if out:
        refuse_newer_folder(out)
    resuming = resume and out is not None and (out / "run.json").exists()
    if data is None and not resuming:
        raise UserError("Name the data to train on, or pass --resume with a run's folder as --out.")
    planned = Run(out).plan.settings.device if out and resuming else asked.get("device", "auto")
    with showing_progress(), process_group(device or planned):
        dataset = None
        if agreed(resuming):
            run = Run.open(out or Path())
            refuse_changes(run.plan.settings, asked | ({"preset": preset} if preset else {}))
            if data is not None:  # The data may have moved; its reading and split are the run's.
                kept = run.plan.data.model_dump(exclude={"name", "root"})
                dataset = open_data(data, root, download, **kept)
        else:
            assert data is not None
            dataset = open_data(
                data, root, download, split_seed=split_seed, per_class=per_class, **reading
            )
            plan = plan_run(dataset, preset or "quick", asked | setting_changes([], device=device))
            check_settings(plan.settings)
            path = out or new_run_folder(writable_project(project) / "runs", dataset, plan)
            run = agreed(Run.create(path, plan) if rank() == 0 else Run(path))
        if rank() > 0:  # Rank 0 hears a signal too, and brings all of them to a stop.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            loop.train(run, dataset, device)
            return
        if not queued:  # The queue has done this, and a request made since must stand.
            run.clear_requests()
        with following(run):
            loop.train(run, dataset, device)
    status = run.status()
    best = f" Best validation accuracy: {status.best:.1f}%." if status.best else ""
    text = f"{run.path}: {status.state} at step {status.step:,} of {status.steps:,}.{best}"
    answer(as_json, {"run": str(run.path)} | status.model_dump(), text)
    raise Exit(130 if status.state == "cancelled" else 0)
