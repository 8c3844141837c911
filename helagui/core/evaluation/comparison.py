"""Whether one stored result beats another on the same episodes."""

from collections.abc import Iterable, Sequence

from helagui.core.base.errors import UserError
from helagui.core.evaluation.intervals import Difference, paired_difference
from helagui.core.evaluation.results import Result


def compare(first: Result, second: Result, among: Iterable[Result] = ()) -> Difference:
    """`first` less `second`, each together with its other training seeds in `among`."""
    if first.summary.episodes_key != second.summary.episodes_key:
        raise UserError(
            "These results were measured on different episodes, so they cannot be paired. "
            "Evaluate both on the same data with the same protocol and seed."
        )
    pool = list(among) if first.summary.method != second.summary.method else []
    sides = [[result.predicted for result in seeds_of(side, pool)] for side in (first, second)]
    return paired_difference(first.episodes, *sides)


def describe_comparison(first: Result, second: Result, among: Sequence[Result]) -> str:
    gain = compare(first, second, among)
    names = [result.summary.method for result in (first, second)]
    verdict = {"helps": "The first is better", "hurts": "The second is better"}
    seeds = [len(seeds_of(r, among)) if len(set(names)) > 1 else 1 for r in (first, second)]
    note = ""
    if any(result.summary.training_seed is not None for result in (first, second)):
        note = f" Training seeds: {seeds[0]} of the first, {seeds[1]} of the second."
        note += " With one, a verdict is about these runs, not their recipes." * (min(seeds) == 1)
    return (
        f"{verdict.get(gain.verdict, 'No clear difference')}: “{names[0]}” less “{names[1]}” is "
        f"{gain} points on the same episodes, resampling classes and images.{note}"
    )


def seeds_of(result: Result, among: Sequence[Result]) -> list[Result]:
    """A result and those that differ from it only in their training seed, one for each seed."""
    own = result.summary
    same = [
        other
        for other in among
        if (other.summary.method, other.summary.episodes_key) == (own.method, own.episodes_key)
    ]
    return list({other.summary.training_seed: other for other in [*same, result]}.values())
