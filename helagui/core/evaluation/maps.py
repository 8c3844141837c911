"""Finished t-SNE maps, for figures: of a whole split, and of one episode across epochs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from helagui.core.base.errors import UserError
from helagui.core.data.dataset import Dataset
from helagui.core.evaluation.points import Points, snapshot_points
from helagui.core.evaluation.tsne import tsne
from helagui.core.runs.snapshots import Snapshot

if TYPE_CHECKING:
    from helagui.core.evaluation.feature_table import FeatureTable

T = TypeVar("T")
Map = tuple[Points, np.ndarray]
MOST_IMAGES = 20_000


def split_map(table: "FeatureTable", split: str, seed: int = 0, most: int = MOST_IMAGES) -> Map:
    """Every image of the split's classes, or an even spread of `most` of them."""
    dataset = table.dataset
    positions = [at for name in dataset.classes(split) for at in dataset.members[name]]
    if not positions:
        raise UserError(f"{dataset.name} has no {split} classes.")
    positions = evenly(positions, most)
    features = table[np.array(positions)].mean.numpy()
    items = [dataset.items[position] for position in positions]
    refs, labels = [item.ref for item in items], [item.label for item in items]
    *_, plane = tsne(features, seed)
    return Points(refs, labels, ["query"] * len(refs), features), plane


def describe_split(dataset: Dataset, split: str, shown: int) -> str:
    names = dataset.classes(split)
    total = sum(len(dataset.members[name]) for name in names)
    images = f"all {total:,}" if shown == total else f"{shown:,} of the {total:,}"
    classes = "classes" if split == "all" else f"{split} classes"
    return f"{dataset.name}, {images} images of its {len(names):,} {classes}"


def epoch_maps(
    snapshots: Sequence[Path], seed: int, dataset: Dataset | None, known: Mapping[Path, Map]
) -> Iterator[tuple[Path, Map]]:
    """Each epoch's map starts from the one before, so that points move only as they learn."""
    plane = None
    for path in snapshots:
        if path in known:
            points, plane = known[path]
        else:
            points = snapshot_points(Snapshot.read(path, dataset))
            *_, plane = tsne(points.features, seed, plane)
        yield path, (points, plane)


def evenly(items: Sequence[T], most: int) -> list[T]:
    """At most so many, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]
