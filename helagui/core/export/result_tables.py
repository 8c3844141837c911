"""Results laid out as tables: one row each, as a paper would, or as the paper's ablation."""

from collections.abc import Callable, Iterable

from helagui.core.evaluation.methods import by_method
from helagui.core.evaluation.results import Result, Summary
from helagui.core.evaluation.searching import matching, reported_matching
from helagui.core.export.paper_tables import ablation_table, paper_table
from helagui.core.export.sheets import Cell, Sheet

LAYOUTS = {"rows": "Every result", "paper": "Paper table", "ablation": "Ablation table"}
_COLUMNS: dict[str, Callable[[Summary], Cell]] = {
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
    "encoder": lambda s: s.encoder_title,
    "backbone": lambda s: s.backbone,
    "preset": lambda s: s.recipe.preset if s.recipe else "",
    "settings": lambda s: ", ".join(s.recipe.changes) if s.recipe else "",
    "trained_on": lambda s: s.trained_on,
    "queries": lambda s: s.protocol.queries,
    "dirichlet": lambda s: s.protocol.dirichlet,
    "seed": lambda s: s.protocol.seed,
    "data_fingerprint": lambda s: s.fingerprint,
    "encoder_fingerprint": lambda s: s.encoder_fingerprint,
    "version": lambda s: s.version,
    "created": lambda s: s.created,
    "id": lambda s: s.id,
}


def result_table(
    results: Iterable[Result], layout: str = "rows", reported: bool = False, words: str = ""
) -> Sheet:
    """Of the results that match the words. `reported` adds published figures, marked as such."""
    results = list(results)
    shown = matching(results, words)
    if layout == "paper":
        return paper_table(shown, reported_matching(words) if reported else [])
    if layout == "ablation":
        return ablation_table(shown, reported)
    titles = {result: row.title for row in by_method(results) for result in row.results}
    rows: list[list[Cell]] = [
        [r.summary.dataset, titles[r], *(cell(r.summary) for cell in _COLUMNS.values())]
        for r in shown
    ]
    return Sheet(["dataset", "method", *_COLUMNS], rows)
