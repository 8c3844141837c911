"""The features of very many images, held in memory."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from helagui.core.features.encoder import Encoder, Problems
from helagui.core.images.identity import digests
from helagui.core.images.refs import Refs, RefTable

FULL_PRECISION_BYTES = 1 << 29
"""A matrix that would be larger is held in half precision."""


class FeatureMatrix:
    """One encoder's features for the rows of a table. One thread fills it; any may read it."""

    def __init__(self, encoder: Encoder, table: RefTable) -> None:
        self.encoder, self.table = encoder, table
        self.problems: Problems = {}
        self._rows = torch.empty(0, 0)
        self._hashes = np.empty(0, "S32")
        """Of what was encoded; empty for a row that has not been."""

    def __getitem__(self, refs: Refs) -> Tensor:
        return self._rows.index_select(0, torch.from_numpy(refs.rows.copy())).float()

    def has(self, refs: Refs) -> np.ndarray:
        hashes = self._hashes
        found = refs.rows < len(hashes)
        found[found] = hashes.view("S1")[:: hashes.itemsize][refs.rows[found]] != b""
        return found

    def hash_of(self, ref: str) -> str:
        row = self.table.rows.get(ref, len(self._hashes))
        return self._hashes[row].decode() if row < len(self._hashes) else ""

    def encode(self, refs: Refs) -> Iterator[Refs]:
        """Those that are new, a part at a time. The ones that cannot be read go in `problems`."""
        new = refs[~self.has(refs)].without(self.problems)
        for files, features, hashes in self.encoder.stream_with_digests(list(new), self.problems):
            part = self.table.find(files)
            self._make_room(features.mean.shape[1])
            self._rows[part.rows] = features.mean.to(self._rows.dtype)
            self._hashes[part.rows] = hashes
            yield part

    def forget_changed(self, refs: Refs) -> Refs:
        """Look at the files again. Returns those that are not what was encoded."""
        self.problems = {ref: why for ref, why in self.problems.items() if ref not in refs}
        refs = refs[self.has(refs)]
        changed = refs[np.array(digests(list(refs)), "S32") != self._hashes[refs.rows]]
        self._hashes[changed.rows] = b""
        return changed

    def _make_room(self, width: int) -> None:
        """Memory that is never written costs nothing, so there is room for many more."""
        used, wanted = len(self._hashes), len(self.table)
        is_large = 4 * wanted * width > FULL_PRECISION_BYTES
        precision = torch.float16 if is_large else torch.float32
        if wanted > len(self._rows) or precision != self._rows.dtype:
            rows = torch.empty(2 * wanted, width, dtype=precision)
            rows[:used] = self._rows[:used].view(used, width)
            self._rows = rows
        if wanted > used:
            self._hashes = np.concatenate([self._hashes, np.zeros(wanted - used, "S32")])
