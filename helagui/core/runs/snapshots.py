"""What a run recorded of one validation episode at one epoch."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from helagui.core.data.dataset import Dataset
from helagui.core.images.loading import display_name, pack_row


@dataclass(frozen=True)
class Snapshot:
    refs: list[str]
    labels: list[str]
    support: np.ndarray
    """(images,): False for a query."""
    latents: np.ndarray
    shown: list[str]
    """The few images that have any reconstructions and attention maps."""
    reconstructions: np.ndarray | None
    attention: np.ndarray | None

    @classmethod
    def read(cls, path: Path, dataset: Dataset | None = None) -> "Snapshot":
        """Images that have moved since are looked for in `dataset`, by class and name."""
        with np.load(path) as saved:
            refs, labels = saved["refs"].tolist(), saved["labels"].tolist()
            now = {ref: _place(ref, name, dataset) for ref, name in zip(refs, labels, strict=True)}
            return cls(
                [now[ref] for ref in refs],
                labels,
                saved["support"],
                saved["latents"].astype(np.float32),
                [now[ref] for ref in saved["shown"].tolist()],
                saved.get("reconstructions"),
                saved.get("attention"),
            )


def _place(ref: str, label: str, dataset: Dataset | None) -> str:
    if dataset is None or os.path.exists(row[0] if (row := pack_row(ref)) else ref):
        return ref
    same = [own for own in dataset.refs.get(label, []) if display_name(own) == display_name(ref)]
    return same[0] if len(same) == 1 else ref
