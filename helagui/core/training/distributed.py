"""One run on several processes, started by torchrun. Rank 0 alone decides and writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed

from helagui.core.model.devices import pick_device

T = TypeVar("T")


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


@contextmanager
def process_group(device: str) -> Iterator[None]:
    """Join the other ranks if torchrun started this process; otherwise do nothing."""
    if not distributed.is_torchelastic_launched():
        yield
        return
    cuda = pick_device(device).type == "cuda"
    if cuda:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    # The others wait while rank 0 packs a large data set.
    distributed.init_process_group("nccl" if cuda else "gloo", timeout=timedelta(hours=3))
    try:
        yield
    finally:
        distributed.destroy_process_group()


def own_device(name: str) -> torch.device:
    device = pick_device(name)
    if distributed.is_initialized() and device.type == "cuda":
        return torch.device("cuda", torch.cuda.current_device())
    return device


def agreed(value: T) -> T:
    """Rank 0's value, on every rank."""
    values = [value]
    if distributed.is_initialized():
        distributed.broadcast_object_list(values)
    return values[0]
