"""A whole classifier as one ONNX graph, from image bytes to probabilities."""

import contextlib
import copy
import io
import json
import logging
import math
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
from helagui.core.classify.nearest import unlikeness
from helagui.core.classify.one_class import OneClass
from helagui.core.features.network import Features, side_by_side
from helagui.core.features.patches import Patches
from helagui.core.images.preparation import Preparation
from helagui.core.images.rendering import Rendering

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

OUTPUTS = (
    "probabilities: N x classes, in the order of the metadata's classes. known: N, false for an "
    "image unlike every class."
)
ONE_CLASS_OUTPUTS = (
    "probabilities: N x 1, always 1. known: N, true for an image like the examples. unlikeness: N, "
    "which is at most the metadata's threshold for those. distances: N x rows x columns, of each "
    "patch from the nearest of the examples'."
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

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Images, (N, H, W, C) -> probabilities, (N, C), and known, (N,)."""
        return self.classifier.score(self.features(image))

    def features(self, image: Tensor) -> Tensor:
        encoder = self.classifier.encoder
        rows = self.network(prepare(image, encoder.preparation) / 255)
        if encoder.family.fixed_views is None:  # Or else it has joined them itself.
            rows = side_by_side(rows, encoder.preparation.view_count)
        return Features.of(rows, encoder.gaussian).mean


class _OneClassGraph(_Graph):
    classifier: OneClass

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Also the unlikeness, (N,), and each patch's distance, (N, rows, columns)."""
        nearest, preparation = self.classifier.novelty, self.classifier.encoder.preparation
        if self.classifier.reads_files:
            patches = Patches(self.network)(prepare(image, preparation) / 255)
            patches = patches.unflatten(0, (-1, preparation.view_count))
        else:
            patches = nearest.as_patches(self.features(image))
        distances = nearest.distances(patches)
        scores, side = unlikeness(distances), math.isqrt(distances.shape[1])
        known = scores <= self.classifier.threshold
        return torch.ones_like(scores)[:, None], known, scores, distances.unflatten(1, (side, -1))


def write_onnx(classifier: Classifier, path: Path) -> None:
    preparation = classifier.encoder.preparation
    if preparation.rendering:
        example = torch.zeros(2, 301, 403, len(preparation.rendering.channels))
    else:
        example = torch.zeros(2, 301, 403, 3, dtype=torch.uint8)
    graph, outputs, about = _Graph, ["probabilities", "known"], OUTPUTS
    if is_one_class := isinstance(classifier, OneClass):
        graph, about = _OneClassGraph, ONE_CLASS_OUTPUTS
        outputs += ["unlikeness", "distances"]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                graph(classifier).eval(),
                (example,),
                input_names=["image"],
                output_names=outputs,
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
    program.model.doc_string = f"{describe_input(preparation)} {about}"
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
    if is_one_class:
        program.model.metadata_props["threshold"] = str(classifier.threshold)
    program.save(path, external_data=False)


def onnx_input(session: "InferenceSession", image: str | Path) -> np.ndarray:
    """An image file as an exported classifier's onnxruntime session takes it: (1, H, W, C)."""
    metadata = session.get_modelmeta().custom_metadata_map
    said = metadata.get("preparation", '{"size": 1, "planes": "first"}')  # As in version 0.1.0.
    return Preparation.checked(json.loads(said)).input_of(image)[None]


def run_onnx(path: Path, refs: Sequence[str]) -> list[np.ndarray]:
    """Every output, from the probabilities on, as a user of the file would get them."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    outputs = [session.run(None, {"image": onnx_input(session, ref)}) for ref in refs]
    return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
