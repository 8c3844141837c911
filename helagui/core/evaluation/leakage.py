"""Whether a run was trained on the classes that it is about to be tested on."""

import math
import re

from helagui.core.base.errors import UserError, listing
from helagui.core.data.catalogue import title
from helagui.core.data.dataset import Dataset
from helagui.core.features.cards import Card, Training
from helagui.core.runs.settings import Settings

HASHES, LEAST_HASHES_A_CLASS = 20_000, 8
# Such names recur in unrelated data sets, so only the images can identify their classes.
_SAYS_NOTHING = re.compile(r"((train|val|test)?(class|label|character|[a-z])?)\d*")


class SeenClasses(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} Pass --allow-seen to evaluate anyway; the result is then marked."
        )
        self.reason = reason


def refuse_seen(card: Card, dataset: Dataset, split: str) -> None:
    if seen := seen_classes(card.training, dataset, split):
        raise SeenClasses(
            f"{card.title} was trained on {len(seen)} of the {split} classes of {dataset.name} "
            f"({listing(seen)}), so this would not be a few-shot result."
        )


def describe_training(dataset: Dataset, settings: Settings) -> Training:
    names = dataset.classes("train")
    each = max(LEAST_HASHES_A_CLASS, HASHES // max(len(names), 1))
    classes = (dataset.members[name] for name in names)
    sample = [i for members in classes for i in members[:: math.ceil(len(members) / each)]]
    return Training(
        dataset=dataset.name,
        fingerprint=dataset.fingerprint,
        seed=settings.seed,
        switches=None if settings.baseline else (settings.attention, settings.divergence),
        splits=dict(dataset.splits),
        classes=tuple(sorted({alias for name in names for alias in _aliases(dataset, name)})),
        hashes=tuple(dataset.items[position].digest[:16] for position in sample),
    )


def seen_classes(training: Training | None, dataset: Dataset, split: str) -> list[str]:
    """The split's classes that share a telling name, or an image, with a training class."""
    if training is None:
        return []
    names = {key for name in training.classes for key in _keys(name)}
    hashes = set(training.hashes)
    # Within one benchmark every name tells, as it must where a correction has changed the images.
    is_own_benchmark = bool(dataset.benchmark) and training.dataset == title(dataset.benchmark)
    return [
        name
        for name in dataset.classes(split)
        if (is_own_benchmark and training.splits.get(name) == "train")
        or any(_keys(alias) & names for alias in _aliases(dataset, name))
        or any(dataset.items[i].digest[:16] in hashes for i in dataset.distinct[name])
    ]


def _aliases(dataset: Dataset, name: str) -> list[str]:
    return [name, *dataset.may_be.get(name, ())]


def _keys(name: str) -> set[str]:
    if wnid := re.search(r"\bn\d{8}\b", name):
        return {wnid[0]}
    key = re.sub(r"[\W_]", "", name.casefold())
    return set() if _SAYS_NOTHING.fullmatch(key) else {key}
