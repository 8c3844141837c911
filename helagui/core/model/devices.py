"""Choosing where to compute, and in what precision."""

import logging
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch

from helagui.core.base.errors import UserError
from helagui.core.base.home import preferences

_chosen: ContextVar[str] = ContextVar("device", default="auto")
_on_mps = threading.RLock()


def available_devices() -> list[str]:
    """Every GPU that works, or else the CPU. A trial takes memory, so one vouches for its model."""
    working: dict[str, str] = {}
    for name, model in _gpus().items():
        if model in working.values() or not _fault(name):
            working[name] = model
    return list(working) or ["cpu"]


def pick_device(name: str = "auto") -> torch.device:
    """auto is that of `using_device`, or else the preferred one, or else the first that works."""
    name = _chosen.get() if name == "auto" else name
    if name == "auto":
        name = preferences().device
        if name != "cpu" and (name not in _gpus() or _fault(name)):
            name = available_devices()[0]
    name = "cuda:0" if name == "cuda" else name
    if name != "cpu" and name not in _gpus():
        choices = ", ".join(["auto", *_gpus(), "cpu"])
        raise UserError(f"There is no device {name!r} here. Use {choices}; see `helagui doctor`.")
    if name != "cpu" and _fault(name):
        raise UserError(_fault(name))
    return torch.device(name)


@contextmanager
def using_device(name: str) -> Iterator[None]:
    """Every encoder that this thread loads meanwhile computes there."""
    token = _chosen.set(str(pick_device(name)))
    try:
        yield
    finally:
        _chosen.reset(token)


def _gpus() -> dict[str, str]:
    """The model of each, by its name in torch."""
    if torch.cuda.is_available():
        return {
            f"cuda:{n}": torch.cuda.get_device_name(n) for n in range(torch.cuda.device_count())
        }
    return {"mps": "Apple GPU (MPS)"} if torch.backends.mps.is_available() else {}


@cache
def _fault(name: str) -> str:
    """Empty if the GPU works. torch lists one that it was not built for, and fails on first use."""
    try:
        with lock_for(torch.device(name)):
            torch.ones(2, device=name).sum().item()
    except RuntimeError as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if "out of memory" in reason:  # It works, and may be free by the time that it is needed.
            return ""
        fault = f"The {_gpus()[name]} cannot be used: {reason}. See docs/install.md."
        logging.warning(fault)
        return fault
    return ""


def lock_for(device: torch.device) -> threading.RLock:
    """All work on MPS shares one: two threads at once abort the process (pytorch issue 197805)."""
    return _on_mps if device.type == "mps" else threading.RLock()


def describe_device(device: torch.device) -> str:
    if device.type != "cpu":
        return _gpus()[str(device)]
    threads = torch.get_num_threads()
    return "CPU, 1 thread" if threads == 1 else f"CPU, {threads} threads"


def why_no_gpu() -> str:
    if available_devices() != ["cpu"]:
        return ""
    if _gpus():
        return _fault(next(iter(_gpus())))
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
