"""Progress and cancellation for long work.

Long work calls `report`. Whoever started it listens, and cancels by raising from the listener.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Listener = Callable[[str, int, int], None]

WORKERS = min(os.cpu_count() or 1, 8)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Cancelled(BaseException):
    """Raised by a listener to end the work. Like KeyboardInterrupt, it is not an error."""


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's reports to `listener(stage, done, total)`; a total of 0 is unknown."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def current_listener() -> Listener | None:
    return _listener.get()


def report(stage: str, done: int = 0, total: int = 0) -> None:
    if listener := _listener.get():
        listener(stage, done, total)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def ahead(work: Callable[[T], R], items: Sequence[T]) -> Generator[R]:
    """`map` on a few threads, in order, never far ahead of its reader and so quick to abandon."""
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(WORKERS)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
