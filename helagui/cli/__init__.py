"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from helagui import __version__
from helagui.cli import (
    ablate,
    cluster,
    count,
    data,
    doctor,
    evaluate,
    export,
    improve,
    masks,
    predict,
    queue,
    rename,
    results,
    search,
    sweep,
    train,
    window,
)

COMMANDS: dict[str, Callable[..., None]] = {
    "window": window.window,
    "data": data.data,
    "train": train.train,
    "evaluate": evaluate.evaluate,
    "predict": predict.predict,
    "count": count.count,
    "cluster": cluster.cluster,
    "search": search.search,
    "improve": improve.improve,
    "export": export.export,
    "masks": masks.masks,
    "ablate": ablate.ablate,
    "sweep": sweep.sweep,
    "queue": queue.queue,
    "results": results.results,
    "rename": rename.rename,
    "doctor": doctor.doctor,
}

app = typer.Typer(
    help="Few-shot image classification. With no command, or with a path, it opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    given = sys.argv[1:] if arguments is None else arguments
    if not given or (given[0] not in COMMANDS and os.path.exists(given[0])):
        arguments = ["window", *given]
    # Searching torch's objects for garbage, as it loads and at exit, slows every short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="helagui")  # Only with None does Typer expand *.jpg on Windows.
    except Exception as error:
        from helagui.core.base.crashes import describe_failure

        sys.exit(f"Error: {describe_failure(error)}")
