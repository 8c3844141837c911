"""The one way that work leaves the GUI thread."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from helagui.core.base.crashes import describe_failure
from helagui.core.base.progress import Cancelled, listening
from helagui.gui.state.torch_loading import load_torch

T = TypeVar("T")


class Task(QThread):
    produced = Signal(object)
    raised = Signal(object)

    def __init__(self, work: Callable[[], Any], then: Callable[[Any], object], torch: bool) -> None:
        super().__init__()
        self.work, self.then, self.torch = work, then, torch
        self.cancelled = False
        self.progress = ("", 0, 0)

    def run(self) -> None:
        try:
            with listening(self._listen):
                if self.torch:
                    load_torch()
                result = self.work()
                if not isinstance(result, Generator):
                    self.produced.emit(result)
                    return
                with closing(result):
                    for part in result:
                        if self.cancelled:
                            return
                        self.produced.emit(part)
        except Cancelled:
            pass
        except Exception as error:
            self.raised.emit(error)

    def _listen(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        self.progress = (stage, done, total)


class Worker(QObject):
    """Runs one task at a time. A newer request cancels an older one, whose result is never shown.

    The work may be a generator, and then each thing that it yields is delivered.
    """

    failed = Signal(str, object)
    """Plain words, and the exception."""
    started = Signal()
    idle = Signal()
    stopped = Signal()
    """The user cancelled it."""
    working: ClassVar[set["Worker"]] = set()

    def __init__(self, parent: QObject, title: str = "", torch: bool = True) -> None:
        """Work with a title shows in the status bar, where it can be cancelled."""
        super().__init__(parent)
        self.title, self.torch = title, torch
        self.since = 0.0
        self._task: Task | None = None
        self._waiting: deque[Task] = deque()
        self._closed = self._promised = False

    @property
    def busy(self) -> bool:
        return self._task is not None

    @property
    def progress(self) -> tuple[str, int, int]:
        """The stage that its work last reported, and how much of how much is done."""
        stage, done, total = self._task.progress if self._task else ("", 0, 0)
        return stage or self.title, done, total

    @property
    def would_lose_work(self) -> bool:
        """Whether closing it now would drop something that `enqueue` promised not to lose."""
        return self.busy and self._promised and bool(self.title)

    def submit(self, work: Callable[[], Iterator[T] | T], then: Callable[[T], object]) -> None:
        self.cancel()
        self.enqueue(work, then)
        self._promised = False

    def enqueue(self, work: Callable[[], Iterator[T] | T], then: Callable[[T], object]) -> None:
        """For work that must not be lost to a later request, such as an import."""
        if not self._closed:
            self._promised = True
            self._waiting.append(Task(work, then, self.torch))
            self.started.emit()
            self._start_next()

    def cancel(self) -> None:
        self._waiting.clear()
        if self._task:
            self._task.cancelled = True

    def stop(self) -> None:
        self.cancel()
        self.stopped.emit()

    def close(self) -> None:
        self._closed = True
        self.cancel()

    def wait(self) -> None:
        if self._task:
            self._task.wait()

    def _start_next(self) -> None:
        if self._task is None and self._waiting:
            self._task = task = self._waiting.popleft()
            self.since = time.monotonic()
            task.produced.connect(self._deliver)
            task.raised.connect(self._fail)
            task.finished.connect(self._finish)
            self.working.add(self)
            task.start()

    def _deliver(self, result: object) -> None:
        if self._task and not self._task.cancelled:
            self._task.then(result)

    def _fail(self, error: Exception) -> None:
        if self._task and not self._task.cancelled:
            self.failed.emit(describe_failure(error), error)

    def _finish(self) -> None:
        self.wait()
        self._task = None
        self.working.discard(self)
        self._start_next()
        if not self.busy:
            self.idle.emit()


def close_workers(owner: QObject) -> None:
    """Cancel and wait for all of an object's workers, so that no thread is destroyed running."""
    workers = owner.findChildren(Worker)
    for worker in workers:
        worker.close()
    for worker in workers:
        worker.wait()
        Worker.working.discard(worker)
