from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def window(
    path: Annotated[
        Path | None,
        Argument(help="A project, a folder or zip of images, or an exported classifier."),
    ] = None,
    pile: Annotated[
        bool, Option("--pile", help="Its images are to be sorted: its folders are not classes.")
    ] = False,
) -> None:
    """Open the window."""
    from helagui.gui.shell.system_check import require_display

    require_display()
    from helagui.gui.shell.app import run

    raise Exit(run(path, pile))
