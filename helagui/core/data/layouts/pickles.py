"""Reading the benchmarks' pickles without letting them run code."""

import pickle
from collections import OrderedDict, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy._core import multiarray, numeric

from helagui.core.base.errors import UserError


def _plain_dtype(*arguments: Any) -> np.dtype:
    dtype = np.dtype(*arguments)
    if dtype.kind not in "biufSU":  # Arrays of objects or records can be made to hold pointers.
        raise pickle.UnpicklingError(f"it holds an array of {dtype}")
    return dtype


_ALLOWED = {
    ("numpy", "ndarray"): None,  # Only ever named as the type to reconstruct.
    ("numpy", "dtype"): _plain_dtype,
    ("numpy.core.multiarray", "_reconstruct"): lambda *_: np.empty(0, np.int8),
    ("numpy.core.multiarray", "scalar"): multiarray.scalar,
    ("numpy.core.numeric", "_frombuffer"): numeric._frombuffer,  # type: ignore[attr-defined]
    ("collections", "OrderedDict"): OrderedDict,
    ("collections", "defaultdict"): defaultdict,
    ("_codecs", "encode"): lambda text, _: text.encode("latin1"),  # Bytes, in protocol 2.
    ("builtins", "bytes"): lambda: b"",
    ("builtins", "list"): list,
    ("builtins", "set"): set,
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = (module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins"), name)
        if key not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _ALLOWED[key]


def read_pickle(path: Path) -> Any:
    """Arrays and plain containers only. A dictionary's keys come back as text."""
    with path.open("rb") as file:
        try:
            value = _PlainUnpickler(file, encoding="latin1").load()
        except MemoryError:
            raise
        except Exception as error:
            raise UserError(f"{path} is damaged or is not plain data: {error}.") from error
    return {as_text(key): part for key, part in value.items()} if isinstance(value, dict) else value


def as_text(value: object) -> str:
    return value.decode("latin1") if isinstance(value, bytes) else str(value)
