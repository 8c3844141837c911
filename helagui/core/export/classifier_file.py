"""A whole classifier in one safetensors file: the encoder, the fitted head and the unknown test."""

from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier, Facts
from helagui.core.classify.heads.base import Linear
from helagui.core.classify.novelty import Novelty
from helagui.core.features.model_files import Contents, read_model, save_model
from helagui.core.model.aggregation import Likelihood

_PARTS = {"linear": Linear, "likelihood": Likelihood, "novelty": Novelty}


def is_storable(classifier: Classifier) -> bool:
    """A plug-in head may score with any function, and a file holds no code."""
    return type(classifier.scorer) in _PARTS.values()


def write_classifier(classifier: Classifier, path: Path) -> None:
    if not is_storable(classifier):
        raise UserError(
            f"The head {classifier.head} does not return a Linear, so it cannot be saved as "
            ".safetensors. Export to .onnx instead."
        )
    names = {kind: name for name, kind in _PARTS.items()}
    tensors = {
        f"{names[type(part)]}.{field}": tensor
        for part in (classifier.scorer, classifier.novelty)
        for field, tensor in vars(part).items()
        if tensor is not None
    }
    contents = Contents(encoder=classifier.encoder.card, classifier=classifier.facts.model_dump())
    save_model(path, contents, classifier.encoder.network, tensors)


def load_classifier(path: str | Path) -> Classifier:
    """Open an exported classifier. It needs no network, and no code in the file is run."""
    if Path(path).suffix.lower() == ".onnx":
        raise UserError(f"{path} runs in onnxruntime. helagui opens the .safetensors export.")
    encoder, contents, tensors = read_model(Path(path))
    if contents.classifier is None:
        raise UserError(f"{path} is an encoder with no classes. Pass it as --encoder instead.")
    fields: dict[str, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        part, _, field = key.partition(".")
        fields.setdefault(part, {})[field] = tensor
    try:
        novelty = Novelty(**fields.pop("novelty"))
        ((kind, values),) = fields.items()
        scorer = _PARTS[kind](**values)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged: part of its classifier is missing.") from error
    return Classifier(encoder, scorer, novelty, Facts.checked(contents.classifier))
