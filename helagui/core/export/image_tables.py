"""Tables with a row for each image."""

from collections.abc import Collection, Sequence

import numpy as np

from helagui.core.classify.predictions import Predictions
from helagui.core.data.layouts.folders import UNSORTED
from helagui.core.data.subfolders import subfolders
from helagui.core.evaluation.points import Points
from helagui.core.export.image_folders import sorted_folders
from helagui.core.export.sheets import Cell, Sheet


def prediction_table(
    predictions: Predictions, not_copied: Collection[str] = (), blind: Collection[str] = ()
) -> Sheet:
    """`sorted_as` is the folder that sorting uses, or empty for a file that it could not copy.

    `label` makes it a label table, and is empty for an image that sorting gives no class. `blind`
    names the files whose labels are the blind sample. With one class, a verdict and the
    unlikeness take the place of the nearest class and the confidences.
    """
    files, model = predictions.files, predictions.by_model
    by_user = [file in predictions.by_user for file in files]
    targets = zip(files, sorted_folders(predictions), strict=True)
    answers = zip(predictions.answers, by_user, strict=True)
    columns: dict[str, Sequence[Cell]] = {
        "file": files,
        "prediction": predictions.labels,
        "confidence": _rounded(predictions.confidence),
        "known": predictions.known.tolist(),
        "sorted_as": ["" if file in not_copied else folder for file, folder in targets],
        "decided_by": ["user" if is_theirs else "model" for is_theirs in by_user],
        "folder": subfolders(files),
        "label": ["" if name in UNSORTED else name for name in predictions.sorted_as],
        "model_answer": model.answers,
        "model_confidence": _rounded(model.confidence),
        "user_answer": [answer if is_theirs else "" for answer, is_theirs in answers],
        "blind": [file in blind for file in files],
    }
    if len(predictions.classes) == 1:
        assert predictions.novelty is not None
        del columns["confidence"], columns["model_confidence"]
        scores = predictions.novelty.astype(float).round(6).tolist()
        columns = {"file": files, "prediction": [], "unlikeness": scores} | columns
        columns["prediction"] = predictions.verdicts
    else:
        for name, shares in zip(predictions.classes, predictions.probabilities.T, strict=True):
            columns[f"p({name})"] = _rounded(shares)
    return Sheet(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def map_table(points: Points, plane: np.ndarray) -> Sheet:
    """A t-SNE map's coordinates."""
    parts = zip(points.refs, points.labels, points.roles, plane.round(4).tolist(), strict=True)
    rows: list[list[Cell]] = [[ref, label, role, *place] for ref, label, role, place in parts]
    return Sheet(["file", "class", "role", "x", "y"], rows)


def _rounded(shares: np.ndarray) -> list[float]:
    return shares.astype(float).round(4).tolist()
