"""Tables with a row for each image."""

import numpy as np

from helagui.core.classify.predictions import Predictions
from helagui.core.evaluation.points import Points
from helagui.core.export.sheets import Cell, Sheet


def prediction_table(said: Predictions) -> Sheet:
    rows: list[list[Cell]] = []
    for row, shares in enumerate(said.probabilities.astype(float).round(4).tolist()):
        file, known = said.files[row], bool(said.known[row])
        by = "user" if file in said.by_user else "model"
        rows.append([file, said.labels[row], max(shares), known, said.sorted_as[row], by, *shares])
    columns = ["file", "prediction", "confidence", "known", "sorted_as", "decided_by"]
    return Sheet(columns + [f"p({name})" for name in said.classes], rows)


def map_table(points: Points, plane: np.ndarray) -> Sheet:
    """A t-SNE map's coordinates."""
    parts = zip(points.refs, points.labels, points.roles, plane.round(4).tolist(), strict=True)
    rows: list[list[Cell]] = [[ref, label, role, *place] for ref, label, role, place in parts]
    return Sheet(["file", "class", "role", "x", "y"], rows)
