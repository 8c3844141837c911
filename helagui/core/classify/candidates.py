"""An image's likeliest classes, each with the examples that look most like it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from helagui.core.classify.scene import Scene

EXAMPLES_SHOWN = 5


class Candidates(NamedTuple):
    shares: dict[str, float]
    """The probabilities of an image's likeliest classes, in order."""
    examples: dict[str, list[str]]
    """Of each of those, the nearest to the image."""
    known: bool


def candidates(scene: Scene, refs: Sequence[str], most: int) -> dict[str, Candidates]:
    """For those of some queries that have been encoded."""
    said, examples, found = scene.predict(refs), scene.examples, {}
    if not said.files:
        return {}
    features = scene.features[scene.queries.table.find(said.files)]
    for row, order in enumerate(torch.cdist(features, examples.features.mean).argsort()):
        shares, nearest, labels = {}, {}, examples.labels[order]
        for label in (-said.probabilities[row]).argsort(kind="stable")[:most].tolist():
            name = said.classes[label]
            shares[name] = float(said.probabilities[row, label])
            nearest[name] = [examples.refs[n] for n in order[labels == label][:EXAMPLES_SHOWN]]
        found[said.files[row]] = Candidates(shares, nearest, bool(said.known[row]))
    return found
