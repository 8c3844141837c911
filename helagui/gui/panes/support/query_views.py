"""Ways to look at the queries: which to show, and what to write under each."""

from collections import Counter
from collections.abc import Collection, Mapping

from helagui.core.classify.predictions import Predictions
from helagui.core.data.layouts.folders import DOUBTFUL, UNKNOWN
from helagui.gui.widgets.pictures import percent
from helagui.gui.widgets.tiles import Mark

ALL, NEXT, ONLY_DOUBTFUL, ONLY_UNKNOWN, UNREADABLE = range(5)
View = int | str
"""One of those, or a class's name."""


def view_titles(said: Predictions | None, classes: Collection[str]) -> dict[View, str]:
    titles: dict[View, str] = {ALL: "All", NEXT: "Label these next"}
    sorted_as, members = Counter(said.sorted_as if said else []), Counter[str]()
    if said:
        members.update(name for name, known in zip(said.labels, said.known, strict=True) if known)
    counted: dict[View, tuple[str, int]] = {
        ONLY_DOUBTFUL: ("Doubtful", sorted_as[DOUBTFUL]),
        ONLY_UNKNOWN: ("Unknown", sorted_as[UNKNOWN]),
        UNREADABLE: ("Unreadable", len(said.skipped) if said else 0),
        **{name: (name, members[name]) for name in classes},
    }
    return titles | {view: f"{t} ({n:,})" if said else t for view, (t, n) in counted.items()}


def in_view(said: Predictions, view: View, answered: Collection[str]) -> list[str]:
    """Those most worth a look come first: the least sure, or the unknown that are nearly known."""
    if view == NEXT:
        return said.label_next(excluding=answered)
    if view == UNREADABLE:
        return list(said.skipped)
    if view == ONLY_UNKNOWN:
        order = said.confidence.argsort() if said.novelty is None else said.novelty.argsort()
        return [said.files[row] for row in order if not said.known[row]]
    names, wanted = (said.sorted_as, DOUBTFUL) if view == ONLY_DOUBTFUL else (said.labels, view)
    order = said.confidence.argsort()
    return [said.files[row] for row in order if said.known[row] and names[row] == wanted]


def query_mark(said: Predictions | None, given: Mapping[str, str], ref: str) -> Mark:
    """`given` holds the user's own labels."""
    if said and ref in said.skipped:
        return Mark(caption="Unreadable", badge="!", note=said.skipped[ref])
    if ref in given:
        return Mark(given[ref], given[ref] or "None of these", badge="✓", note="Your own label")
    if said is None or (row := said.rows.get(ref)) is None:
        return Mark(caption="…")
    if not said.known[row]:
        note = f"Unlike every class; the nearest is {said.labels[row]}"
        return Mark(caption="Unknown", badge="?", note=note)
    return Mark(said.labels[row], said.labels[row], percent(said.confidence[row]))
