import threading

from helagui.core.base.errors import UserError
from helagui.core.base.progress import report
from helagui.gui.tasks import Worker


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
