"""A label table for a random sample of a pile, which a person has checked."""

import logging
from collections.abc import Sequence
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.data.layouts.folders import UNKNOWN
from helagui.core.data.layouts.label_tables import read_label_table
from helagui.core.data.layouts.table_files import TABLE_SUFFIXES
from helagui.core.images.refs import real_places

log = logging.getLogger(__name__)


def read_checked(table: Path, refs: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The labels by the pile's own refs. '' is none of the classes.

    No row is passed over, since the rest would no longer be a random sample.
    """
    if not (table.is_file() and table.suffix.lower() in TABLE_SUFFIXES):
        raise UserError(f"{table} is not a label table ({', '.join(TABLE_SUFFIXES)}).")
    dataset = read_label_table(table)
    if dataset.skipped:
        file, reason = dataset.skipped[0]
        raise UserError(
            f"{file}: {reason}. Every checked image must count. Give its path from the table's "
            f"folder, and label it {UNKNOWN} if it is in none of the classes."
        )
    place = real_places()
    in_pile = {place(ref): ref for ref in refs}
    if outside := [item.ref for item in dataset.items if place(item.ref) not in in_pile]:
        raise UserError(
            f"{table.name} must be a random sample of the images to count, but these are not "
            f"among them: {listing(outside, 3)}."
        )
    _check_other_labels({item.label for item in dataset.items}, classes, table)
    return {in_pile[place(i.ref)]: i.label if i.label in classes else "" for i in dataset.items}


def _check_other_labels(labels: set[str], classes: Sequence[str], table: Path) -> None:
    others = sorted(labels - {*classes, UNKNOWN})
    spellings = {name.casefold(): name for name in classes}
    for label in others:
        if meant := spellings.get(label.casefold()):
            raise UserError(f"{table.name} has the label {label!r}, but the class is {meant!r}.")
    if others and labels.isdisjoint(classes):
        raise UserError(
            f"None of the labels in {table.name} ({listing(others)}) is one of the classes "
            f"({listing(list(classes))})."
        )
    if others:
        log.warning("These labels in %s count as no class: %s.", table.name, listing(others))
