"""Tables with a row for each image."""

from collections.abc import Collection

import numpy as np

from helagui.core.classify.predictions import Predictions
from helagui.core.evaluation.points import Points
from helagui.core.export.image_folders import sorted_folders
from helagui.core.export.sheets import Cell, Sheet


def prediction_table(predictions: Predictions, not_copied: Collection[str] = ()) -> Sheet:
    """`sorted_as` is the folder that sorting uses, or empty for a file that it could not copy."""
    folders = sorted_folders(predictions)
    rows: list[list[Cell]] = []
    for row, shares in enumerate(predictions.probabilities.astype(float).round(4).tolist()):
        file, known = predictions.files[row], bool(predictions.known[row])
        by = "user" if file in predictions.by_user else "model"
        folder = "" if file in not_copied else folders[row]
        rows.append([file, predictions.labels[row], max(shares), known, folder, by, *shares])
    columns = ["file", "prediction", "confidence", "known", "sorted_as", "decided_by"]
    return Sheet(columns + [f"p({name})" for name in predictions.classes], rows)


def map_table(points: Points, plane: np.ndarray) -> Sheet:
    """A t-SNE map's coordinates."""
    parts = zip(points.refs, points.labels, points.roles, plane.round(4).tolist(), strict=True)
    rows: list[list[Cell]] = [[ref, label, role, *place] for ref, label, role, place in parts]
    return Sheet(["file", "class", "role", "x", "y"], rows)
