"""Ranking a pile by how like something each image is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs

BLOCK = 256
"""Rows that stay in the processor's cache while they are worked on."""


class Matches(NamedTuple):
    """The best first."""

    files: Refs
    scores: np.ndarray
    """Cosines."""

    @classmethod
    def ranked(cls, files: Refs, scores: np.ndarray, most: int | None = None) -> "Matches":
        if most is not None and most < 1:
            raise UserError(f"most = {most}: it should be at least 1.")
        places = np.arange(len(files))
        if most is not None and most < len(files):
            places = np.sort(np.argpartition(-scores, most)[:most])
        places = places[(-scores[places]).argsort(kind="stable")]
        return cls(files[places], scores[places])


def blocks(features: FeatureMatrix, refs: Refs) -> Iterator[Tensor]:
    for start in range(0, len(refs), BLOCK):
        report("Comparing images", start, len(refs))
        yield features[refs[start : start + BLOCK]]


def find_similar(features: FeatureMatrix, refs: Refs, to: str, most: int | None = None) -> Matches:
    """The encoded `refs`, by their likeness to any image: a query, an example or a new one."""
    refs = refs[features.has(refs)].without([to])
    unit = normalize(features.encoder.encode([to]).mean)[0]
    parts = [rows @ unit / rows.norm(dim=1).clamp(min=1e-12) for rows in blocks(features, refs)]
    return Matches.ranked(refs, torch.cat([torch.empty(0), *parts]).numpy(), most)
