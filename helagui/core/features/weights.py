"""Pretrained weights: a file as it was when it was chosen, and downloading one from the hub."""

import contextvars
import io
import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from helagui.core.base.errors import UserError, explain
from helagui.core.base.progress import report
from helagui.core.images.identity import digests, read_with_digest

T = TypeVar("T")
log = logging.getLogger(__name__)


class NotDownloaded(UserError):
    pass


class Weights(NamedTuple):
    """A network is built long after its encoder was named by this hash, or never."""

    path: Path
    digest: str

    @classmethod
    def at(cls, path: Path) -> "Weights":
        return cls(path.absolute(), digests([str(path.absolute())])[0])

    def load(self, read: Callable[[Path], T]) -> T:
        """`read(path)`, provided that the file still holds these weights."""
        loaded, found = read_with_digest(str(self.path), lambda _: read(self.path))
        if found != self.digest:
            raise UserError(
                f"{self.path} has changed since it was chosen as the encoder's weights. Load the "
                "encoder again."
            )
        return loaded


class HubFile(NamedTuple):
    """A file on huggingface.co. Only `fetch` touches the network."""

    repository: str
    name: str = "model.safetensors"
    megabytes: int | None = None
    """None where only the hub knows."""

    @property
    def is_downloaded(self) -> bool:
        return self._cached() is not None

    def fetch(self) -> Path:
        """The cached file if there is one, without touching the network."""
        cached = self._cached()
        if cached and _is_whole(cached):
            return cached
        return _download(self, again=cached is not None)

    def _cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.name)
        return Path(cached) if isinstance(cached, str) else None


def _is_whole(path: Path) -> bool:
    """The hub's cache names each large file by its SHA-256, where it can make links."""
    name = path.resolve().name
    return len(name) != 64 or name[:32] == Weights.at(path).digest


def _download(file: HubFile, again: bool) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download
    from tqdm import tqdm

    repository = file.repository
    stage = f"Downloading {repository.partition('/')[2]} (MB)"
    context = contextvars.copy_context()

    class Reporter(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            context.run(report, stage, _megabytes(self.n), _megabytes(self.total or 0))

    report(stage)
    constants.HF_HUB_DISABLE_XET = True  # Xet downloads in native code, which cannot be cancelled.
    try:
        size = _megabytes(hf_hub_download(repository, file.name, dry_run=True).file_size or 0)
        log.warning("Downloading %s of %s from huggingface.co: %d MB.", file.name, repository, size)
        report(stage, 0, size)
        return Path(
            hf_hub_download(repository, file.name, tqdm_class=Reporter, force_download=again)
        )
    except errors.GatedRepoError as error:
        raise NotDownloaded(
            f"{repository} is gated. Accept its terms at huggingface.co/{repository}, and log in "
            "with `hf auth login`."
        ) from error
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        raise NotDownloaded(f"huggingface.co has no {file.name} for {repository}.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename and explain(error):
            raise
        raise NotDownloaded(
            f"The weights of {repository} could not be downloaded from huggingface.co. Check the "
            "network and try again. Encoders already downloaded, weights in a local file and your "
            "own runs work without it."
        ) from error


def _megabytes(size: float) -> int:
    return math.ceil(size / 1e6)
