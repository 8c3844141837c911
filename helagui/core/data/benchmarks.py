"""Giving a benchmark's files their published class split, or saying why they cannot have it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle

from helagui.core.base.errors import UserError, listing
from helagui.core.data.catalogue import BENCHMARKS, standard_splits, title, was_seeded
from helagui.core.data.dataset import Dataset, Remark, divides_images
from helagui.core.data.splits import SPLITS, Split, own_split_name

_CUB_CLASSES = 200
_CUB_SPLITS: tuple[Split, ...] = ("train", "val", "train", "test")
"""Dealt to the classes in turn (Chen et al., 2019)."""
_OMNIGLOT_CLASSES: dict[Split, int] = {"train": 964, "test": 659}


class NotStandard(UserError):
    """Files that do not give a benchmark's published split. The message is the reason."""


def as_benchmark(dataset: Dataset, name: str) -> Dataset:
    """Under the benchmark's title, and with its published split if it has one."""
    dataset = _with_known_classes(dataset, name)
    if splits := _published_splits(dataset, name):
        _require_same_division(dataset, splits, name)
        items = [item._replace(split=splits[item.label]) for item in dataset.items]
        dataset = replace(dataset, items=items)
    return replace(dataset, name=title(name), benchmark=name)


def as_own_data(dataset: Dataset, name: str, reason: NotStandard) -> Dataset:
    """Files that resemble a benchmark, under a name that nobody will take for it."""
    own_name = f"{dataset.name} (not the benchmark)" if named_after(dataset) else dataset.name
    warnings = [
        Remark(dataset.name, f"it is not {title(name)} as published: {reason}"),
        *dataset.warnings,
    ]
    dataset = _with_known_classes(dataset, name)
    return replace(dataset, name=own_name, benchmark="", warnings=warnings)


def as_first_read(dataset: Dataset, name: str) -> Dataset:
    """The first reading kept whichever classes of a benchmark it found, and applied no rule."""
    known, splits = _with_known_classes(dataset, name), standard_splits(name)
    if items := [i._replace(split=splits[i.label]) for i in known.items if i.label in splits]:
        known = replace(known, items=items)
    if name not in BENCHMARKS:
        return replace(known, name=title(name))
    if was_seeded(name):
        return replace(known, name=own_split_name(title(name)), benchmark="")
    try:
        as_benchmark(dataset, name)
    except NotStandard:
        return replace(known, name=f"{title(name)} (not the benchmark)", benchmark="")
    return replace(known, name=title(name), benchmark=name)


def named_after(dataset: Dataset) -> str:
    """The benchmark with a published split, if any, whose name or title the files bear."""
    for name, entry in BENCHMARKS.items():
        has_split = standard_splits(name) or name in _SPLIT_RULES
        if has_split and dataset.name.lower() in (name, entry.title.lower()):
            return name
    return ""


def _with_known_classes(dataset: Dataset, name: str) -> Dataset:
    """ImageNet ids get their words, and a class that is only numbered gets what it may be."""
    splits = standard_splits(name)
    full_names = {label.rpartition("(")[2].strip(")"): label for label in splits}
    items = [item._replace(label=full_names.get(item.label, item.label)) for item in dataset.items]
    if not (splits and _is_numbered(dataset)):
        return replace(dataset, items=items)
    in_split = {part: [label for label in splits if splits[label] == part] for part in SPLITS}
    return replace(dataset, may_be={i.label: in_split[i.split] for i in items if i.split})


def _is_numbered(dataset: Dataset) -> bool:
    """Some files number the classes of each split, and do not say what they show."""
    is_number = (re.fullmatch(r"(?!n\d{8}).*\d", label) for label in dataset.members)
    return all(is_number) and all(item.split for item in dataset.items)


def _published_splits(dataset: Dataset, name: str) -> Mapping[str, Split]:
    if name in _SPLIT_RULES:
        return _SPLIT_RULES[name](dataset)
    splits = standard_splits(name)
    if not splits:
        return {}
    if _is_numbered(dataset):
        return _own_splits(dataset, Counter(splits.values()))
    if others := [label for label in dataset.members if label not in splits]:
        raise NotStandard(f"it has other classes ({listing(others)})")
    if missing := [label for label in splits if label not in dataset.members]:
        raise NotStandard(f"it lacks {len(missing)} of the classes ({listing(missing)})")
    return splits


def _own_splits(dataset: Dataset, sizes: Mapping[Split, int]) -> Mapping[str, Split]:
    """The files' own splits, which must have the published numbers of classes."""
    placed = {(item.label, item.split) for item in dataset.items}
    found = Counter(split for _, split in placed)
    if found != sizes or len(placed) > len(dataset.members):
        has, wanted = (" / ".join(str(n.get(split, 0)) for split in SPLITS) for n in (found, sizes))
        raise NotStandard(f"its splits have {has} classes, where {wanted} different ones belong")
    return {label: split for label, split in placed if split}


def _require_same_division(dataset: Dataset, splits: Mapping[str, Split], name: str) -> None:
    if divides_images(dataset.items):
        if BENCHMARKS[name].is_imagenet_sample:
            raise NotStandard("its splits divide images rather than classes")
    elif moved := {i.label for i in dataset.items if i.split not in (None, splits[i.label])}:
        raise NotStandard(f"it has classes in other splits ({listing(sorted(moved))})")


def _cub_splits(dataset: Dataset) -> Mapping[str, Split]:
    numbers = [label.partition(".")[0] for label in dataset.members]
    if numbers != [f"{number:03}" for number in range(1, _CUB_CLASSES + 1)]:
        raise NotStandard(
            f"its {len(numbers)} classes are not those numbered 001 to {_CUB_CLASSES}"
        )
    return dict(zip(dataset.members, cycle(_CUB_SPLITS)))


def _omniglot_splits(dataset: Dataset) -> Mapping[str, Split]:
    return _own_splits(dataset, _OMNIGLOT_CLASSES)


_SPLIT_RULES = {"cub": _cub_splits, "omniglot": _omniglot_splits}
