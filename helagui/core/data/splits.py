"""The three parts into which a data set's classes are divided."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


def own_split_name(name: str) -> str:
    """For data that has a split of its own, and is divided in another way."""
    return f"{name} (own split)"


def seeded_splits(classes: Iterable[str], seed: int) -> dict[str, Split]:
    """64% / 16% / 20% of the classes, with five each for validation and test where they fit."""
    names = sorted(classes)
    least = min(5, len(names) // 3)
    val, test = (max(least, round(len(names) * share)) for share in (0.16, 0.2))
    parts: list[Split] = ["test"] * test
    parts += ["val"] * val
    parts += ["train"] * (len(names) - val - test)
    order = np.random.default_rng(seed).permutation(len(names))
    return {names[position]: split for position, split in zip(order, parts, strict=True)}
