"""What an image looks like: which of a pile's images, and which classes' examples."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import normalize

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.classify.scene import Scene
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs

BLOCK, SAMPLED, MOST_MODELS = 1024, 2000, 100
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


def most_alike(features: FeatureMatrix, queries: Refs, models: Sequence[str]) -> Refs:
    """The encoded queries, those most like `models` first. The models may be any images.

    Likeness is the angle seen from the middle of the pile, so what all images share counts for
    nothing.
    """
    queries = queries[features.has(queries)]
    if not queries:
        return queries
    parts = [found.mean for _, found in features.encoder.stream(list(models[:MOST_MODELS]), {})]
    if not parts:
        raise UserError("The selected image cannot be read, so nothing can be compared with it.")
    middle = features[queries[:: len(queries) // SAMPLED + 1]].mean(0)
    direction = normalize(torch.cat(parts) - middle).mean(0)
    likeness = []
    for start in range(0, len(queries), BLOCK):
        report("Comparing", start, len(queries))
        likeness.append(normalize(features[queries[start : start + BLOCK]] - middle) @ direction)
    return queries[torch.cat(likeness).argsort(descending=True, stable=True).numpy()]
