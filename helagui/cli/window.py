from pathlib import Path
from typing import Annotated

from typer import Argument, Exit


def window(
    path: Annotated[
        Path | None,
        Argument(help="A project, a folder or zip of images, or an exported classifier."),
    ] = None,
) -> None:
    """Open the window."""
    from helagui.gui.shell.system_check import require_display

    require_display()
    from helagui.gui.shell.app import run

    raise Exit(run(path))
