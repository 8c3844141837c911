"""Images copied into folders by class. Originals are only ever read."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from helagui.core.base.files import free_name, replacing, require_free, safe_name
from helagui.core.base.progress import report
from helagui.core.classify.predictions import Predictions
from helagui.core.images.loading import copy_image, display_name


def sort_into_folders(predictions: Predictions, folder: Path) -> None:
    groups = defaultdict(list)
    for file, name in zip(predictions.files, predictions.sorted_as, strict=True):
        groups[name].append(file)
    write_class_folders(groups, folder)


def write_class_folders(classes: Mapping[str, Sequence[str]], folder: Path) -> None:
    """Where names clash, as cameras' do, each gets the name of its old folder before it."""
    require_free(folder)
    total, done = sum(map(len, classes.values())), 0
    with replacing(folder.absolute()) as scratch:
        scratch.mkdir()
        for name, refs in classes.items():
            target = free_name(scratch / safe_name(name))
            target.mkdir()
            names = Counter(map(display_name, refs))
            for ref in refs:
                report("Copying images", done := done + 1, total)
                shared = names[display_name(ref)] > 1
                copy_image(ref, target, f"{Path(ref).parent.name}_" * shared)
        with suppress(FileNotFoundError):
            folder.rmdir()
