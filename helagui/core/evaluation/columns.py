"""The sets of episodes that results were measured on, and words that tell them apart."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.results import Result

_WORDS = {
    "ways": "{}-way",
    "shots": "{}-shot",
    "split": "{} classes",
    "queries": "{} queries",
    "dirichlet": "unbalanced by Dirichlet({:g})",
    "episodes": "{} episodes",
    "seed": "episode seed {}",
}


@dataclass(frozen=True)
class Column:
    dataset: str
    protocol: Protocol
    episodes_key: str = ""
    """Empty for a column that has only published figures."""

    def is_comparable(self, dataset: str, shots: int) -> bool:
        """With a published figure, which is of the same task on other episodes."""
        free = {"queries", "episodes", "seed"}
        theirs = Protocol(shots=shots).model_dump(exclude=free)
        return self.dataset == dataset and self.protocol.model_dump(exclude=free) == theirs


class Score(NamedTuple):
    mean: float
    spread: float
    """The standard deviation over several seeds; with one, the 95% interval over episodes."""

    @classmethod
    def of(cls, seeds: Sequence[Result]) -> "Score":
        scores = [result.summary.accuracy for result in seeds]
        return cls(fmean(scores), stdev(scores) if len(seeds) > 1 else seeds[0].summary.ci95)

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.spread:.1f}"


def columns_of(results: Iterable[Result]) -> list[Column]:
    """One for each set of episodes."""
    summaries = sorted(
        (result.summary for result in results),
        key=lambda s: (s.dataset, s.protocol.ways, s.protocol.shots),
    )
    columns = {s.episodes_key: Column(s.dataset, s.protocol, s.episodes_key) for s in summaries}
    return list(columns.values())


def protocol_words(protocol: Protocol, fields: Collection[str]) -> list[str]:
    values = {name: value for name, value in protocol if name in fields and value is not None}
    return [text.format(values[name]) for name, text in _WORDS.items() if name in values]


def unusual_fields(protocol: Protocol) -> set[str]:
    return {name for name, value in protocol if value != Protocol.model_fields[name].default}


def shared_fields(protocols: Sequence[Protocol]) -> set[str]:
    return {
        name for name in Protocol.model_fields if len({getattr(p, name) for p in protocols}) == 1
    }
