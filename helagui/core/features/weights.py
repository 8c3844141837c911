"""Pretrained weights from the Hugging Face hub, downloaded once."""

import contextvars
import io
from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError, explain
from helagui.core.base.files import file_digest
from helagui.core.base.progress import report

FILE = "model.safetensors"


def pretrained_weights(repository: str) -> Path:
    """The cached file if there is one, without touching the network."""
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, FILE)
    if isinstance(cached, str) and _is_whole(Path(cached)):
        return Path(cached)
    return _download(repository, again=isinstance(cached, str))


def _is_whole(path: Path) -> bool:
    """The hub's cache names each large file by its SHA-256, where it can make links."""
    name = path.resolve().name
    return len(name) != 64 or name.startswith(file_digest(path))


def _download(repository: str, again: bool) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download
    from tqdm import tqdm

    stage = f"Downloading {repository.partition('/')[2]} (MB)"
    context = contextvars.copy_context()

    class Reporter(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            context.run(report, stage, int(self.n) >> 20, int(self.total or 0) >> 20)

    report(stage)
    constants.HF_HUB_DISABLE_XET = True  # Xet downloads in native code, which cannot be cancelled.
    try:
        return Path(hf_hub_download(repository, FILE, tqdm_class=Reporter, force_download=again))
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        raise UserError(f"huggingface.co has no safetensors weights for {repository}.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename and explain(error):
            raise
        raise UserError(
            f"The weights of {repository} could not be downloaded from huggingface.co. Check the "
            "network and try again. Encoders already downloaded, weights in a local file and your "
            "own runs work without it."
        ) from error
