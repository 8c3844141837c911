"""The pictures that Improve has had as examples. It remembers them after they are removed."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.tensor_files import read_record
from helagui.core.features.cards import Origins
from helagui.core.projects.contents import Contents
from helagui.core.runs.folder import Run


def learnt_keys(project: Contents) -> set[str]:
    """Over the run in use and all of the project's own, since one click takes any of those up."""
    folders = list(project.folder.glob("runs/*"))
    if chosen := project.choices.within(project.folder).encoder:
        folders.append(Path(chosen))
    keys: set[str] = set()
    for run in map(Run, folders):
        with suppress(OSError, UserError):  # A run that cannot be read predicts nothing either.
            if run.is_improvement:
                keys.update(_keys_in(run.weights, run.weights.stat().st_mtime_ns))
    return keys


@lru_cache(64)
def _keys_in(weights: Path, _written: int) -> tuple[str, ...]:
    training = read_record(weights, Origins).card.training
    return training.hashes if training else ()
