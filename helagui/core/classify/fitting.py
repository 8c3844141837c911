"""A classifier in one call, for the library and the command line."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from helagui.core.classify.classifier import Classifier, Examples
from helagui.core.classify.heads import TRANSDUCTIVE
from helagui.core.classify.method import Method
from helagui.core.classify.predictions import KEEP
from helagui.core.data.sources import open_dataset
from helagui.core.features.encoder import Encoder
from helagui.core.features.loading import load_encoder
from helagui.core.features.names import DEFAULT_ENCODER

MOST_UNLABELLED = 10_000


def fit_classifier(
    support: str | Path | Mapping[str, Sequence[str]],
    encoder: str | Path | Encoder = DEFAULT_ENCODER,
    head: str | None = None,
    mask: str = "none",
    keep: float = KEEP,
    queries: Sequence[str] = (),
    base_information: np.ndarray | None = None,
) -> Classifier:
    """`support` is a data set's path, or the image files of each class by name.

    Only the transductive head looks at `queries`.
    """
    if not isinstance(support, Mapping):
        support = open_dataset(support).refs
    if not isinstance(encoder, Encoder):
        encoder = load_encoder(encoder)
    method = Method.of(encoder, head, mask, base_information)
    return fit_method(encoder, Examples.encode(encoder, support), method, keep, queries)


def fit_method(
    encoder: Encoder, examples: Examples, method: Method, keep: float, queries: Sequence[str]
) -> Classifier:
    unlabelled = None
    if method.head in TRANSDUCTIVE:
        some = queries[:: len(queries) // MOST_UNLABELLED + 1]
        parts = [features.mean for _, features in encoder.stream(some, {})]
        unlabelled = torch.cat(parts) if parts else None
    return Classifier.fit(encoder, examples, method, keep, unlabelled)
