"""Accuracy, and each class's precision and recall, from a confusion matrix."""

from typing import NamedTuple

import numpy as np

from helagui.core.evaluation.intervals import wilson


class Share(NamedTuple):
    right: int
    of: int

    def __str__(self) -> str:
        """With its 95% interval."""
        if not self.of:
            return "–"
        low, high = wilson(self.right, self.of)
        return f"{self.right / self.of:.0%} ({low:.0f}–{high:.0f}%)"


class ClassScore(NamedTuple):
    precision: Share
    recall: Share


def overall(confusion: np.ndarray) -> Share:
    return Share(int(confusion.trace()), int(confusion.sum()))


def class_scores(confusion: np.ndarray) -> list[ClassScore]:
    """Each row is a true class, and the columns are the model's answers."""
    right, given, real = confusion.diagonal(), confusion.sum(0), confusion.sum(1)
    return [
        ClassScore(Share(int(right[n]), int(given[n])), Share(int(right[n]), int(real[n])))
        for n in range(len(confusion))
    ]
