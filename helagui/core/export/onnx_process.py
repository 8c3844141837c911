"""Writing the ONNX file in a child process, so that a window neither stalls nor waits to cancel.

Importing onnx holds Python's lock for half a second, and tracing cannot be interrupted.
"""

import gc
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from helagui.core.base.crashes import describe_failure
from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.classify.classifier import Classifier
from helagui.core.export.classifier_file import load_classifier, write_classifier
from helagui.core.export.onnx_file import write_onnx


def write_onnx_apart(classifier: Classifier, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_classifier(classifier, source := Path(folder, "classifier.safetensors"))
        with subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", __name__, source, path],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as child:
            complaint = _wait_for(child).strip().rpartition("\n")[2]
    if child.returncode < 0:
        raise UserError("The export was killed, perhaps for memory. Try it again.")
    if child.returncode:
        raise UserError(complaint)


def _wait_for(child: subprocess.Popen[str]) -> str:
    """What it wrote to stderr. Cancelling the wait ends the child."""
    try:
        while True:
            report("Converting to ONNX")
            with suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=0.1)[1]
    finally:
        child.kill()


if __name__ == "__main__":
    gc.disable()  # Searching torch's objects for garbage, now and at exit, would take seconds.
    try:
        write_onnx(load_classifier(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(describe_failure(error))
    gc.freeze()
