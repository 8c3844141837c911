import hashlib
import shutil
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from helagui.core import UserError, open_dataset
from helagui.core.base.progress import Cancelled, listening
from helagui.core.data.catalogue import BENCHMARKS, Download
from helagui.core.data.downloads import download_benchmark


@pytest.fixture
def offer(tmp_path, home, serve, write_classes, monkeypatch):
    """Points EuroSAT at a server on loopback."""

    def offer(kind="zip", cut=0, status=200):
        write_classes(tmp_path / "source/2750", ["Forest", "River"], 2)
        archive = Path(shutil.make_archive(tmp_path / "EuroSAT", kind, tmp_path / "source"))
        body = archive.read_bytes()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[: len(body) - cut])

        download = Download(f"{serve(Handler)}/{archive.name}", hashlib.md5(body).hexdigest())
        monkeypatch.setitem(
            BENCHMARKS, "eurosat", replace(BENCHMARKS["eurosat"], downloads=(download,))
        )

    return offer


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_download_reports_progress_and_then_opens_by_name(offer, kind):
    offer(kind)
    stages = set()
    with listening(lambda stage, *_: stages.add(stage.split()[0])):
        download_benchmark("eurosat")
    assert stages == {"Downloading", "Unpacking"}
    assert open_dataset("eurosat").classes() == ["Forest", "River"]


@pytest.mark.parametrize(("fault", "words"), [({"cut": 50}, "again"), ({"status": 404}, "404")])
def test_a_broken_download_leaves_nothing(offer, home, fault, words):
    offer(**fault)
    with pytest.raises(UserError, match=words):
        download_benchmark("eurosat")
    assert not list((home / "downloads").iterdir())


def test_cancelling_leaves_nothing(offer, home):
    def cancel(*_):
        raise Cancelled

    offer()
    with listening(cancel), pytest.raises(Cancelled):
        download_benchmark("eurosat")
    assert not list((home / "downloads").iterdir())
