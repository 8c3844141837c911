"""Choosing where to compute, and in what precision."""

import platform

import torch

from helagui.core.base.errors import UserError
from helagui.core.base.home import preferences


def available_devices() -> list[str]:
    """Every GPU, or else the CPU."""
    if torch.cuda.is_available():
        return [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return ["mps"] if torch.backends.mps.is_available() else ["cpu"]


def pick_device(name: str = "auto") -> torch.device:
    found = available_devices()
    if name == "auto":
        name = preferences().device if preferences().device in (*found, "cpu") else found[0]
    name = "cuda:0" if name == "cuda" else name
    if name not in (*found, "cpu"):
        choices = ", ".join(dict.fromkeys(["auto", *found, "cpu"]))
        raise UserError(f"There is no device {name!r} here. Use {choices}; see `helagui doctor`.")
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU (MPS)"
    threads = torch.get_num_threads()
    return "CPU, 1 thread" if threads == 1 else f"CPU, {threads} threads"


def why_no_gpu() -> str:
    if available_devices() != ["cpu"]:
        return ""
    if platform.system() == "Darwin":
        return "MPS needs Apple silicon and an arm64 build of Python."
    if torch.version.cuda is None:
        return "This torch was built without CUDA. docs/install.md says how to get one with it."
    return f"torch was built for CUDA {torch.version.cuda}, but found no GPU with a driver for it."


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where the hardware lacks it, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and torch.cpu._is_avx512_bf16_supported()


def training_layout(device: torch.device) -> torch.memory_format:
    """Channels last is faster, but broke BatchNorm's gradient on MPS (pytorch issue 175189)."""
    is_broken = device.type == "mps" and torch.__version__ < "2.14"
    return torch.contiguous_format if is_broken else torch.channels_last


def keep_freed_memory() -> None:
    """Stop glibc from handing each layer's memory back to the system, only to fault it in again.

    It keeps blocks as large as the largest that it has freed, up to 32 MB. That is worth a sixth
    of a ViT's speed.
    """
    torch.empty(31 << 20, dtype=torch.uint8)


def synchronise(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
