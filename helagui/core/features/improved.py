"""An Improve run as an encoder. It keeps only what it learnt, and names the encoders beneath."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest
from helagui.core.base.tensor_files import checksum, read_arrays, save_arrays
from helagui.core.features.cards import Card, Origins
from helagui.core.features.encoder import Encoder
from helagui.core.features.first_format import fingerprint
from helagui.core.features.improved_network import Improved, Readout
from helagui.core.features.network import Network
from helagui.core.model.devices import using_device
from helagui.core.model.low_rank import merge_updates

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Learnt:
    card: Card
    frozen: Sequence[Encoder]
    updates: Tensors
    """Low-rank, to a copy of the first frozen encoder. With none, there is no such copy."""
    readout: Tensors

    def save(self, path: Path) -> None:
        origins = Origins(
            card=self.card,
            names=tuple(member.name for member in self.frozen),
            fingerprints=tuple(member.fingerprint for member in self.frozen),
        )
        parts = {"updates": self.updates, "readout": self.readout}
        tensors = {f"{part}/{name}": own[name] for part, own in parts.items() for name in own}
        save_arrays(path, origins, _arrays(tensors))

    @classmethod
    def read(cls, path: Path, load: Callable[[str], Encoder]) -> "Learnt":
        origins, arrays = read_arrays(path, Origins)
        frozen = [load(name) for name in origins.names]
        for member, expected in zip(frozen, origins.fingerprints, strict=True):
            if member.fingerprint != expected:
                raise UserError(
                    f"{path.parent.name} builds on other weights than {member.name} now has. Run "
                    "Improve again."
                )
        parts: dict[str, Tensors] = {"updates": {}, "readout": {}}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            parts[part][name] = torch.from_numpy(array)
        return cls(origins.card, frozen, **parts)


class ImprovedEncoder(Encoder):
    """It reads its members' caches, so it encodes nothing that one of them has encoded."""

    def __init__(self, name: str, learnt: Learnt) -> None:
        card = learnt.card
        ensemble = card.blueprint.ensemble
        assert ensemble is not None
        self._members = list(learnt.frozen)
        if learnt.updates:
            self._members.append(tuned(learnt.frozen[0], learnt.updates))
        self._readout = Readout(ensemble.widths, ensemble.frozen, ensemble.classes)
        self._readout.requires_grad_(False).load_state_dict(learnt.readout)

        def build() -> Network:
            whole = Improved(card.blueprint, members=[own.network for own in self._members])
            whole.readout.load_state_dict(learnt.readout)
            return whole

        weights = [member.fingerprint for member in self._members]
        own = fingerprint(card, *weights, checksum(_arrays(learnt.readout)))
        super().__init__(name, card, own, build)

    @property
    def cache_key(self) -> str:
        return digest(super().cache_key, *(member.cache_key for member in self._prepared_members))

    def compute(self, pixels: dict[str, np.ndarray]) -> Tensor:
        return self._readout([member.rows_of_pixels(pixels) for member in self._prepared_members])

    def rows_in_passing(self, refs: Sequence[str]) -> Tensor:
        """`rows`, for an encoder that is used once and needs no cache of its own."""
        return self._readout([member.rows(refs) for member in self._prepared_members])

    @property
    def _prepared_members(self) -> list[Encoder]:
        return [member.with_preparation(self.preparation, self.options) for member in self._members]


def tuned(encoder: Encoder, updates: Tensors) -> Encoder:
    """A copy of a pretrained encoder, with low-rank updates added to its weights."""

    def build() -> Network:
        network = copy.deepcopy(encoder.network)
        merge_updates(network, updates)
        return network

    card = encoder.card.but(title=f"{encoder.card.title}, tuned")
    fingerprint = digest(encoder.fingerprint, checksum(_arrays(updates)))
    with using_device(str(encoder.device)):
        return Encoder(encoder.name, card, fingerprint, build)


def _arrays(tensors: Tensors) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
