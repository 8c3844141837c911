"""Counts as a table."""

from collections.abc import Mapping

from helagui.core.data.layouts.folders import UNKNOWN
from helagui.core.evaluation.counts import Count, Counts
from helagui.core.export.sheets import Cell, Sheet

WHOLE_PILE, TOP_FOLDER = "(all)", "(top folder)"


def count_table(total: Counts, groups: Mapping[str, Counts]) -> Sheet:
    """A row for each class in all, and then in each group if there are several."""
    parts = [(WHOLE_PILE, total)]
    if len(groups) > 1:
        parts += [(name or TOP_FOLDER, counts) for name, counts in groups.items()]
    rows: list[list[Cell]] = [
        [group, name, *count, counts.is_corrected, counts.images, counts.answers]
        for group, counts in parts
        for name, count in [*counts.classes.items(), (UNKNOWN, counts.no_class)]
    ]
    columns = ["folder", "class", *Count._fields, "is_corrected", "images", "blind_answers"]
    return Sheet(columns, rows, [basis(total)])


def basis(counts: Counts) -> str:
    """What the figures rest on, in words."""
    if counts.labelled == counts.images:
        return "Exact: a person has labelled every image."
    if not counts.is_corrected:
        return (
            "Uncorrected: these counts include the model's mistakes. Label a random sample blind "
            "to correct them and get intervals."
        )
    return f"Corrected with a blind random sample of {counts.answers:,}. Ranges are 95% intervals."
