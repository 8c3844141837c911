"""Ways to look at the queries: which to show, and what to write under each."""

from collections.abc import Sequence

from helagui.gui.state.browsing import Browsing
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.pictures import percent, unlikeness
from helagui.gui.widgets.tiles import CONFIRMED, TICK, Mark

ALL, NEXT, ONLY_DOUBTFUL, ONLY_UNKNOWN, UNREADABLE, UNCHECKED, ONLY_CONFIRMED, MATCHES = range(8)
MOST_UNLIKE = 8
View = int | str
"""One of those, or a class's name."""
UNSCORED_VIEWS = (ALL, MATCHES, UNREADABLE)
"""Those that need no classifier."""
EMPTY_LIST = "No query is in this list. F6 chooses another."


def view_titles(browsing: Browsing) -> dict[View, str]:
    """With their counts, once every query is scored."""
    sorting, classes = browsing.sorting, browsing.session.project.labels.classes
    titles: dict[View, str] = {ALL: "All"}
    if browsing.matches:
        titles[MATCHES] = browsing.matches.title
    titles |= {
        NEXT: "Label these next",
        UNCHECKED: "Unchecked, by class",
        ONLY_DOUBTFUL: "Doubtful",
        ONLY_UNKNOWN: "Unknown",
        ONLY_CONFIRMED: "Confirmed",
        UNREADABLE: "Unreadable",
    }
    titles.update((name, name) for name in classes)
    if not sorting.has_classes:
        return {view: title for view, title in titles.items() if view in UNSCORED_VIEWS}
    if sorting.is_one_class:
        titles = {ALL: titles[ALL], MOST_UNLIKE: "Most unlike first"} | titles
        titles[ONLY_UNKNOWN] = "Unlike these"
        del titles[ONLY_DOUBTFUL]
    if (ranked := browsing.ranked) is None or not sorting.is_complete:
        return titles
    counts: dict[View, int] = {name: ranked.counts.get(name, 0) for name in classes}
    counts[ONLY_DOUBTFUL], counts[ONLY_UNKNOWN] = ranked.doubtful_count, ranked.counts[""]
    counts[UNREADABLE] = sum(ref in ranked.queries for ref in sorting.unreadable)
    return {
        view: f"{title} ({counts[view]:,})" if view in counts else title
        for view, title in titles.items()
    }


def in_view(browsing: Browsing, view: View) -> Sequence[str]:
    """Those most worth a look come first: the least sure, or the unknown that are nearly known."""
    queries, ranked, matches = browsing.queries, browsing.ranked, browsing.matches
    if view == ALL:
        return queries
    if view == MATCHES and matches:
        return matches.refs[matches.refs.among(queries)]
    if view == UNREADABLE:
        return queries[queries.among(browsing.sorting.unreadable)]
    if view == ONLY_CONFIRMED:
        return queries[queries.among(browsing.sorting.confirmed)]
    if ranked is None:
        return []
    if isinstance(view, str):
        return ranked.members(view)
    if view == MOST_UNLIKE:
        return ranked.most_unlike()
    if view == NEXT:
        return ranked.label_next()
    if view == UNCHECKED:
        return ranked.unchecked()
    return ranked.unknown() if view == ONLY_UNKNOWN else ranked.doubtful()


def query_mark(sorting: Sorting, ref: str) -> Mark:
    project, ranked = sorting.session.project, sorting.ranked
    if (name := sorting.given.get(ref)) is not None:
        mark = Mark(name, name or "None of these", badge=TICK, note="Your own label")
        if ref in sorting.confirmed:
            return mark._replace(badge=CONFIRMED, note="Confirmed with its page")
        if project.stored(ref) in project.labels.answers:
            return mark._replace(figure="blind", note="Your answer in the blind check")
        return mark
    if ref in sorting.unreadable:
        return Mark(caption="Unreadable", badge="!", note=sorting.unreadable[ref])
    if ranked is None or (guess := ranked.guess(ref)) is None:
        return Mark(caption="…" if sorting.has_classes else "")
    if ranked.is_one_class:
        figure = unlikeness(guess.novelty)
        if guess.known:
            return Mark(guess.nearest, "Like", figure, note=f"Like these: unlikeness {figure}")
        return Mark("", "Unlike", figure, badge="?", note=f"Unlike these: unlikeness {figure}")
    if not guess.known:
        note = f"Unlike every class; the nearest is {guess.nearest}"
        return Mark(caption="Unknown", badge="?", note=note)
    return Mark(guess.nearest, guess.nearest, percent(guess.confidence))
