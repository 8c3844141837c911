"""Arrays with a record that describes them, in one safetensors file. Reading one runs no code."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, write
from helagui.core.base.records import Record

R = TypeVar("R", bound=Record)
Arrays = dict[str, np.ndarray]


def save_arrays(path: Path, record: Record, arrays: Mapping[str, np.ndarray]) -> None:
    packed = {name: np.array(array, order="C", copy=None) for name, array in arrays.items()}
    write(path, save(packed, {"helagui": record.text(), "checksum": checksum(packed)}))


def read_record(path: Path, kind: type[R]) -> R:
    return _read(path, kind, whole=False)[0]


def read_arrays(path: Path, kind: type[R]) -> tuple[R, Arrays]:
    return _read(path, kind, whole=True)


def checksum(arrays: Arrays) -> str:
    return digest(*(part for name in sorted(arrays) for part in (name, arrays[name].tobytes())))


def _read(path: Path, kind: type[R], whole: bool) -> tuple[R, Arrays]:
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "helagui" not in metadata:
                raise UserError(f"{path} was not saved by helagui.")
            record = kind.parse(metadata["helagui"], path)
            arrays = {name: file.get_tensor(name) for name in file.keys() if whole}  # noqa: SIM118
        if whole and checksum(arrays) != metadata.get("checksum"):
            raise SafetensorError("its checksum is wrong")
    except SafetensorError as error:
        raise UserError(
            f"{path} is damaged ({error}). Make it again, or restore a copy."
        ) from error
    return record, arrays
