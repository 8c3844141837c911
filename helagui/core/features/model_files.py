"""The model file: an encoder, and perhaps a classifier on top, in one safetensors file."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.records import Record
from helagui.core.base.tensor_files import checksum, read_arrays, save_arrays
from helagui.core.features.cards import Card
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import family_of, preparation_of
from helagui.core.features.first_format import fingerprint, fits_first_format, implied_preparation
from helagui.core.features.network import Network


class Contents(Record):
    FORMAT = 2
    encoder: Card
    classifier: dict[str, Any] | None = None

    def text(self) -> str:
        """In the oldest format that can hold it, so that more releases open the file."""
        values: dict[str, Any] = {"format": self.FORMAT} | self.model_dump()
        if self.classifier is None and fits_first_format(self.encoder):
            values["format"] = 1
            del values["encoder"]["preparation"]
        else:
            values["encoder"]["preparation"] = preparation_of(self.encoder).model_dump(mode="json")
        return json.dumps(values, indent=1)


def save_model(
    path: Path, contents: Contents, network: Network, extra: dict[str, Tensor] | None = None
) -> None:
    tensors = {f"encoder.{name}": value for name, value in network.state_dict().items()}
    tensors |= extra or {}
    save_arrays(
        path, contents, {name: value.detach().cpu().numpy() for name, value in tensors.items()}
    )


def read_model(path: Path) -> tuple[Encoder, Contents, dict[str, Tensor]]:
    """The encoder, what the file says of itself, and the tensors that are not the encoder's."""
    contents, arrays = read_arrays(path, Contents)
    weights = {name: arrays.pop(name) for name in list(arrays) if name.startswith("encoder.")}
    card = contents.encoder
    try:
        family = family_of(card.blueprint)
    except UserError as error:
        raise UserError(f"{path} cannot be opened. {error}") from error
    if card.preparation is None:
        # A classifier in format 1 was fitted to the first page of each file.
        planes = "first" if contents.classifier else "blend"
        card = card.but(preparation=implied_preparation(card.blueprint).but(planes=planes))

    def build() -> Network:
        network = family.build()
        state = {name.partition(".")[2]: torch.from_numpy(array) for name, array in weights.items()}
        try:
            network.load_state_dict(state)
        except RuntimeError as error:
            raise UserError(
                f"The weights in {path} do not fit the network it describes."
            ) from error
        return network

    rest = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return Encoder(str(path), card, fingerprint(card, checksum(weights)), build), contents, rest
