"""Writing the ONNX file in a child process, so that a window neither stalls nor waits to cancel.

Importing onnx holds Python's lock for half a second, and tracing cannot be interrupted.
"""

import gc
import sys
import tempfile
from pathlib import Path

from helagui.core.base.children import run_module
from helagui.core.base.crashes import describe_failure
from helagui.core.classify.classifier import Classifier
from helagui.core.export.classifier_file import load_classifier, write_classifier
from helagui.core.export.onnx_file import write_onnx


def write_onnx_apart(classifier: Classifier, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_classifier(classifier, source := Path(folder, "classifier.safetensors"))
        run_module("Converting to ONNX", __name__, source, path)


if __name__ == "__main__":
    gc.disable()  # Searching torch's objects for garbage, now and at exit, would take seconds.
    try:
        write_onnx(load_classifier(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(describe_failure(error))
    gc.freeze()
