"""The one way that work leaves the GUI thread."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from helagui.core.base.crashes import describe_failure
from helagui.core.base.progress import Cancelled, listening
from helagui.gui.torch_loading import load_torch

T = TypeVar("T")


class Task(QThread):
    produced = Signal(object)
    raised = Signal(object)
    advanced = Signal(str, int, int)

    def __init__(self, work: Callable[[], Any], then: Callable[[Any], object], torch: bool) -> None:
        super().__init__()
        self.work, self.then, self.torch = work, then, torch
        self.cancelled = False
        self._reported = 0.0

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
        if time.monotonic() - self._reported > 0.1:
            self._reported = time.monotonic()
            self.advanced.emit(stage, done, total)


class Worker(QObject):
    """Runs one task at a time. A newer request cancels an older one, whose result is never shown.

    The work may be a generator, and then each thing that it yields is delivered.
    """

    failed = Signal(str, object)
    """Plain words, and the exception."""
    started = Signal()
    stopped = Signal()
    """The user cancelled it."""
    working: ClassVar[set["Worker"]] = set()

    def __init__(self, parent: QObject, title: str = "", torch: bool = True) -> None:
        """Work with a title shows in the status bar, where it can be cancelled."""
        super().__init__(parent)
        self.title, self.torch = title, torch
        self.progress = (title, 0, 0)
        self.since = 0.0
        self._task: Task | None = None
        self._waiting: deque[Task] = deque()
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._task is not None

    def submit(self, work: Callable[[], Iterator[T] | T], then: Callable[[T], object]) -> None:
        self.cancel()
        self.enqueue(work, then)

    def enqueue(self, work: Callable[[], Iterator[T] | T], then: Callable[[T], object]) -> None:
        """For work that must not be lost to a later request, such as an import."""
        if not self._closed:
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
            self.progress, self.since = (self.title, 0, 0), time.monotonic()
            task.produced.connect(self._deliver)
            task.raised.connect(self._fail)
            task.advanced.connect(self._advance)
            task.finished.connect(self._finish)
            self.working.add(self)
            task.start()

    def _deliver(self, result: object) -> None:
        if self._task and not self._task.cancelled:
            self._task.then(result)

    def _fail(self, error: Exception) -> None:
        if self._task and not self._task.cancelled:
            self.failed.emit(describe_failure(error), error)

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.progress = (stage, done, total)

    def _finish(self) -> None:
        self.wait()
        self._task = None
        self.working.discard(self)
        self._start_next()


def close_workers(owner: QObject) -> None:
    """Cancel and wait for all of an object's workers, so that no thread is destroyed running."""
    workers = owner.findChildren(Worker)
    for worker in workers:
        worker.close()
    for worker in workers:
        worker.wait()
        Worker.working.discard(worker)
