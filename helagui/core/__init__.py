"""helagui's library. docs/library.md describes each name; none is imported until it is used."""

from importlib import import_module
from typing import Any

_HOMES = {
    "BACKBONES": "model.backbones",
    "Blueprint": "features.cards",
    "Card": "features.cards",
    "Classifier": "classify.classifier",
    "FAMILIES": "features.families",
    "Family": "features.families.base",
    "HEADS": "classify.heads",
    "LOSSES": "model.losses",
    "Linear": "classify.heads.base",
    "Network": "features.network",
    "Parameter": "classify.heads.declaration",
    "Preparation": "images.preparation",
    "Protocol": "data.episodes",
    "Recipe": "runs.improvements",
    "UserError": "base.errors",
    "cluster": "exploring",
    "compare": "evaluation.comparison",
    "count": "counting",
    "evaluate": "evaluation.evaluate",
    "evaluate_improve": "improving.episodes",
    "examples_from_names": "exploring",
    "export_classifier": "export.models",
    "fit_classifier": "fitting",
    "improve": "improvements",
    "load_classifier": "export.classifier_file",
    "load_encoder": "features.loading",
    "load_image": "images.loading",
    "mutual_information": "classify.information",
    "onnx_input": "export.onnx_file",
    "open_dataset": "data.sources",
    "search": "exploring",
    "similar": "exploring",
    "train": "training.start",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
