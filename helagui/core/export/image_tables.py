"""Tables with a row for each image."""

import numpy as np

from helagui.core.classify.predictions import Predictions
from helagui.core.evaluation.points import Points
from helagui.core.export.sheets import Cell, Sheet


def prediction_table(predictions: Predictions) -> Sheet:
    shares = predictions.probabilities.astype(float).round(4).tolist()
    parts = zip(
        predictions.files, predictions.labels, predictions.known.tolist(), shares, strict=True
    )
    rows: list[list[Cell]] = [[file, label, max(p), known, *p] for file, label, known, p in parts]
    classes = [f"p({name})" for name in predictions.classes]
    return Sheet(["file", "prediction", "confidence", "known", *classes], rows)


def map_table(points: Points, plane: np.ndarray) -> Sheet:
    """A t-SNE map's coordinates."""
    parts = zip(points.refs, points.labels, points.roles, plane.round(4).tolist(), strict=True)
    rows: list[list[Cell]] = [[ref, label, role, *place] for ref, label, role, place in parts]
    return Sheet(["file", "class", "role", "x", "y"], rows)
