from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from helagui.cli import options
from helagui.cli.terminal import answer, remark, showing_progress, tell

if TYPE_CHECKING:
    from helagui.core.classify.changes import Changes


@options.reads_files
def improve(
    support: Annotated[
        Path | None,
        Argument(metavar="SUPPORT", help="Class folders, a zip, a label table or a project."),
    ] = None,
    images: Annotated[
        list[Path] | None,
        Argument(metavar="IMAGES", help="The unlabelled pile. By default, a project's queries."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The run's folder. For a project, a new one in it by default.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(help="The most time to take, apart from encoding the pile: 3 by default."),
    ] = None,
    checked: Annotated[
        Path | None,
        Option(help="A label table of images that measure the change, and are never learnt from."),
    ] = None,
    encoder: Annotated[
        str | None, Option(help="The pretrained encoder to start from, as for `predict`.")
    ] = None,
    second: options.Second = None,
    seed: Annotated[int | None, Option(help="Seeds the batches and their views.")] = None,
    device: options.Device = None,
    changes: options.Set = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out.")] = False,
    queued: Annotated[bool, Option("--queued", hidden=True)] = False,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Learn from a few examples and their pile. The run is then an --encoder for other commands."""
    from helagui.cli.following import following
    from helagui.cli.inputs import recipe_changes
    from helagui.core.base.errors import UserError
    from helagui.core.data.imports import gather_queries
    from helagui.core.improvements import checked_labels, create_run, what_changed
    from helagui.core.improving import job
    from helagui.core.projects.newer import refuse_newer_folder
    from helagui.core.runs.folder import Run

    asked = recipe_changes(changes, second, encoder=encoder, minutes=minutes, seed=seed)
    if out:
        refuse_newer_folder(out)
    with showing_progress():
        refs, passed = gather_queries(images or [])
        remark("Note:", passed)
        answers = checked_labels(support, checked, refs, **reading) if support and checked else {}
        if resume and out and (out / "run.json").exists():
            run = Run.open(out)
            if (recipe := run.improvement.recipe).but(**asked) != recipe:
                raise UserError("A run resumes with its own settings. Leave them out.")
        elif support:
            asked |= {"device": device} if device else {}
            run = create_run(support, refs, out, list(answers), **asked, **reading)
        else:
            raise UserError("Name the examples, or pass --resume with a run's folder as --out.")
        if not queued:  # The queue has done this, and a request made since must stand.
            run.clear_requests()
        with following(run):
            job.improve(run, device)
        status = run.status()
        found = None
        if support and status.state == "finished":
            found = what_changed(run, support, refs, answers, **reading)
    if status.message:
        tell(status.message)
    lines = [f"{run.path}: {status.state}.", *([found.summary, found.verdict] if found else [])]
    values = {"run": str(run.path)} | status.model_dump() | (_values(found) if found else {})
    answer(as_json, values, "\n".join(lines))
    raise Exit(130 if status.state == "cancelled" else 0)


def _values(changes: "Changes") -> dict[str, Any]:
    return {
        "changed": len(changes.changed),
        "blind_answers": len(changes.answers),
        "right_before": changes.right_before,
        "right_after": changes.right_after,
    }
