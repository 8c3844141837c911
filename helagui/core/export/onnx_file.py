"""A whole classifier as one ONNX graph, from image bytes to probabilities."""

import contextlib
import copy
import io
import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier
from helagui.core.features.network import Features
from helagui.core.images.loading import load_image
from helagui.core.images.preparation import Preparation

USAGE = (
    "image: upright RGB bytes, N x H x W x 3, of any size. probabilities: N x classes, in the "
    "order of the metadata's classes. known: N, false for an image unlike every class."
)


def prepare(image: Tensor, preparation: Preparation) -> Tensor:
    """`Preparation.load` in operators that ONNX has: bytes, (N, H, W, 3) -> (N, 3, S, S)."""
    size, pixels = preparation.size, image.permute(0, 3, 1, 2).float()
    # Across and then down, rounding to bytes after each pass, exactly as Pillow does.
    for shape in ((pixels.shape[2], size), (size, size)):
        pixels = interpolate(pixels, shape, mode=preparation.resampling, antialias=True)
        pixels = (pixels + 0.5).floor().clamp(0, 255)
    return pixels


class _Graph(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.network = copy.deepcopy(classifier.encoder.network).cpu()

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Bytes, (N, H, W, 3) -> probabilities, (N, C), and known, (N,)."""
        encoder = self.classifier.encoder
        rows = self.network(prepare(image, encoder.preparation) / 255)
        features = Features.of(rows, encoder.gaussian)
        return self.classifier.score(features.mean)


def write_onnx(classifier: Classifier, path: Path) -> None:
    example = torch.zeros(2, 301, 403, 3, dtype=torch.uint8)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                _Graph(classifier).eval(),
                (example,),
                input_names=["image"],
                output_names=["probabilities", "known"],
                dynamic_shapes={"image": {0: "N", 1: "H", 2: "W"}},
                opset_version=18,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        title = classifier.encoder.card.title
        raise UserError(f"{title} has no ONNX form. Export to .safetensors instead.") from error
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of the user's machine.
    program.model.doc_string = USAGE
    program.model.metadata_props.update(
        classes=json.dumps(classifier.classes),
        size=str(classifier.encoder.preparation.size),
        preparation=classifier.encoder.preparation.model_dump_json(),
        encoder=classifier.encoder.card.title,
        head=classifier.head,
        mask=classifier.mask,
        helagui=__version__,
    )
    program.save(path, external_data=False)


def run_onnx(path: Path, refs: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and the unknown test, as a user of the file would get them."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    outputs = [session.run(None, {"image": np.asarray(load_image(ref))[None]}) for ref in refs]
    probabilities, known = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    return probabilities, known
