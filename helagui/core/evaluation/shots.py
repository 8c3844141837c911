"""Accuracy against the number of shots."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.columns import Score, protocol_words
from helagui.core.evaluation.methods import by_method
from helagui.core.evaluation.planning import EvaluationPlan, plan_evaluation
from helagui.core.evaluation.results import Result, Summary
from helagui.core.features.cards import Card

SERIES = (1, 2, 3, 5, 10, 20)


class Point(NamedTuple):
    shots: int
    score: Score
    seeds: int


Curves = dict[str, list[Point]]
"""By the method's title."""


def shot_curves(results: Iterable[Result]) -> dict[str, Curves]:
    """By a description of the task. Within one, the episodes differ only in their shots."""
    tasks: dict[object, Curves] = defaultdict(lambda: defaultdict(list))
    descriptions: dict[object, str] = {}
    for method in sorted(by_method(results), key=lambda method: method.title):  # So colours stay.
        tests = {result.summary.episodes_key: result.summary for result in method.results}
        for key, summary in sorted(tests.items(), key=lambda pair: pair[1].protocol.shots):
            task = (
                summary.fingerprint,
                summary.tested_classes,
                summary.protocol.but(shots=1).text(),
            )
            descriptions[task] = _describe(summary)
            title = method.title + (" (trained on tested classes)" if summary.seen_classes else "")
            seeds = method.on(key)
            tasks[task][title].append(Point(summary.protocol.shots, Score.of(seeds), len(seeds)))
    described: dict[str, Curves] = {}
    for number, (own, curves) in enumerate(tasks.items(), 1):
        is_ambiguous = list(descriptions.values()).count(descriptions[own]) > 1
        described[descriptions[own] + (f" [{number}]" if is_ambiguous else "")] = dict(curves)
    return described


def _describe(summary: Summary) -> str:
    words = protocol_words(summary.protocol, Protocol.model_fields.keys() - {"shots"})
    return ", ".join([summary.dataset, *words])


def plan_series(plan: EvaluationPlan, mask: Mask) -> list[Protocol]:
    """The plan's protocol at each usual number of shots that the classes and the mask allow."""
    dataset, protocol = plan.dataset, plan.protocol
    smallest = min(
        (len(dataset.distinct[name]) for name in dataset.classes(protocol.split)), default=0
    )
    fewest = 2 if mask and not mask.base else 1
    fitting = [shots for shots in SERIES if fewest <= shots <= smallest - protocol.queries]
    return [protocol.but(shots=shots) for shots in fitting] or [protocol]


def plan_run_tests(
    dataset: Dataset, card: Card, asked: Protocol, allow_seen: bool = False
) -> list[EvaluationPlan]:
    """As asked; and where the shots are left open, at 1 and 5 as papers report."""
    wanted = [asked] if "shots" in asked.model_fields_set else [asked.but(shots=1), asked]
    plans = [plan_evaluation(dataset, card, w, shrink=True, allow_seen=allow_seen) for w in wanted]
    return list({plan.protocol: plan for plan in plans}.values())
