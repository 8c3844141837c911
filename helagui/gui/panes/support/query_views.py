"""Ways to look at the queries: which to show, and what to write under each."""

from collections.abc import Collection, Mapping, Sequence

from helagui.core.classify.scores import Ranked
from helagui.gui.widgets.pictures import percent
from helagui.gui.widgets.tiles import Mark

ALL, NEXT, ONLY_DOUBTFUL, ONLY_UNKNOWN, UNREADABLE = range(5)
View = int | str
"""One of those, or a class's name."""


def view_titles(ranked: Ranked | None, classes: Collection[str], unread: int) -> dict[View, str]:
    """With their counts, if `ranked` is given."""
    titles: dict[View, str] = {ALL: "All", NEXT: "Label these next"}
    counted: dict[View, str] = {
        ONLY_DOUBTFUL: "Doubtful",
        ONLY_UNKNOWN: "Unknown",
        UNREADABLE: "Unreadable",
        **{name: name for name in classes},
    }
    if ranked is None:
        return titles | counted
    counts: dict[View, int] = {name: ranked.counts.get(name, 0) for name in classes}
    counts[ONLY_DOUBTFUL], counts[ONLY_UNKNOWN] = ranked.doubtful_count, ranked.counts[""]
    counts[UNREADABLE] = unread
    return titles | {view: f"{title} ({counts[view]:,})" for view, title in counted.items()}


def in_view(ranked: Ranked, view: View, unreadable: Collection[str]) -> Sequence[str]:
    """Those most worth a look come first: the least sure, or the unknown that are nearly known."""
    if view == NEXT:
        return ranked.label_next()
    if view == UNREADABLE:
        return ranked.queries[ranked.queries.among(unreadable)]
    if view == ONLY_UNKNOWN:
        return ranked.unknown()
    return ranked.members(view) if isinstance(view, str) else ranked.doubtful()


def query_mark(
    ranked: Ranked | None, given: Mapping[str, str], unreadable: Mapping[str, str], ref: str
) -> Mark:
    """`given` holds the user's own labels."""
    if ref in given:
        return Mark(given[ref], given[ref] or "None of these", badge="✓", note="Your own label")
    if ref in unreadable:
        return Mark(caption="Unreadable", badge="!", note=unreadable[ref])
    if ranked is None or (guess := ranked.guess(ref)) is None:
        return Mark(caption="…")
    if not guess.known:
        note = f"Unlike every class; the nearest is {guess.nearest}"
        return Mark(caption="Unknown", badge="?", note=note)
    return Mark(guess.nearest, guess.nearest, percent(guess.confidence))
