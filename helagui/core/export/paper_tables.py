"""Methods by data set and shots: a paper's comparison, and its ablation."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.columns import (
    Column,
    Score,
    columns_of,
    protocol_words,
    shared_fields,
    unusual_fields,
)
from helagui.core.evaluation.intervals import paired_difference
from helagui.core.evaluation.methods import MethodRow, by_method
from helagui.core.evaluation.reported import ABLATION_ROWS, REPORTED_ABLATIONS, Reported
from helagui.core.evaluation.results import Result
from helagui.core.export.paper_sheet import Entry, Heading, Line, PaperSheet, Standing
from helagui.core.export.sheets import Cell

_SPREAD = (
    "± is the 95% interval over episodes. A cell that counts seeds gives the mean ± the standard "
    "deviation over those training seeds."
)
_SWITCHES, _BOTH_ON = ("attention", "divergence"), (True, "hellinger")


class _Figure(NamedTuple):
    entry: Entry = Entry()
    remark: str = ""
    """Follows the figure in formats that have no caption."""

    def __str__(self) -> str:
        return f"{self.entry.text} ({self.remark})" if self.remark else self.entry.text


class _Table:
    """Gathers each row in both its forms."""

    def __init__(self, labels: list[str], columns: list[Column]) -> None:
        self.columns = columns
        self.headings = {label: Heading(label) for label in labels}
        self.headings |= _headings(columns)
        self.lines: dict[tuple[Cell, ...], Line] = {}

    def add(
        self, cells: Sequence[_Figure], section: str = "", method: MethodRow | None = None
    ) -> None:
        entries = {name: cell.entry for name, cell in zip(self.headings, cells, strict=True)}
        self.lines[tuple(map(str, cells))] = Line(section, entries, method)

    def sheet(self, notes: list[str], unprinted: Sequence[str] = ()) -> PaperSheet:
        caption = _caption(self.columns)
        return PaperSheet(
            columns=list(self.headings),
            rows=[list(row) for row in self.lines],
            notes=[caption, _SPREAD, *notes],
            caption=caption,
            headings={name: h for name, h in self.headings.items() if name not in unprinted},
            lines=self.lines,
        )


def paper_table(results: list[Result], published: Sequence[Reported]) -> PaperSheet:
    """Published figures go in the columns that they compare with, or else in their own."""
    methods, columns = by_method(results), columns_of(results)
    quoted = [p for p in published if any(c.is_comparable(p.dataset, p.shots) for c in columns)]
    if not quoted:
        quoted = list(published)
        tasks = sorted({(figure.dataset, figure.shots) for figure in quoted})
        columns += [Column(dataset, Protocol(shots=shots)) for dataset, shots in tasks]
    facts = _facts(methods, has_published=bool(quoted))
    table = _Table(["Method", *facts], columns)
    figures = _figures([method.results for method in methods], columns)
    for method, own in zip(methods, figures, strict=True):
        words = [method.name, *(fact(method) for fact in facts.values())]
        table.add([*map(_words, words), *own], method=method)
    for section, cells in _published_rows(quoted, list(facts), columns):
        table.add(cells, section)
    return table.sheet([_source_note([figure.source for figure in quoted])] if quoted else [])


def ablation_table(results: list[Result], reported: bool) -> PaperSheet:
    """Six rows for each recipe that was run with its switches set in several ways."""
    # What a user calls one of the other five rows is no name for the recipe.
    switched = [
        r if r.summary.switches == _BOTH_ON else replace(r, method_name=None, run_name=None)
        for r in results
        if r.summary.switches
    ]
    ablated = [
        result
        for recipe in by_method(switched, _SWITCHES)
        if len({result.summary.switches for result in recipe.results}) > 1
        for result in recipe.results
    ]
    recipes, columns = by_method(ablated, _SWITCHES), columns_of(ablated)
    facts = _facts(recipes, has_published=False)
    table = _Table(["Configuration", "Recipe", *facts], columns)
    quoted = [(name, shots) for name in REPORTED_ABLATIONS for shots in (1, 5) if reported]
    for name, shots in quoted:
        heading = Heading(f"{shots}-shot", f"{name} (reported)")
        table.headings[f"{name} {shots}-shot (reported)"] = heading
    for recipe in recipes:
        rows = [[r for r in recipe.results if r.summary.switches == own] for own in ABLATION_ROWS]
        known = [fact(recipe) for fact in facts.values()]
        section = ", ".join(filter(None, [recipe.name, *known]))
        figures = _figures(rows, columns)
        renamable = replace(recipe, results=rows[0]) if rows[0] else None
        for number, name in enumerate(ABLATION_ROWS.values()):
            theirs = [str(Score(*REPORTED_ABLATIONS[data][number][k])) for data, k in quoted]
            words = map(_words, [name, recipe.name, *known])
            table.add([*words, *figures[number], *map(_words, theirs)], section, renamable)
    sheet = table.sheet([], unprinted=["Recipe", *facts])
    if not reported:
        return sheet
    note = f"{_source_note(['Lee et al. (2024)'])} They ablate on miniImageNet and FC100 only."
    return replace(sheet, notes=[*sheet.notes, note], caption=f"{sheet.caption} {note}")


def _facts(methods: list[MethodRow], has_published: bool) -> dict[str, Callable[[MethodRow], str]]:
    """The columns that describe a method, each only if some row needs it."""
    summaries = [result.summary for method in methods for result in method.results]
    facts: dict[str, Callable[[MethodRow], str]] = {}
    if has_published or any(s.backbone not in ("", s.encoder_title) for s in summaries):
        facts["Backbone"] = lambda method: method.backbone
    if any(summary.pretrained_on for summary in summaries):
        facts["Pretrained on"] = lambda method: method.results[0].summary.pretrained_on
    if any(method.trained_on for method in methods):
        facts["Trained on"] = _trained_on
    if any(summary.transductive for summary in summaries):
        facts["Setting"] = _setting
    return facts


def _trained_on(method: MethodRow) -> str:
    return method.trained_on or (
        "the tested data set" if method.results[0].summary.trained_on else ""
    )


def _setting(method: MethodRow) -> str:
    return "transductive" if method.results[0].summary.transductive else "inductive"


def _figures(rows: list[list[Result]], columns: list[Column]) -> list[list[_Figure]]:
    """Of each row in each column."""
    seeds_differ = len({r.summary.training_seed for row in rows for r in row} - {None}) > 1
    figures: list[list[_Figure]] = [[] for _ in rows]
    for column in columns:
        cells = [MethodRow("", row).on(column.episodes_key) for row in rows]
        for row, seeds, standing in zip(figures, cells, _standings(cells), strict=True):
            row.append(_figure(seeds, standing, seeds_differ) if seeds else _Figure())
    return figures


def _standings(cells: list[list[Result]]) -> list[Standing]:
    """A figure on classes that the encoder was trained on does not compete."""
    rivals = [c for c in cells if c and not any(result.summary.seen_classes for result in c)]
    if len(rivals) < 2:
        return [""] * len(cells)
    best = max(rivals, key=lambda seeds: Score.of(seeds).mean)

    def standing(seeds: list[Result]) -> Standing:
        if seeds not in rivals:
            return ""
        if Score.of(seeds).mean == Score.of(best).mean:
            return "best"
        better, worse = ([result.predicted for result in side] for side in (best, seeds))
        # Resampling a handful of classes would leave even chance level with the best.
        gain = paired_difference(best[0].episodes, better, worse, least_classes=10)
        return "" if gain.verdict == "helps" else "tied"

    return [standing(seeds) for seeds in cells]


def _figure(seeds: list[Result], standing: Standing, seeds_differ: bool) -> _Figure:
    """A lone seed is named if the table has others."""
    seed, remarks = seeds[0].summary.training_seed, []
    if len(seeds) > 1:
        remarks.append(f"{len(seeds)} seeds")
        spread = f"Mean ± standard deviation over {len(seeds)} training seeds"
    elif seed is None:
        spread = "Mean ± 95% interval over episodes"
    else:
        remarks += [f"seed {seed} only"] if seeds_differ else []
        spread = "Mean ± 95% interval over episodes, of one training run"
    if any(result.summary.seen_classes for result in seeds):
        remarks.append("trained on tested classes")
        spread += "; trained on some of the tested classes"
    return _Figure(Entry(str(Score.of(seeds)), f"{spread}.", standing), ", ".join(remarks))


def _published_rows(
    quoted: list[Reported], facts: list[str], columns: list[Column]
) -> Iterator[tuple[str, list[_Figure]]]:
    rows = defaultdict(list)
    for figure in quoted:
        rows[figure.source, figure.method, figure.backbone].append(figure)
    for (source, method, backbone), figures in rows.items():
        words = [backbone if fact == "Backbone" else "" for fact in facts]
        for column in columns:
            alike = (own.figure for own in figures if column.is_comparable(own.dataset, own.shots))
            words.append(next(alike, ""))
        cells = [_Figure(Entry(method), "reported"), *map(_words, words)]
        yield f"As reported by {source}; not measured here", cells


def _words(text: str) -> _Figure:
    return _Figure(Entry(text))


def _source_note(sources: list[str]) -> str:
    names = " and ".join(dict.fromkeys(sources))
    return f"Reported figures are from {names}; they were not measured here."


def _stated_once(columns: list[Column]) -> set[str]:
    """The parts of the protocol that the caption gives for every measured column."""
    return shared_fields([column.protocol for column in columns if column.episodes_key]) - {"shots"}


def _caption(columns: list[Column]) -> str:
    measured = [column.protocol for column in columns if column.episodes_key]
    words = protocol_words(measured[0], _stated_once(columns)) if measured else []
    return f"Accuracy in percent: {', '.join(words)}." if words else "Accuracy in percent."


def _headings(columns: list[Column]) -> dict[str, Heading]:
    """By a name that says whatever sets the column's episodes apart from the usual ones."""
    names, headings = [], []
    unstated = Protocol.model_fields.keys() - _stated_once(columns) - {"ways", "shots"}
    for column in columns:
        protocol = column.protocol
        task = " ".join(protocol_words(protocol, ("ways", "shots")))
        unusual = protocol_words(protocol, unusual_fields(protocol) - {"ways", "shots"})
        names.append(", ".join([f"{column.dataset} {task}", *unusual]))
        if column.episodes_key:
            short = f"{protocol.shots}-shot" if "ways" in _stated_once(columns) else task
            task = ", ".join([short, *protocol_words(protocol, unstated)])
        headings.append(Heading(task, column.dataset))
    told_apart = {}
    for name, heading, column in zip(names, headings, columns, strict=True):
        images = f", images {column.episodes_key[:4]}" if names.count(name) > 1 else ""
        told_apart[name + images] = heading._replace(text=heading.text + images)
    return told_apart
