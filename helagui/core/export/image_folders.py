"""Images copied into folders by class. Originals are only ever read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from helagui.core.base.files import free_name, replacing, require_free, safe_name
from helagui.core.base.progress import report
from helagui.core.classify.predictions import DOUBTFUL_BELOW, Predictions
from helagui.core.data.images import copy_image

UNKNOWN, DOUBTFUL = "_unknown", "_doubtful"


def sort_into_folders(predictions: Predictions, folder: Path) -> None:
    """Each image goes to its class, unless it is unknown or its confidence is low."""
    sure, aside = defaultdict(list), defaultdict(list)
    for row, file in enumerate(predictions.files):
        if not predictions.known[row]:
            aside[UNKNOWN].append(file)
        elif predictions.confidence[row] < DOUBTFUL_BELOW:
            aside[DOUBTFUL].append(file)
        else:
            sure[predictions.labels[row]].append(file)
    _copy_groups([*aside.items(), *sure.items()], folder)


def write_class_folders(classes: Mapping[str, Sequence[str]], folder: Path) -> None:
    _copy_groups(list(classes.items()), folder)


def _copy_groups(groups: Sequence[tuple[str, Sequence[str]]], folder: Path) -> None:
    require_free(folder)
    total, done = sum(len(refs) for _, refs in groups), 0
    with replacing(folder.absolute()) as scratch:
        scratch.mkdir()
        for name, refs in groups:
            target = free_name(scratch / safe_name(name))
            target.mkdir()
            for ref in refs:
                report("Copying images", done := done + 1, total)
                copy_image(ref, target)
        with suppress(FileNotFoundError):
            folder.rmdir()
