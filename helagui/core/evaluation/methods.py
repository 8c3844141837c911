"""Which results are of one method, and differ only in data, episodes and training seeds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.evaluation.method_names import add_names
from helagui.core.evaluation.results import Result, Summary
from helagui.core.runs.naming import recipe_names
from helagui.core.runs.records import GivenName

_WAYS_TO_TELL_APART: tuple[Callable[[Summary], str], ...] = (
    lambda summary: summary.place.parent.name,
    lambda summary: summary.place.as_posix(),
    lambda summary: f"weights {summary.encoder_fingerprint[:8]}",
)


@dataclass(frozen=True)
class MethodRow:
    """One row of a paper's table."""

    name: str
    """Which may leave it to `backbone` and `trained_on` to tell it from another."""
    results: list[Result]
    title: str = ""
    """A name that no other row has."""

    @property
    def backbone(self) -> str:
        return max(result.summary.backbone for result in self.results)

    @property
    def trained_on(self) -> str:
        """Empty unless it was tested on other data than it was trained on."""
        return max(r.summary.trained_on if r.summary.is_transfer else "" for r in self.results)

    def on(self, episodes_key: str) -> list[Result]:
        """One for each training seed. Any two with one seed have the same weights."""
        paired = (r for r in self.results if r.summary.episodes_key == episodes_key)
        return list({result.summary.training_seed: result for result in paired}.values())

    @property
    def folders(self) -> set[Path]:
        """Where its results are kept."""
        return {file.parent for result in self.results for file in result.files}

    def rename(self, name: str) -> None:
        """An empty name brings back the usual one. Later seeds and data sets join the row."""
        given, keys = GivenName.now(name), {result.summary.method_key for result in self.results}
        for folder in self.folders:
            add_names(folder, keys, given)


def by_method(results: Iterable[Result], varying: Collection[str] = ()) -> list[MethodRow]:
    """Every result is in one row. Runs share one if only the settings in `varying` differ.

    Names play no part in this, so that renaming never changes what is averaged.
    """
    results = list(results)
    origins = _origins(results)
    groups = [
        group
        for alike in _grouped(results, lambda summary: _identity(summary, varying))
        for trained_alike in _separate_origins(alike, origins)
        for group in _separate_weights(trained_alike, origins)
    ]
    usual = _usual_names([group[0].summary for group in groups], varying)
    rows = [MethodRow(_name(group, name), group) for group, name in zip(groups, usual, strict=True)]
    return _titled(_told_apart(rows))


def find_method(results: Iterable[Result], text: str) -> MethodRow:
    """By its title or name, in any case, or by the id of one of its results."""
    rows, wanted = by_method(results), text.strip().casefold()
    found = [
        row
        for row in rows
        if wanted in (row.title.casefold(), *(result.summary.id for result in row.results))
    ] or [row for row in rows if row.name.casefold() == wanted]
    if len(found) == 1:
        return found[0]
    problem = "several methods go" if found else "no run or method goes"
    titles = listing([f"“{row.title}”" for row in found or rows], 12)
    advice = f"Choose from {titles}" if rows else "Name a project or sweep that has results"
    raise UserError(f"Here, {problem} by “{text}”. {advice}.")


def _identity(summary: Summary, varying: Collection[str]) -> Hashable:
    if summary.recipe:
        encoder: Hashable = summary.recipe.without(varying).key
    elif summary.trained_on:  # A model file does not say how it was trained.
        encoder = (summary.encoder_title, summary.encoder_fingerprint)
    else:
        encoder = summary.encoder_title
    return (encoder, summary.pretrained_on, summary.head, summary.mask, *summary.image_options)


def _origins(results: list[Result]) -> dict[str, str]:
    """What each set of weights was trained on. Format 1 gave only the name of any other data."""
    summaries = [result.summary for result in results if result.summary.trained_on]
    origins = {s.encoder_fingerprint: s.trained_on for s in summaries}
    for summary in summaries:
        if images := summary.training_fingerprint if summary.is_transfer else summary.fingerprint:
            origins[summary.encoder_fingerprint] = images
    return origins


def _separate_origins(results: list[Result], origins: dict[str, str]) -> list[list[Result]]:
    """Runs tested only on their own data share a row. One tested on other data needs its own."""
    summaries = [result.summary for result in results]
    transferred = {origins[s.encoder_fingerprint] for s in summaries if s.is_transfer}

    def origin_if_transferred(summary: Summary) -> str | None:
        origin = origins.get(summary.encoder_fingerprint)
        return origin if origin in transferred else None

    return _grouped(results, origin_if_transferred)


def _separate_weights(results: list[Result], origins: dict[str, str]) -> list[list[Result]]:
    """Where a seed was trained twice, each sweep's folder is a method, and then each repeat."""
    if len(_repeats(results, origins)) == 1:
        return [results]
    folders = _grouped(results, lambda summary: summary.place.parent)
    return [group for folder in folders for group in _repeats(folder, origins)]


def _repeats(results: list[Result], origins: dict[str, str]) -> list[list[Result]]:
    """The first weights for each seed, then the second, and so on."""
    weights: dict[object, list[str]] = defaultdict(list)

    def number(summary: Summary) -> int:
        origin = origins.get(summary.encoder_fingerprint)
        known = weights[(origin, summary.training_seed, summary.switches) if origin else None]
        if summary.encoder_fingerprint not in known:
            known.append(summary.encoder_fingerprint)
        return known.index(summary.encoder_fingerprint)

    return _grouped(results, number)


def _usual_names(summaries: list[Summary], varying: Collection[str]) -> list[str]:
    """Of the encoders. They say nothing of the backbone, which has a column of its own."""
    recipes = [s.recipe and s.recipe.without(varying).without_backbone() for s in summaries]
    names = recipe_names(filter(None, recipes))
    return [
        names[recipe.key] if recipe else summary.encoder_title
        for summary, recipe in zip(summaries, recipes, strict=True)
    ]


def _name(results: list[Result], usual: str) -> str:
    """The latest that the user gave to the method, or to every one of its runs."""
    summary = results[0].summary
    given = [result.method_name for result in results if result.method_name]
    of_runs = [result.run_name or GivenName() for result in results]
    if len({own.name for own in of_runs}) == 1:
        given += [own.but(name=summary.qualified(own.name)) for own in of_runs if own.name]
    latest = max(given, key=lambda own: own.when, default=GivenName())
    return latest.name or summary.qualified(usual)


def _told_apart(rows: list[MethodRow]) -> list[MethodRow]:
    """Two runs, weights files or training sets may go by one name."""
    namesakes = defaultdict(list)
    for place, row in enumerate(rows):
        namesakes[row.name, row.backbone, row.trained_on].append(place)
    rows = list(rows)
    for places in (places for places in namesakes.values() if len(places) > 1):
        for place, note in zip(places, _telling_notes([rows[p] for p in places]), strict=True):
            rows[place] = replace(rows[place], name=f"{rows[place].name} [{note}]")
    return rows


def _telling_notes(rows: Sequence[MethodRow]) -> list[str]:
    for describe in _WAYS_TO_TELL_APART:
        notes = [listing(sorted({describe(r.summary) for r in row.results}), 2) for row in rows]
        if all(notes) and len(set(notes)) == len(rows):
            return notes
    return [str(number + 1) for number in range(len(rows))]


def _titled(rows: list[MethodRow]) -> list[MethodRow]:
    backbones = Counter(name for name, _ in {(row.name, row.backbone) for row in rows})

    def title(row: MethodRow) -> str:
        backbone = f" on {row.backbone}" if backbones[row.name] > 1 and row.backbone else ""
        return row.name + backbone + (f", trained on {row.trained_on}" if row.trained_on else "")

    return [replace(row, title=title(row)) for row in rows]


def _grouped(results: list[Result], key: Callable[[Summary], Hashable]) -> list[list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result.summary)].append(result)
    return list(groups.values())
