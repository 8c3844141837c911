"""What goes on a map: images and prototypes, with their features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from helagui.core.classify.scores import Ranked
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
    examples, method = scene.examples, scene.method
    queries = scene.queries[:: (len(scene.queries) - 1) // MAX_POINTS + 1 or 1]
    queries = queries[scene.features.has(queries)]
    copies = set(examples.hashes)
    queries = queries[
        np.array([scene.features.hash_of(ref) not in copies for ref in queries], bool)
    ]
    every = len(examples.refs) // MAX_POINTS + 1
    refs = [*examples.refs[::every], *queries]
    labels = [examples.classes[label] for label in examples.labels[::every].tolist()]
    is_support = np.arange(len(refs)) < len(labels)
    labels += query_labels(scene, queries)
    features = examples.features.mean[::every].numpy()
    if queries:
        features = np.concatenate([features, scene.features[queries].numpy()])
    if method.mask:
        information = method.information(examples.features.mean, examples.labels)
        features = features * method.mask.weights(information)
    return Points.of(refs, labels, is_support, features)


def query_labels(scene: "Scene", refs: Sequence[str]) -> list[str]:
    """The true class where that is known, and otherwise the predicted one."""
    guesses = Ranked(scene.queries, scene.scores, scene.classifier.threshold, {}).guesses(refs)
    return [scene.truth.get(ref, guesses.get(ref, "")) for ref in refs]


def relabelled(points: Points, scene: "Scene") -> Points:
    """For a scene that differs only in its unknown threshold."""
    queries = [place for place, role in enumerate(points.roles) if role == "query"]
    labels = np.array(points.labels, object)
    labels[queries] = query_labels(scene, [points.refs[place] for place in queries])
    return replace(points, labels=labels.tolist())


def snapshot_points(snapshot: Snapshot) -> Points:
    return Points.of(snapshot.refs, snapshot.labels, snapshot.support, snapshot.latents)
