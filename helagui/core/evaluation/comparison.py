"""Whether one stored result beats another on the same episodes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from helagui.core.base.errors import UserError
from helagui.core.evaluation.intervals import Difference, paired_difference
from helagui.core.evaluation.methods import by_method
from helagui.core.evaluation.results import Result

_VERDICTS = {"helps": "The first is better", "hurts": "The second is better"}


class Side(NamedTuple):
    method: str
    seeds: list[Result]


def compare(first: Result, second: Result, among: Iterable[Result] = ()) -> Difference:
    """`first` less `second`, each together with its other training seeds in `among`."""
    if first.summary.episodes_key != second.summary.episodes_key:
        raise UserError(
            "These results were measured on different episodes, so they cannot be paired. "
            "Evaluate both on the same data with the same protocol and seed."
        )
    one, other = ([r.predicted for r in side.seeds] for side in _sides(first, second, among))
    return paired_difference(first.episodes, one, other)


def describe_comparison(first: Result, second: Result, among: Sequence[Result]) -> str:
    gain = compare(first, second, among)
    one, other = _sides(first, second, among)
    text = (
        f"{_VERDICTS.get(gain.verdict, 'No clear difference')}: “{one.method}” less "
        f"“{other.method}” is {gain} points on the same episodes, resampling classes and images."
    )
    if any(result.summary.training_seed is not None for result in (first, second)):
        text += f" Training seeds: {len(one.seeds)} of the first, {len(other.seeds)} of the second."
        if min(len(one.seeds), len(other.seeds)) == 1:
            text += " With one, a verdict is about these runs, not their recipes."
    return text


def _sides(first: Result, second: Result, among: Iterable[Result]) -> list[Side]:
    """Each with its method's other seeds; or alone, if the two are of one method."""
    results = {result.summary.key: result for result in (*among, first, second)}
    rows = {
        result.summary.key: row for row in by_method(results.values()) for result in row.results
    }
    is_one_method = rows[first.summary.key] is rows[second.summary.key]
    sides = []
    for result in (first, second):
        row = rows[result.summary.key]
        sides.append(
            Side(row.title, [result] if is_one_method else row.on(result.summary.episodes_key))
        )
    return sides
