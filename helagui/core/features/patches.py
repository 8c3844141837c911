"""The patches of images, which are too large to keep for every image of a large pile."""

from collections.abc import Mapping, Sequence
from contextlib import closing

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.cache import Store
from helagui.core.base.progress import ahead, batches
from helagui.core.features.encoder import Encoder, Problems
from helagui.core.features.network import Network
from helagui.core.features.pretrained import Pretrained
from helagui.core.images.identity import digests

BLOCK = 8
"""Of a 12-block ViT. It sees texture, where later ones see the object."""
CACHED = 8000
"""How many pictures' patches the cache keeps: 0.8 GB of DINOv2-S."""
A_BATCH = 4


class Patches(Network):
    """(N, 3, S, S) -> (N, P, C), row by row, for the network of a family that has patches."""

    def __init__(self, whole: Network) -> None:
        torch.nn.Module.__init__(self)
        self.whole = whole

    def forward(self, images: Tensor) -> Tensor:
        whole = self.whole
        if not isinstance(whole, Pretrained):
            return whole.with_patches(images)[1].flatten(2).mT
        return whole.model.forward_intermediates(  # type: ignore[operator]
            (images - whole.mean) / whole.std,
            indices=[BLOCK - 1],
            norm=True,
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )[0]


class RecentStore(Store):
    """It forgets all but the values that were put in last."""

    def __init__(self, kind: str, name: str, most: int) -> None:
        super().__init__(kind, name)
        self.most = most

    def put(self, values: Mapping[str, bytes]) -> None:
        super().put(values)
        query = "DELETE FROM items WHERE rowid <= (SELECT max(rowid) FROM items) - ?"
        self._use(lambda database: database.execute(query, [self.most]))


class PatchEncoder(Encoder):
    """It shares another encoder's network and preparation. Make one for each pass over a pile.

    Each uses half of the cache at most. Otherwise the end of a long pile would push out its start,
    and the next pass would find nothing.
    """

    def __init__(self, whole: Encoder) -> None:
        super().__init__(
            whole.name, whole.card, whole.fingerprint, lambda: Patches(whole.network), [Patches]
        )
        self.preparation, self.device, self._lock = whole.preparation, whole.device, whole._lock
        self._recent = RecentStore("patches", self.cache_key, CACHED // self.preparation.view_count)
        self._used: set[str] = set()

    def patches(self, refs: Sequence[str], problems: Problems) -> dict[str, tuple[str, Tensor]]:
        """For a few images: each one's hash, and the directions of its patches, (V, P, C)."""
        keys = dict(zip(refs, digests(refs), strict=True))
        found = self._recent.get(list(keys.values()))
        self._used.update(found)
        missing = [ref for ref, key in keys.items() if key not in found]
        with closing(ahead(self._decode, batches(missing, A_BATCH))) as decoded:
            for pixels, decoded_keys, failed in decoded:
                keys |= decoded_keys
                problems |= failed
                found |= self._encode_and_keep(pixels)
        return {ref: (key, self._unpacked(found[key])) for ref, key in keys.items() if key in found}

    def _encode_and_keep(self, pixels: dict[str, np.ndarray]) -> dict[str, bytes]:
        if not pixels:
            return {}
        patches = self.run(np.concatenate(list(pixels.values())))
        packed = dict(zip(pixels, map(_packed, patches.chunk(len(pixels))), strict=True))
        if len(self._used) < self._recent.most // 2:
            self._recent.put(packed)
            self._used.update(packed)
        return packed

    def _unpacked(self, packed: bytes) -> Tensor:
        channels = int.from_bytes(packed[:4])
        values = torch.frombuffer(bytearray(packed[4:]), dtype=torch.int8)
        return values.view(self.preparation.view_count, -1, channels).float()


def _packed(patches: Tensor) -> bytes:
    """C, and then a byte for each value. Only directions matter, so each patch fills the range."""
    largest = patches.abs().amax(-1, keepdim=True).clamp(min=1e-12)
    values = (127 * patches / largest).round().to(torch.int8)
    return patches.shape[-1].to_bytes(4) + values.numpy().tobytes()
