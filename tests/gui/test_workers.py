import threading
from types import SimpleNamespace

from PySide6.QtCore import QObject

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.gui.shell import status_bar
from helagui.gui.state.workers import Worker


def test_a_newer_request_cancels_an_older_and_its_result_is_never_shown(window, wait):
    worker, shown, started = Worker(window, torch=False), [], threading.Event()

    def endless():
        yield "stale"
        started.set()
        while True:
            report("Working")

    worker.submit(endless, shown.append)
    assert started.wait(30)
    worker.submit(lambda: "fresh", shown.append)
    worker.enqueue(lambda: "queued", shown.append)
    wait(lambda: not worker.busy)
    assert shown == ["fresh", "queued"]


def test_a_failure_arrives_in_plain_words(window, qtbot):
    def fail():
        raise UserError("Do this instead.")

    worker = Worker(window, torch=False)
    with qtbot.waitSignal(worker.failed) as failed:
        worker.submit(fail, print)
    assert failed.args[0] == "Do this instead."


def test_time_left_owes_nothing_to_earlier_work(qtbot, monkeypatch):
    qtbot.addWidget(activity := status_bar.Activity(QObject()))

    def shown(now, done):
        worker = None if done is None else SimpleNamespace(progress=("Placing", done, 16))
        monkeypatch.setattr(status_bar, "time", SimpleNamespace(monotonic=lambda: now))
        monkeypatch.setattr(activity, "current", lambda: worker)
        activity.refresh()
        return activity.text.text()

    assert [shown(0, 0), shown(2, None)] == ["Placing: 0 of 16", ""]
    assert [shown(60, 2), shown(66, 8)] == ["Placing: 2 of 16", "Placing: 8 of 16, 8 s left"]
