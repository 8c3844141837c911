"""A whole classifier as one ONNX graph, from image bytes to probabilities."""

import contextlib
import copy
import io
import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier
from helagui.core.features.network import Features, side_by_side
from helagui.core.images.preparation import Preparation
from helagui.core.images.rendering import Rendering

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

OUTPUTS = (
    "probabilities: N x classes, in the order of the metadata's classes. known: N, false for an "
    "image unlike every class."
)
_PROJECTIONS = {
    "blend": "the average of its maximum and its mean",
    "max": "its maximum",
    "mean": "its mean",
    "min": "its minimum",
    "none": "a channel for each plane",
    "first": "its first page",
}


def describe_input(preparation: Preparation) -> str:
    stacks = f"Give a stack as {_PROJECTIONS[preparation.planes]}."
    rendering = preparation.rendering
    if rendering is None:
        return (
            "image: upright RGB bytes, N x H x W x 3, of any size, as helagui.core.load_image "
            f"gives them. Give a DICOM image through its window. {stacks}"
        )
    return (
        f"image: float32, N x H x W x {len(rendering.channels)}, upright and of any size: the "
        f"file's own {'values' if rendering.deep else '8-bit values'}, unscaled, with every "
        f"channel in the file's order. The graph applies the scale ({rendering.describe()}). "
        f"{stacks} Give NaN as 0. Rescale DICOM values, and invert MONOCHROME1 within its stored "
        "range. helagui.core.onnx_input gives this for any file."
    )


def render(values: Tensor, rendering: Rendering) -> Tensor:
    """Raw values, (N, H, W, C) -> whole numbers up to 255, (N * V, H, W, 3)."""
    black, white, gamma = torch.tensor(rendering.scales)
    shares = ((values - black) / (white - black)).clamp(0, 1) ** (1 / gamma)
    views = torch.stack([shares @ view for view in torch.tensor(rendering.views)], dim=1)
    return (views.flatten(0, 1) * 255 + 0.5).floor()


def prepare(image: Tensor, preparation: Preparation) -> Tensor:
    """`Preparation.load_views` in operators that ONNX has: (N, H, W, C) -> (N * V, 3, S, S)."""
    if preparation.rendering:
        image = render(image, preparation.rendering)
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
        """Images, (N, H, W, C) -> probabilities, (N, C), and known, (N,)."""
        encoder = self.classifier.encoder
        rows = self.network(prepare(image, encoder.preparation) / 255)
        if encoder.family.fixed_views is None:  # Or else it has joined them itself.
            rows = side_by_side(rows, encoder.preparation.view_count)
        return self.classifier.score(Features.of(rows, encoder.gaussian).mean)


def write_onnx(classifier: Classifier, path: Path) -> None:
    preparation = classifier.encoder.preparation
    if preparation.rendering:
        example = torch.zeros(2, 301, 403, len(preparation.rendering.channels))
    else:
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
    program.model.doc_string = f"{describe_input(preparation)} {OUTPUTS}"
    program.model.metadata_props.update(
        classes=json.dumps(classifier.classes),
        input=describe_input(preparation),
        size=str(preparation.size),
        preparation=preparation.model_dump_json(),
        encoder=classifier.encoder.card.title,
        head=classifier.head,
        mask=classifier.mask,
        helagui=__version__,
    )
    program.save(path, external_data=False)


def onnx_input(session: "InferenceSession", image: str | Path) -> np.ndarray:
    """An image file as an exported classifier's onnxruntime session takes it: (1, H, W, C)."""
    metadata = session.get_modelmeta().custom_metadata_map
    said = metadata.get("preparation", '{"size": 1, "planes": "first"}')  # As in version 0.1.0.
    return Preparation.checked(json.loads(said)).input_of(image)[None]


def run_onnx(path: Path, refs: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and the unknown test, as a user of the file would get them."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    outputs = [session.run(None, {"image": onnx_input(session, ref)}) for ref in refs]
    probabilities, known = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    return probabilities, known
