"""Fetching files with progress, so that a broken or cancelled download leaves nothing behind."""

import hashlib
import http.client
import tarfile
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from helagui.core.base.errors import UserError
from helagui.core.base.home import downloads_folder
from helagui.core.base.progress import report
from helagui.core.base.scratch import building
from helagui.core.data.catalogue import BENCHMARKS, Download
from helagui.core.data.layouts.archives import unzip


def download_folder(name: str) -> Path:
    return downloads_folder() / (BENCHMARKS[name].made_from or name)


def download_benchmark(name: str) -> Path:
    """Fetch, check and unpack a benchmark, unless that has been done."""
    entry, folder = BENCHMARKS[name], download_folder(name)
    if not entry.downloads:
        raise UserError(f"{entry.where}.")
    if not folder.exists():
        with building(folder) as scratch:
            for download in entry.downloads:
                _unpack(_fetch(download, scratch))
    return folder


def _fetch(download: Download, folder: Path) -> Path:
    path = folder / Path(urlsplit(download.url).path).name
    checksum = hashlib.md5(usedforsecurity=False)
    try:
        with urllib.request.urlopen(download.url, timeout=20) as reply, path.open("wb") as file:
            size = int(reply.headers.get("Content-Length", 0))
            while block := reply.read1(1 << 20):
                file.write(block)
                checksum.update(block)
                report(f"Downloading {path.name} (MB)", file.tell() >> 20, size >> 20)
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as e:
        raise UserError(
            f"{download.url} could not be downloaded ({e}). Check the network and try again."
        ) from e
    if checksum.hexdigest() != download.md5:
        raise UserError(f"{path.name} arrived damaged: its checksum is wrong. Download it again.")
    return path


def _unpack(path: Path) -> None:
    if path.suffix == ".zip":
        unzip(path, path.parent)
    elif path.suffix in (".gz", ".tgz"):
        with tarfile.open(path) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
            for number, member in enumerate(archive):
                report(f"Unpacking {path.name}", number)
                archive.extract(member, path.parent)
    else:
        return
    path.unlink()
