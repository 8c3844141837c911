"""The arithmetic that an encoder's features come from, here and now."""

from typing import Any, NamedTuple

import torch

from helagui.core.features.families.base import Family
from helagui.core.features.linear_layers import is_x86
from helagui.core.model.devices import has_fast_bfloat16


class Precision(NamedTuple):
    layers: str
    """float32, bfloat16 or int8."""
    shortcuts: tuple[str, ...]
    """Where torch may round float32 itself, as it does to TF32 in a GPU's convolutions."""


def precision_of(family: Family, device: torch.device) -> Precision:
    if family.blueprint.fast and has_fast_bfloat16(device):
        layers = "bfloat16"
    elif family.uses_bytes() and is_x86(device):
        layers = "int8"
    else:
        layers = "float32"
    return Precision(layers, _shortcuts(device))


def _shortcuts(device: torch.device) -> tuple[str, ...]:
    backends: Any = torch.backends  # Its stubs lack these settings.
    operations = {
        "cpu": {"matmul": backends.mkldnn.matmul, "conv": backends.mkldnn.conv},
        "cuda": {"matmul": backends.cuda.matmul, "conv": backends.cudnn.conv},
    }
    return tuple(
        f"{name} in {operation.fp32_precision}"
        for name, operation in operations.get(device.type, {}).items()
        if operation.fp32_precision not in ("none", "ieee")
    )
