"""Work in a child process, which a window can cancel at once and whose memory goes with it."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report


def run_module(stage: str, module: str, *arguments: str | Path) -> str:
    """What it printed. If it fails, its last line on stderr is the error."""
    with subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        output, complaints = _wait_for(child, stage)
    if child.returncode < 0:
        raise UserError(f"{stage} was killed, perhaps for memory. Try it again.")
    if child.returncode:
        raise UserError(complaints.strip().rpartition("\n")[2])
    return output


def _wait_for(child: subprocess.Popen[str], stage: str) -> tuple[str, str]:
    """Cancelling the wait ends the child."""
    try:
        while True:
            report(stage)
            with suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=0.1)
    finally:
        child.kill()
