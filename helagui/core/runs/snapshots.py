"""What a run recorded of one validation episode at one epoch."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from helagui.core.base.files import write
from helagui.core.data.dataset import Dataset
from helagui.core.images.loading import display_name, is_there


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


def save_snapshot(path: Path, refs: list[str], labels: list[str], **arrays: np.ndarray) -> None:
    """`arrays` are the other fields of a `Snapshot`."""
    buffer = io.BytesIO()
    named = {"refs": np.array(refs), "labels": np.array(labels), "shown": np.array([], str)}
    halved = {"latents": arrays["latents"].astype(np.float16)}
    np.savez_compressed(buffer, allow_pickle=False, **named | arrays | halved)
    write(path, buffer.getvalue())


def _place(ref: str, label: str, dataset: Dataset | None) -> str:
    if dataset is None or is_there(ref):
        return ref
    same = [own for own in dataset.refs.get(label, []) if display_name(own) == display_name(ref)]
    return same[0] if len(same) == 1 else ref
