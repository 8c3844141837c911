"""Results laid out as tables: one row each, as a paper would, or as the paper's ablation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev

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
    "run": lambda s: Path(s.encoder).name if s.trained_on else "",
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
        run = " ".join(Path(s.encoder).parts[-2:]) if s.trained_on else ""
        text = (
            f"{s.dataset} {s.method} {s.head} {s.protocol} {s.protocol.episodes} episodes {run} "
            f"{s.pretrained_on} {s.id}"
        )
        start = r"\b" * word[0].isdigit()  # Or 1-shot would find 11-shot, and 20 some ids.
        return bool(re.search(start + re.escape(word), text.casefold()))

    wanted = {word.removeprefix("-"): word[0] != "-" for word in words.casefold().split()}
    return [r for r in results if all(holds(r.summary, w) == on for w, on in wanted.items() if w)]


def _paper(summaries: list[Summary], reported: bool) -> Sheet:
    columns = _columns(summaries)
    methods = defaultdict(list)
    for summary in summaries:
        methods[summary.method, summary.pretrained_on].append(summary)
    rows: list[list[Cell]] = [
        [*key, *(_cell(own, column, summaries) for column in columns)]
        for key, own in methods.items()
    ]
    figures = [_figure(REPORTED.get(s.dataset, {}), s) for s in columns.values()]
    if reported := reported and any(figures):
        rows.append(["HELA-VFA (reported)", "", *figures])
    headers = ["Method", "Pretrained on", *_headers(list(columns.values()))]
    return Sheet(headers, rows, [_SPREAD] + [_REPORTED] * reported)


def _ablation(summaries: list[Summary], reported: bool) -> Sheet:
    """Six rows for each recipe that was run with both switches, in the paper's order."""
    recipes: dict[tuple[str, str], list[Summary]] = defaultdict(list)
    for summary in summaries:
        if summary.switches:
            recipe = re.sub(r"(, )?\b(attention|divergence)=\w+", "", summary.method)
            recipes[recipe.replace("(, ", "(").replace(" ()", ""), summary.pretrained_on].append(
                summary
            )
    recipes = {key: own for key, own in recipes.items() if len({s.switches for s in own}) > 1}
    columns = _columns([summary for own in recipes.values() for summary in own])
    quoted = [(name, shots) for name in REPORTED_ABLATIONS for shots in (1, 5) if reported]
    rows: list[list[Cell]] = []
    for key, own in recipes.items():
        for number, (switches, name) in enumerate(ABLATION_ROWS.items()):
            alike = [s for s in own if s.switches == switches]
            cells = [_cell(alike, column, summaries) for column in columns]
            theirs = [_spread(*REPORTED_ABLATIONS[data][number][shots]) for data, shots in quoted]
            rows.append([name, *key, *cells, *theirs])
    headers = ["Configuration", "Recipe", "Pretrained on", *_headers(list(columns.values()))]
    headers += [f"{name} {shots}-shot (reported)" for name, shots in quoted]
    notes = [f"{_REPORTED} They ablate on miniImageNet and FC100 only."] * reported
    return Sheet(headers, rows, [_SPREAD, *notes])


def _columns(summaries: list[Summary]) -> dict[str, Summary]:
    """One column for each set of episodes, with a result that describes it."""
    ordered = sorted(summaries, key=lambda s: (s.dataset, s.protocol.ways, s.protocol.shots))
    return {summary.episodes_key: summary for summary in ordered}


def _headers(columns: Sequence[Summary]) -> list[str]:
    """Each says whatever sets its episodes apart from the usual ones."""
    headers = []
    for summary in columns:
        p = summary.protocol
        notes = [f"{p.split} classes"] * (p.split != "test") + [f"seed {p.seed}"] * (p.seed != 0)
        notes += [f"{p.queries} queries"] * (p.queries != 15)
        notes += [f"{p.episodes} episodes"] * (p.episodes != 600)
        headers.append(", ".join([f"{summary.dataset} {p.ways}-way {p.shots}-shot", *notes]))
    return [
        f"{header}, images {summary.episodes_key[:4]}" if headers.count(header) > 1 else header
        for header, summary in zip(headers, columns, strict=True)
    ]


def _cell(summaries: list[Summary], column: str, table: list[Summary]) -> str:
    """The latest result for each training seed. A lone seed is named if the table has others."""
    seeds = list({s.training_seed: s for s in summaries if s.episodes_key == column}.values())
    if len(seeds) > 1:
        scores = [summary.accuracy for summary in seeds]
        return f"{_spread(fmean(scores), stdev(scores))} ({len(seeds)} seeds)"
    if not seeds:
        return ""
    seed = seeds[0].training_seed
    lone = seed is not None and any(s.training_seed not in (None, seed) for s in table)
    return _spread(seeds[0].accuracy, seeds[0].ci95) + f" (seed {seed} only)" * lone


def _figure(figures: Figures, column: Summary) -> str:
    p = column.protocol
    comparable = p.ways == 5 and p.split == "test" and p.shots in figures
    return _spread(*figures[p.shots]) if comparable else ""


def _spread(mean: float, spread: float) -> str:
    return f"{mean:.1f} ± {spread:.1f}"
