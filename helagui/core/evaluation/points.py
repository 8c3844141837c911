"""What goes on a map: images and prototypes, with their features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from helagui.core.runs.snapshots import Snapshot

if TYPE_CHECKING:
    from helagui.core.classify.scene import Scene

MAX_POINTS = 5000


@dataclass(frozen=True)
class Points:
    """Images and their class prototypes, to be drawn on one map."""

    refs: list[str]
    """Empty for a prototype."""
    labels: list[str]
    """Empty for a query of no known class."""
    roles: list[str]
    """'support', 'query' or 'prototype'."""
    features: np.ndarray

    @classmethod
    def of(
        cls, refs: list[str], labels: list[str], support: np.ndarray, features: np.ndarray
    ) -> "Points":
        own = np.array(labels, object)
        names = list(dict.fromkeys(own[support]))
        means = [features[support & (own == name)].mean(0, keepdims=True) for name in names]
        roles = ["support" if is_support else "query" for is_support in support]
        return cls(
            refs + [""] * len(names),
            labels + names,
            roles + ["prototype"] * len(names),
            np.concatenate([features, *means]),
        )


def scene_points(scene: "Scene") -> Points:
    """A scene's images as its head sees them, mask included. Very many queries are thinned."""
    examples, predictions, method = scene.examples, scene.predictions, scene.method
    rows = range(0, len(predictions.files), (len(predictions.files) - 1) // MAX_POINTS + 1 or 1)
    refs = examples.refs + [predictions.files[row] for row in rows]
    labels = [examples.classes[label] for label in examples.labels.tolist()]
    labels += [
        scene.truth.get(
            predictions.files[row], predictions.labels[row] * bool(predictions.known[row])
        )
        for row in rows
    ]
    features = scene.classifier.encoder.encode(refs).mean.numpy()
    if method.mask:
        information = method.information(examples.features.mean, examples.labels)
        features = features * method.mask.weights(information)
    return Points.of(refs, labels, np.arange(len(refs)) < len(examples.refs), features)


def snapshot_points(snapshot: Snapshot) -> Points:
    return Points.of(snapshot.refs, snapshot.labels, snapshot.support, snapshot.latents)
