"""Results laid out as tables: one row each, as a paper would, or as the paper's ablation."""

import re
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev

from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.methods import by_method, one_a_seed
from helagui.core.evaluation.reported import ABLATION_ROWS, REPORTED, REPORTED_ABLATIONS, Figures
from helagui.core.evaluation.results import Result, Summary
from helagui.core.export.sheets import Cell, Sheet

LAYOUTS = {"rows": "Every result", "paper": "Paper table", "ablation": "Ablation table"}
_SPREAD = (
    "Accuracy in percent, ± the 95% interval over episodes. A cell that counts seeds gives the "
    "mean ± the standard deviation over those training seeds."
)
_REPORTED = "Reported figures are from Lee et al., WACV 2024; they were not measured here."
_COLUMNS: dict[str, Callable[[Summary], Cell]] = {
    "dataset": lambda s: s.dataset,
    "encoder": lambda s: s.encoder_title,
    "head": lambda s: s.head,
    "mask": lambda s: s.mask,
    "ways": lambda s: s.protocol.ways,
    "shots": lambda s: s.protocol.shots,
    "accuracy": lambda s: round(s.accuracy, 2),
    "ci95": lambda s: round(s.ci95, 2),
    "training_seed": lambda s: s.training_seed,
    "split": lambda s: s.protocol.split,
    "episodes": lambda s: s.protocol.episodes,
    "pretrained_on": lambda s: s.pretrained_on,
    "trained_on_tested_classes": lambda s: bool(s.seen_classes),
    "transductive": lambda s: s.transductive,
    "run": lambda s: s.place.name if s.trained_on else "",
    "trained_on": lambda s: s.trained_on,
    "queries": lambda s: s.protocol.queries,
    "seed": lambda s: s.protocol.seed,
    "data_fingerprint": lambda s: s.fingerprint,
    "encoder_fingerprint": lambda s: s.encoder_fingerprint,
    "version": lambda s: s.version,
    "created": lambda s: s.created,
    "id": lambda s: s.id,
}


def result_table(results: Iterable[Result], layout: str = "rows", reported: bool = False) -> Sheet:
    summaries = [result.summary for result in results]
    if layout == "rows":
        return Sheet(list(_COLUMNS), [[cell(s) for cell in _COLUMNS.values()] for s in summaries])
    sheet = (_paper if layout == "paper" else _ablation)(summaries, reported)
    if any(summary.pretrained_on for summary in summaries):
        return sheet
    return sheet.only(*(column for column in sheet.columns if column != "Pretrained on"))


def matching(results: Iterable[Result], words: str) -> list[Result]:
    """Those whose description has each word, in any case, and none of those with a minus."""

    def holds(s: Summary, word: str) -> bool:
        run = " ".join(s.place.parts) if s.trained_on else ""
        text = (
            f"{s.dataset} {s.method} {s.head} {s.protocol} {s.protocol.episodes} episodes {run} "
            f"{s.pretrained_on} {s.id}"
        )
        # Or 1-shot would find 11-shot, and 20 some ids.
        start = r"\b" if word[0].isdigit() else ""
        return bool(re.search(start + re.escape(word), text.casefold()))

    wanted = {word.removeprefix("-"): word[0] != "-" for word in words.casefold().split()}
    return [r for r in results if all(holds(r.summary, w) == on for w, on in wanted.items() if w)]


def _paper(summaries: list[Summary], reported: bool) -> Sheet:
    columns = _columns(summaries)
    rows: list[list[Cell]] = [
        [name, group[0].pretrained_on, *(_cell(group, column, summaries) for column in columns)]
        for name, group in by_method(summaries).items()
    ]
    notes = [_SPREAD]
    figures = [_figure(REPORTED.get(s.dataset, {}), s) for s in columns.values()]
    if reported and any(figures):
        rows.append(["HELA-VFA (reported)", "", *figures])
        notes.append(_REPORTED)
    return Sheet(["Method", "Pretrained on", *_headers(list(columns.values()))], rows, notes)


def _ablation(summaries: list[Summary], reported: bool) -> Sheet:
    """Six rows for each recipe that was run with both switches, in the paper's order."""
    recipes = {
        recipe: group
        for recipe, group in by_method((s for s in summaries if s.switches), _recipe).items()
        if len({summary.switches for summary in group}) > 1
    }
    columns = _columns([summary for group in recipes.values() for summary in group])
    quoted = [(name, shots) for name in REPORTED_ABLATIONS for shots in (1, 5) if reported]
    rows: list[list[Cell]] = []
    for recipe, group in recipes.items():
        for number, (switches, name) in enumerate(ABLATION_ROWS.items()):
            alike = [summary for summary in group if summary.switches == switches]
            cells = [_cell(alike, column, summaries) for column in columns]
            theirs = [_spread(*REPORTED_ABLATIONS[data][number][shots]) for data, shots in quoted]
            rows.append([name, recipe, group[0].pretrained_on, *cells, *theirs])
    headers = ["Configuration", "Recipe", "Pretrained on", *_headers(list(columns.values()))]
    headers += [f"{name} {shots}-shot (reported)" for name, shots in quoted]
    notes = [_SPREAD]
    if reported:
        notes.append(f"{_REPORTED} They ablate on miniImageNet and FC100 only.")
    return Sheet(headers, rows, notes)


def _recipe(summary: Summary) -> str:
    """The method without its two switches. A model file records its other settings by title."""
    recipe = re.sub(r"(, )?\b(attention|divergence)=\w+", "", summary.method)
    return recipe.replace("(, ", "(").replace(" ()", "")


def _columns(summaries: list[Summary]) -> dict[str, Summary]:
    """One column for each set of episodes, with a result that describes it."""
    ordered = sorted(summaries, key=lambda s: (s.dataset, s.protocol.ways, s.protocol.shots))
    return {summary.episodes_key: summary for summary in ordered}


def _headers(columns: Sequence[Summary]) -> list[str]:
    """Each says whatever sets its episodes apart from the usual ones."""
    headers, usual = [], Protocol()
    unusual = {"split": "{} classes", "seed": "seed {}", "queries": "{} queries"}
    unusual |= {"episodes": "{} episodes"}
    for summary in columns:
        protocol = summary.protocol
        parts = [f"{summary.dataset} {protocol.ways}-way {protocol.shots}-shot"]
        for name, words in unusual.items():
            if getattr(protocol, name) != getattr(usual, name):
                parts.append(words.format(getattr(protocol, name)))
        headers.append(", ".join(parts))
    return [
        f"{header}, images {summary.episodes_key[:4]}" if headers.count(header) > 1 else header
        for header, summary in zip(headers, columns, strict=True)
    ]


def _cell(summaries: list[Summary], column: str, table: list[Summary]) -> str:
    """One method's figure on one set of episodes. A lone seed is named if the table has others."""
    seeds = one_a_seed(summaries, column)
    if len(seeds) > 1:
        scores = [summary.accuracy for summary in seeds]
        return f"{_spread(fmean(scores), stdev(scores))} ({len(seeds)} seeds)"
    if not seeds:
        return ""
    seed, figure = seeds[0].training_seed, _spread(seeds[0].accuracy, seeds[0].ci95)
    if seed is not None and any(s.training_seed not in (None, seed) for s in table):
        return f"{figure} (seed {seed} only)"
    return figure


def _figure(figures: Figures, column: Summary) -> str:
    p = column.protocol
    comparable = p.ways == 5 and p.split == "test" and p.shots in figures
    return _spread(*figures[p.shots]) if comparable else ""


def _spread(mean: float, spread: float) -> str:
    return f"{mean:.1f} ± {spread:.1f}"
