"""Testing a support set on itself: each image is scored by a fit that has seen no relative."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method

LEAVE_ONE_OUT_UP_TO, MANY_FOLDS_UP_TO = 200, 2000
ONE_SHOT_QUERIES = 100


def folds(examples: Examples, most: int | None = None, among: Tensor | None = None) -> list[Tensor]:
    """The images to hold out, fold by fold: one at a time, or dealt by class into `most` folds.

    Relatives leave together. With `among`, (S,), only those images leave, and their relatives. A
    class is never emptied, so a scene or group that holds all of one is in no fold.
    """
    labels, sizes = examples.labels, examples.labels.bincount()
    relatives = examples.relatives.tolist()
    families: dict[int, list[int]] = {}
    for image in labels.argsort(stable=True).tolist():
        families.setdefault(relatives[image], []).append(image)
    wanted = set((examples.relatives if among is None else examples.relatives[among]).tolist())
    units = [images for family, images in families.items() if family in wanted]
    if most is None:
        most = 10 if len(labels) <= MANY_FOLDS_UP_TO else 5
        most = len(units) if len(units) <= LEAVE_ONE_OUT_UP_TO else most
    held = []
    for number in range(min(most, len(units))):
        out = torch.tensor([image for unit in units[number::most] for image in unit])
        emptied = labels[out].bincount(minlength=len(sizes)) == sizes
        needed = examples.relatives[out[emptied[labels[out]]]]
        held.append(out[~torch.isin(examples.relatives[out], needed)])
    return [out for out in held if len(out)]


def splits(examples: Examples, held: list[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    """The positions kept and the positions held out, for each fold."""
    for number, out in enumerate(held):
        report("Testing the support set", number, len(held))
        yield torch.ones_like(examples.labels).index_fill(0, out, 0).nonzero()[:, 0], out


def one_shot_splits(examples: Examples, count: int) -> Iterator[tuple[Tensor, Tensor]]:
    """One image of each class to keep, and some that are no relatives of those to hold out."""
    labels, sizes = examples.labels, examples.labels.bincount()
    order, starts = labels.argsort(stable=True), sizes.cumsum(0) - sizes
    for number in range(count):
        kept = order[starts + sizes * number // count]
        out = order[~torch.isin(examples.relatives[order], examples.relatives[kept])]
        yield kept, out[:: len(out) // ONE_SHOT_QUERIES + 1]


def held_out_logits(methods: Sequence[Method], examples: Examples, held: list[Tensor]) -> Tensor:
    """(methods, S, C), with NaN for images in no fold. Each fold estimates its own masks."""
    logits = torch.full((len(methods), len(examples.refs), len(examples.classes)), torch.nan)
    for kept, out in splits(examples, held):
        logits[:, out] = logits_of(methods, examples, kept, examples.features.mean[out])
    return logits


def logits_of(
    methods: Sequence[Method], examples: Examples, kept: Tensor, queries: Tensor
) -> Tensor:
    """By fits to the `kept` images: (methods, Q, C), or NaN if they are too few for a mask."""
    features, labels, picked = (
        examples.features[kept],
        examples.labels[kept],
        ~examples.typical[kept],
    )
    masked = next((method for method in methods if method.mask), None)
    try:
        information = masked.information(features.mean, labels) if masked else None
    except UserError:
        return torch.full((len(methods), len(queries), len(examples.classes)), torch.nan)
    scorers = [method.fit(features, labels, None, information, picked) for method in methods]
    return torch.stack([scorer(queries) for scorer in scorers])
