"""The features of one labelled set of images, ranked by what they say about the label."""

from dataclasses import dataclass

import numpy as np

from helagui.core.classify.examples import Examples
from helagui.core.classify.method import require_pairs
from helagui.core.evaluation.feature_table import FeatureTable

SHUFFLES = 5


@dataclass(frozen=True, eq=False)
class Ranking:
    refs: list[str]
    labels: list[str]
    values: np.ndarray
    """(images, features)"""
    information: np.ndarray
    chance: float
    """The information that one feature in twenty shows about shuffled labels."""

    @classmethod
    def of_support(cls, examples: Examples) -> "Ranking":
        require_pairs(examples.labels)
        labels = [examples.classes[label] for label in examples.labels]
        return cls._of(examples.refs, labels, examples.features.mean.numpy())

    @classmethod
    def of_base_classes(cls, table: FeatureTable) -> "Ranking":
        positions = table.base_images[0]
        items = [table.dataset.items[position] for position in positions]
        refs, labels = [item.ref for item in items], [item.label for item in items]
        return cls._of(refs, labels, table[positions].mean.numpy())

    @classmethod
    def _of(cls, refs: list[str], labels: list[str], values: np.ndarray) -> "Ranking":
        from helagui.core.classify.information import mutual_information

        rng = np.random.default_rng(0)
        some = values[:, :: values.shape[1] // 512 + 1]
        shuffled = [mutual_information(some, rng.permutation(labels)) for _ in range(SHUFFLES)]
        chance = float(np.quantile(shuffled, 0.95))
        return cls(refs, labels, values, mutual_information(values, labels), chance)
