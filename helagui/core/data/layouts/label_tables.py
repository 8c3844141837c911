"""Data sets described by a table of file names and labels."""

from collections import defaultdict
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.labelling import Labelling
from helagui.core.data.layouts.file_index import FileIndex
from helagui.core.data.layouts.folders import class_name, split_named
from helagui.core.data.layouts.table_columns import read_table
from helagui.core.data.layouts.table_files import ENCODINGS


def read_label_table(
    path: Path, encodings: tuple[str, ...] = ENCODINGS, labelling: Labelling | None = None
) -> Dataset:
    """The images are looked for beside and below the table."""
    table = read_table(path, encodings, labelling.columns if labelling else {})
    index = FileIndex(path.parent)
    items: dict[str, Item] = {}
    disputed: dict[str, str] = {}
    skipped = []
    has_splits = any(split_named(table.cell(row, "split")) for row in table.rows)
    for number, row in enumerate(table.rows):
        name, labels, split = table.cell(row, "file"), table.labels(row), table.cell(row, "split")
        if not (name or labels) or row == table.header:
            continue
        where = f"{table.name_of(number)} of {path.name}"
        if any(row[len(table.header) :]):
            raise UserError(f"There are more cells than headers in {where}. Quote its text.")
        files = index.find(name)
        if len(files) > 1:
            raise UserError(f"{name} in {where} could be {listing(files)}. Add its folder.")
        if problem := _problem(files, labels, split if has_splits else ""):
            skipped.append(Remark(name, f"{where} {problem}"))
            continue
        item = Item(files[0], labels[0], split_named(split), table.cell(row, "group"))
        if (earlier := items.setdefault(item.ref, item)).label != item.label:
            if not table.is_label_studio:
                raise UserError(
                    f"{name} is labelled {item.label} in {where}, and {earlier.label} before."
                )
            disputed[item.ref] = f"its annotators chose both {earlier.label} and {item.label}"
        if item.split in ("val", "test") and earlier.split != "test":  # Listed twice: held out.
            items[item.ref] = item
    skipped += [Remark(ref, reason) for ref, reason in disputed.items()]
    kept = [item for item in items.values() if item.ref not in disputed]
    if not kept:
        cause = skipped[0].reason if skipped else "it has no rows below its header"
        raise UserError(f"{path.name} labels no image in or below its folder: {cause}.")
    _refuse_near_twins({item.label for item in kept}, path)
    return Dataset(path.stem, sorted(kept, key=lambda item: class_name(item.ref)), skipped=skipped)


def _problem(files: list[str], labels: list[str], split: str) -> str:
    """Why a row is skipped, if it is."""
    if not files:
        return "names a file that was not found"
    if len(labels) > 1:
        return f"gives it more than one label ({listing(labels)})"
    if not labels:
        return "gives it no label"
    if split and not split_named(split):
        return f"puts it in {split!r}, which is not train, val or test"
    return ""


def _refuse_near_twins(labels: set[str], path: Path) -> None:
    """'Oak' and 'oak' are a slip or two classes; single letters in both cases are an alphabet."""
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[label.casefold()].append(label)
    for key, twins in spellings.items():
        if len(twins) > 1 and len(key) > 1:
            raise UserError(
                f"The labels {listing([repr(twin) for twin in twins])} in {path.name} differ only "
                "in case. Spell them alike, or give them distinct names."
            )
