"""Exporting models. Each is read back and compared with the original before it is put in place."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile
import torch

from helagui.core.base.errors import UserError
from helagui.core.base.files import replacing, require_free
from helagui.core.base.progress import report
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.nearest import unlikeness
from helagui.core.classify.one_class import OneClass
from helagui.core.data.samples import open_sample
from helagui.core.export.classifier_file import is_storable, load_classifier, write_classifier
from helagui.core.export.onnx_file import run_onnx, write_onnx
from helagui.core.export.onnx_process import write_onnx_apart
from helagui.core.features.encoder import Encoder
from helagui.core.features.model_files import Contents, read_model, save_model
from helagui.core.features.network import Features
from helagui.core.features.patches import PatchEncoder
from helagui.core.features.twins import note_twins
from helagui.core.images.loading import load_image

MODEL_FORMATS = (".safetensors", ".onnx")
CHECKED_IMAGES = 8
TOLERANCE = 0.05
"""On a probability, averaged over the checked images. The app decodes large JPEGs at a reduced
size, so its pixels differ a little from those that an ONNX file is given."""
UNLIKENESS_TOLERANCE = 0.02


def check_model_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in MODEL_FORMATS:
        raise UserError(f"{path.name} needs the extension .safetensors or .onnx.")
    require_free(path, overwrite)


def export_classifier(
    classifier: Classifier,
    path: str | Path,
    overwrite: bool = False,
    queries: Sequence[str] = (),
    apart: bool = False,
) -> None:
    """The extension picks the format. It is checked on some support images and some `queries`.

    With `apart`, a child process converts to ONNX, which leaves this one's other threads free.
    """
    path = Path(path)
    if classifier.why_no_export:
        raise UserError(classifier.why_no_export)
    check_model_target(path, overwrite)
    groups = (classifier.examples.refs if classifier.examples else (), queries)
    refs = [ref for group in groups for ref in group[:: len(group) // CHECKED_IMAGES + 1]]
    with tempfile.TemporaryDirectory() as folder:
        # One class finds its own examples exactly alike, which would check little.
        if not refs or (isinstance(classifier, OneClass) and not queries):
            refs += _stand_ins(classifier, Path(folder))
        _export(classifier, path, refs, apart)


def _stand_ins(classifier: Classifier, folder: Path) -> list[str]:
    """Images to check with, where a classifier has none that will do."""
    refs = [own[0] for own in open_sample("digits").refs.values()]
    rendering = classifier.encoder.preparation.rendering
    if rendering is None:
        return refs
    files = [str(folder / f"{number}.tif") for number in range(len(refs))]
    for ref, file in zip(refs, files, strict=True):
        planes = [np.asarray(load_image(ref))[..., 0]] * len(rendering.channels)
        tifffile.imwrite(file, np.stack(planes), imagej=True, metadata={"axes": "CYX"})
    return files


def _export(classifier: Classifier, path: Path, refs: list[str], apart: bool) -> None:
    expected = classifier.model_answers(refs)
    refs = expected.files
    _ = classifier.encoder.network  # Loading it reports a stage of its own.
    report(f"Writing {path.name}")
    copy = None
    with replacing(path) as scratch:
        if path.suffix.lower() == ".onnx":
            write = write_onnx_apart if apart and is_storable(classifier) else write_onnx
            write(classifier, scratch)
            report("Checking the export")
            outputs = run_onnx(scratch, refs)
        else:
            write_classifier(classifier, scratch)
            report("Checking the export")
            copy = load_classifier(scratch)
            outputs = _run_uncached(copy, refs)
        shares, known = outputs[:2]
        close = np.abs(shares - expected.probabilities).max(1).mean() <= TOLERANCE
        if isinstance(classifier, OneClass):
            close = np.abs(outputs[2] - expected.novelty).mean() <= UNLIKENESS_TOLERANCE
        if not close or np.sum(known != expected.known) > 1:  # One may lie on the threshold.
            raise UserError(f"{path.name} did not match the app's predictions, and was not saved.")
    if copy:
        note_twins(copy.encoder, classifier.encoder)


def _run_uncached(classifier: Classifier, refs: list[str]) -> list[np.ndarray]:
    """The probabilities, the unknown test and the novelty, from the network's own weights."""
    encoder = classifier.encoder
    pixels = np.stack([encoder.preparation.load_views(ref) for ref in refs])
    if isinstance(classifier, OneClass) and classifier.reads_files:
        reader = PatchEncoder(encoder)
        distances = [classifier.novelty.distances(reader.run(views)[None]) for views in pixels]
        shares, novelty = torch.ones(len(refs), 1), unlikeness(torch.cat(distances))
    else:
        shares, novelty = classifier.assess(Features.of(encoder.run(pixels), encoder.gaussian).mean)
    return [shares.numpy(), novelty.numpy() <= classifier.threshold, novelty.numpy()]


def export_encoder(encoder: Encoder, path: Path, overwrite: bool = False) -> None:
    """A trained model as a file that `--encoder` accepts."""
    if path.suffix.lower() != ".safetensors":
        raise UserError(
            "A model without classes exports as .safetensors. ONNX needs a support set."
        )
    require_free(path, overwrite)
    size = encoder.preparation.size
    pixels = np.random.default_rng(0).integers(256, size=(2, size, size, 3), dtype=np.uint8)
    with replacing(path) as scratch:
        save_model(scratch, Contents(encoder=encoder.card), encoder.network)
        if not read_model(scratch)[0].run(pixels).allclose(encoder.run(pixels), atol=1e-3):
            raise UserError(f"{path.name} did not match the original model, and was not saved.")
