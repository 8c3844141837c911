"""Testing a support set on itself: each image is scored by a fit that has not seen it."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.classify.method import Method
from helagui.core.features.network import Features

LEAVE_ONE_OUT_UP_TO = 200


def folds(labels: Tensor, twins: Sequence[str], most: int | None = None) -> list[Tensor]:
    """The images to hold out, fold by fold: one at a time, or dealt by class into `most` folds.

    Images with the same `twins` key are copies, and leave together. A class is never emptied, so
    one with a single picture is in no fold.
    """
    pictures: dict[int, dict[str, list[int]]] = {}
    for image, (label, key) in enumerate(zip(labels.tolist(), twins, strict=True)):
        pictures.setdefault(label, {}).setdefault(key, []).append(image)
    units = [unit for own in pictures.values() if len(own) > 1 for unit in own.values()]
    count = min(len(units), most or (len(units) if len(units) <= LEAVE_ONE_OUT_UP_TO else 10))
    return [torch.tensor([i for unit in units[n::count] for i in unit]) for n in range(count)]


def splits(labels: Tensor, held: list[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    """The positions kept and the positions held out, for each fold."""
    for number, out in enumerate(held):
        report("Testing the support set", number, len(held))
        yield torch.ones_like(labels).index_fill(0, out, 0).nonzero()[:, 0], out


def held_out_logits(
    methods: Sequence[Method], features: Features, labels: Tensor, held: list[Tensor]
) -> Tensor:
    """(methods, S, C), with NaN for images in no fold. Each fold estimates its own masks."""
    logits = torch.full((len(methods), len(labels), int(labels.max()) + 1), torch.nan)
    masked = next((method for method in methods if method.mask), None)
    for kept, out in splits(labels, held):
        support = features[kept]
        try:
            information = masked.information(support.mean, labels[kept]) if masked else None
        except UserError:  # Too few images are left to estimate a mask from.
            continue
        for row, method in enumerate(methods):
            scorer = method.fit(support, labels[kept], information=information)
            logits[row, out] = scorer(features.mean[out])
    return logits
