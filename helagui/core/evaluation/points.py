"""What goes on a map: images and prototypes, with their features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from helagui.core.classify.scores import Ranked
from helagui.core.images.refs import Refs
from helagui.core.runs.snapshots import Snapshot

if TYPE_CHECKING:
    from helagui.core.classify.scene import Encoded, Scene

MAX_POINTS = 5000
GOLDEN_RATIO = (1 + 5**0.5) / 2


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
    weights: np.ndarray | float = 1.0
    """What a mask multiplies the features by."""
    hashes: Sequence[str] = ()
    """Of the images, which come before the prototypes."""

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


def pile_points(pile: "Encoded", most: int = MAX_POINTS) -> Points:
    """Queries with no classes."""
    queries = _thinned(pile, most)
    features = pile.features[queries].numpy() if queries else np.empty((0, 0))
    points = Points.of(list(queries), [""] * len(queries), np.zeros(len(queries), bool), features)
    return replace(points, hashes=[pile.features.hash_of(ref) for ref in queries])


def scene_points(scene: "Scene", most: int = MAX_POINTS) -> Points:
    """A scene's images as its head sees them. Very many queries are thinned."""
    examples, method, hash_of = scene.examples, scene.method, scene.features.hash_of
    queries, copies = _thinned(scene.encoded, most), set(examples.hashes)
    queries = queries[np.array([hash_of(ref) not in copies for ref in queries], bool)]
    every = len(examples.refs) // most + 1
    refs = [*examples.refs[::every], *queries]
    labels = [examples.classes[label] for label in examples.labels[::every].tolist()]
    is_support = np.arange(len(refs)) < len(labels)
    labels += query_labels(scene, queries)
    features = examples.features.mean[::every].numpy()
    if queries:
        features = np.concatenate([features, scene.features[queries].numpy()])
    points = Points.of(refs, labels, is_support, features)
    if method.mask:
        information = method.information(examples.features.mean, examples.labels)
        points = replace(points, weights=method.mask.weights(information))
    return replace(points, hashes=[*examples.hashes[::every], *map(hash_of, queries)])


def query_labels(scene: "Scene", refs: Sequence[str]) -> list[str]:
    """The true class where that is known, and otherwise the predicted one."""
    guesses = Ranked(scene.queries, scene.scores, scene.classifier.threshold, {}).guesses(refs)
    return [scene.truth.get(ref, guesses.get(ref, "")) for ref in refs]


def relabelled(points: Points, scene: "Scene | None", given: Mapping[str, str]) -> Points:
    """With a later scene's answers for the queries, and the user's own labels over those."""
    places = [place for place, role in enumerate(points.roles) if role == "query"]
    refs, labels = [points.refs[place] for place in places], np.array(points.labels, object)
    said = query_labels(scene, refs) if scene else [""] * len(refs)
    labels[places] = [given.get(ref, guess) for ref, guess in zip(refs, said, strict=True)]
    return replace(points, labels=labels.tolist())


def _thinned(pile: "Encoded", most: int) -> Refs:
    """An even spread of the encoded queries, which stays nearly the same as others come and go."""
    queries = pile.queries[pile.features.has(pile.queries)]
    if len(queries) <= most:
        return queries
    lots = queries.rows * GOLDEN_RATIO % 1
    return queries[np.sort(np.argpartition(lots, most)[:most])]


def snapshot_points(snapshot: Snapshot) -> Points:
    return Points.of(snapshot.refs, snapshot.labels, snapshot.support, snapshot.latents)
