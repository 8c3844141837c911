"""Choosing results by words. One with a minus before it leaves results out."""

import re
from collections.abc import Iterable

from helagui.core.evaluation.methods import by_method
from helagui.core.evaluation.reported import Reported, reported_figures
from helagui.core.evaluation.results import Result, Summary


def matching(results: Iterable[Result], words: str) -> list[Result]:
    """Those whose description has each word, in any case, and none of those with a minus."""
    results, wanted = list(results), _wanted(words)
    if not wanted:
        return results
    names = {result: row.name for row in by_method(results) for result in row.results}
    return [r for r in results if _fits(f"{names[r]} {_description(r.summary)}", wanted)]


def reported_matching(words: str) -> list[Reported]:
    """Words that no published figure has, such as a preset's name, are meant for results alone."""
    texts = {
        own: f"{own.method} {own.backbone} {own.dataset} {own.shots}-shot reported {own.source}"
        for own in reported_figures()
    }
    known = " ".join(texts.values())
    wanted = {word: is_wanted for word, is_wanted in _wanted(words).items() if _has(known, word)}
    return [figure for figure, text in texts.items() if _fits(text, wanted)]


def _description(summary: Summary) -> str:
    parts = [summary.dataset, summary.method, summary.head, summary.backbone, str(summary.protocol)]
    parts += [f"{summary.protocol.episodes} episodes", summary.pretrained_on, summary.id]
    if summary.trained_on:
        parts += summary.place.parts
    if summary.recipe:
        parts += [summary.recipe.preset, *summary.recipe.changes]
    return " ".join(parts)


def _wanted(words: str) -> dict[str, bool]:
    return {word.removeprefix("-"): word[0] != "-" for word in words.split() if word != "-"}


def _fits(text: str, wanted: dict[str, bool]) -> bool:
    return all(_has(text, word) == is_wanted for word, is_wanted in wanted.items())


def _has(text: str, word: str) -> bool:
    start = r"\b" if word[0].isdigit() else ""  # Or 1-shot would find 11-shot, and 20 some ids.
    return bool(re.search(start + re.escape(word.casefold()), text.casefold()))
