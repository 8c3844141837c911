"""How sound a support set is, judged by testing it on itself."""

from collections import defaultdict
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.classify.classifier import Examples
from helagui.core.classify.held_out import folds, held_out_logits
from helagui.core.classify.method import Method
from helagui.core.images.loading import display_name

SUSPECT_ABOVE = 0.8
NEAR_COPY_BELOW = 0.02
"""A squared distance, as a share of the median one between support images."""
STRAY_ABOVE, LOOSE_CLASS_ABOVE = 0.9, 0.5
"""Distances to classmates, where 0 is the usual one and 1 is the usual one between classes."""


@dataclass(frozen=True)
class Health:
    classes: list[str]
    cells: dict[tuple[int, int], list[str]]
    """The images of each (true class, class predicted while held out)."""
    one_at_a_time: bool
    """True for leave-one-out; a large support set is tested in ten folds."""
    flags: dict[str, str]
    """What looks wrong with each suspect image."""

    @property
    def tested(self) -> int:
        return sum(map(len, self.cells.values()))

    @property
    def right(self) -> int:
        return sum(len(refs) for (true, guess), refs in self.cells.items() if true == guess)


def examine(examples: Examples, method: Method, scale: float) -> Health:
    held = folds(examples.labels, examples.hashes)
    logits = held_out_logits([method], examples.features, examples.labels, held)[0]
    confidence, guesses = (scale * logits).softmax(-1).max(-1)
    cells, flags = defaultdict(list), {}
    for image in (~confidence.isnan()).nonzero()[:, 0].tolist():
        ref = examples.refs[image]
        label = int(examples.labels[image])
        guess = int(guesses[image])
        cells[label, guess].append(ref)
        if guess != label and confidence[image] > SUSPECT_ABOVE:
            flags[ref] = f"Looks more like {examples.classes[guess]}"
    one_at_a_time = all(len({examples.hashes[i] for i in fold.tolist()}) == 1 for fold in held)
    features = normalize(examples.features.mean, dim=-1)
    distances = torch.cdist(features, features).square().fill_diagonal_(torch.inf)
    flags = _strays(examples, distances) | flags | _copies(examples, distances)
    return Health(examples.classes, dict(cells), one_at_a_time, flags)


def _strays(examples: Examples, distances: Tensor) -> dict[str, str]:
    """Images that belong in no class, and so may well be held out and still put in their own.

    A class that is loose throughout, such as one for everything else, has none.
    """
    labels = examples.labels
    classmates = labels[:, None] == labels
    own = distances.where(classmates & distances.isfinite(), torch.nan).nanquantile(0.5, dim=1)
    usual, between = own.nanmedian(), distances[~classmates].median()
    gaps = (own - usual) / (between - usual)
    return {
        examples.refs[image]: f"Unlike the rest of {examples.classes[labels[image]]}"
        for image in (gaps > STRAY_ABOVE).nonzero()[:, 0].tolist()
        if between > usual and gaps[classmates[image]].median() < LOOSE_CLASS_ABOVE
    }


def _copies(examples: Examples, distances: Tensor) -> dict[str, str]:
    limit = NEAR_COPY_BELOW * distances.median()
    nearest, twins = distances.min(1)
    flags = {}
    for image, twin in enumerate(twins.tolist()):
        same = examples.hashes[image] == examples.hashes[twin]
        if same or nearest[image] < limit < torch.inf:
            name, label = display_name(examples.refs[twin]), examples.classes[examples.labels[twin]]
            flags[examples.refs[image]] = f"{'A' if same else 'Nearly a'} copy of {name} in {label}"
    return flags
