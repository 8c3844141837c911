"""A whole classifier in one safetensors file: the encoder, the fitted head and the unknown test."""

from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from pydantic import Field
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.classify.calibration import Calibration
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.heads import head_named
from helagui.core.classify.heads.base import Linear
from helagui.core.classify.nearest import Nearest
from helagui.core.classify.novelty import Novelty
from helagui.core.classify.one_class import OneClass
from helagui.core.classify.predictions import KEEP
from helagui.core.features.model_files import Contents, read_model, save_model
from helagui.core.features.twins import share_cache_with_twin


class Description(Calibration):
    """The parts of a classifier that are not tensors."""

    classes: tuple[str, ...]
    head: str
    mask: str
    keep: float = Field(KEEP, gt=0, le=1)


def is_storable(classifier: Classifier) -> bool:
    """A head may score with any function, and a file holds no code."""
    kind = type(classifier.scorer)
    if not is_dataclass(kind):
        return False
    if not all(isinstance(value, Tensor | None) for value in vars(classifier.scorer).values()):
        return False
    return kind is Linear or kind is head_named(classifier.head).scorer_type


def write_classifier(classifier: Classifier, path: Path) -> None:
    if not is_storable(classifier):
        raise UserError(
            f"The head {classifier.head} does not return a Linear or its declared tensors, "
            "so it cannot be saved as .safetensors. Export to .onnx instead."
        )
    tensors = {
        f"{type(part).__name__.lower()}.{field}": tensor
        for part in (classifier.scorer, classifier.novelty)
        for field, tensor in vars(part).items()
        if tensor is not None
    }
    description = Description(
        classes=classifier.classes,
        head=classifier.head,
        mask=classifier.mask,
        keep=classifier.keep,
        **dict(classifier.calibration),
    )
    contents = Contents(encoder=classifier.encoder.card, classifier=description.model_dump())
    save_model(path, contents, classifier.encoder.network, tensors)


def load_classifier(path: str | Path) -> Classifier:
    """Open an exported classifier. It needs no network, and no code in the file is run."""
    if Path(path).suffix.lower() == ".onnx":
        raise UserError(f"{path} runs in onnxruntime. helagui opens the .safetensors export.")
    encoder, contents, tensors = read_model(Path(path))
    if contents.classifier is None:
        raise UserError(f"{path} is an encoder with no classes. Pass it as --encoder instead.")
    said = Description.checked(contents.classifier)
    share_cache_with_twin(encoder)
    fields: dict[str, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        part, _, field = key.partition(".")
        fields.setdefault(part, {})[field] = tensor
    calibration = Calibration(**said.model_dump(include=set(Calibration.model_fields)))
    try:
        if len(said.classes) == 1:
            nearest = Nearest(**fields["nearest"])
            return OneClass.of(encoder, said.classes[0], nearest, calibration, said.keep)
        novelty = Novelty(**fields.pop("novelty"))
        ((kind, values),) = fields.items()
        # A Linear needs nothing of the head that made it, which may not be installed here.
        scorer = (Linear if kind == "linear" else head_named(said.head).scorer_type)(**values)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged: part of its classifier is missing.") from error
    return Classifier(
        encoder, said.classes, said.head, said.mask, scorer, novelty, calibration, said.keep
    )
