"""Predictions and maps as tables, and images copied into folders. Originals are only ever read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from helagui.core.base.files import free_name, replacing, require_free, safe_name
from helagui.core.base.progress import report
from helagui.core.classify.predictions import DOUBTFUL_BELOW, Predictions
from helagui.core.data.images import copy_image
from helagui.core.evaluation.tsne import Points
from helagui.core.export.sheets import Cell, Sheet

UNKNOWN, DOUBTFUL = "_unknown", "_doubtful"


def prediction_table(predictions: Predictions) -> Sheet:
    shares = predictions.probabilities.astype(float).round(4).tolist()
    parts = zip(
        predictions.files, predictions.labels, predictions.known.tolist(), shares, strict=True
    )
    rows: list[list[Cell]] = [[file, label, max(p), known, *p] for file, label, known, p in parts]
    classes = [f"p({name})" for name in predictions.classes]
    return Sheet(["file", "prediction", "confidence", "known", *classes], rows)


def sort_into_folders(predictions: Predictions, folder: Path) -> None:
    """Each image goes to its class, unless it is unknown or its confidence is low."""
    sure, aside = defaultdict(list), defaultdict(list)
    for row, file in enumerate(predictions.files):
        if not predictions.known[row]:
            aside[UNKNOWN].append(file)
        elif predictions.confidence[row] < DOUBTFUL_BELOW:
            aside[DOUBTFUL].append(file)
        else:
            sure[predictions.labels[row]].append(file)
    _copy_groups([*aside.items(), *sure.items()], folder)


def write_class_folders(classes: Mapping[str, Sequence[str]], folder: Path) -> None:
    _copy_groups(list(classes.items()), folder)


def _copy_groups(groups: Sequence[tuple[str, Sequence[str]]], folder: Path) -> None:
    require_free(folder)
    total, done = sum(len(refs) for _, refs in groups), 0
    with replacing(folder.absolute()) as scratch:
        scratch.mkdir()
        for name, refs in groups:
            target = free_name(scratch / safe_name(name))
            target.mkdir()
            for ref in refs:
                report("Copying images", done := done + 1, total)
                copy_image(ref, target)
        with suppress(FileNotFoundError):
            folder.rmdir()


def map_table(points: Points, plane: np.ndarray) -> Sheet:
    """A t-SNE map's coordinates."""
    parts = zip(points.refs, points.labels, points.roles, plane.round(4).tolist(), strict=True)
    rows: list[list[Cell]] = [[ref, label, role, *place] for ref, label, role, place in parts]
    return Sheet(["file", "class", "role", "x", "y"], rows)
