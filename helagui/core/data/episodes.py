"""Few-shot episodes, which depend only on the data, the protocol and the seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from helagui.core.base.errors import UserError, listing
from helagui.core.base.records import Record
from helagui.core.data.dataset import Dataset
from helagui.core.data.unbalanced import draw_counts, require_room


class Protocol(Record):
    """Ways and a split that are not given are left open, for `plan_evaluation` to settle."""

    ways: int = Field(5, ge=2)
    shots: int = Field(5, ge=1)
    queries: int = Field(15, ge=1)
    episodes: int = Field(600, ge=1, le=100_000)
    seed: int = Field(0, ge=0)
    split: str = "test"
    dirichlet: float | None = Field(None, ge=0.01, le=1000)
    """For unbalanced queries: the concentration of the classes' shares of them."""

    @model_serializer(mode="wrap")
    def _as_stored(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Results and a sweep's runs are named after this, so a balanced one says no more."""
        return {name: value for name, value in dump(self).items() if value is not None}

    @classmethod
    def asked(cls, **values: object) -> Self:
        """From a user's options, where None is one that was not given."""
        return cls.checked({name: value for name, value in values.items() if value is not None})

    def but(self, **changes: Any) -> Self:
        """What was open stays open."""
        return self.checked(self.model_dump(exclude_unset=True) | changes)

    def __str__(self) -> str:
        queries = f"{self.queries} queries"
        if self.dirichlet:
            queries += f" on average, unbalanced by Dirichlet({self.dirichlet:g})"
        return f"{self.ways}-way {self.shots}-shot, {queries}, {self.split} classes"


@dataclass(frozen=True)
class Episodes:
    """Positions in a data set's `items`, for a batch of episodes."""

    classes: np.ndarray
    """(episodes, ways): positions in the data set's sorted class names."""
    support: np.ndarray
    """(episodes, ways, shots)"""
    queries: np.ndarray
    """(episodes, ways, queries)"""
    truth: np.ndarray | None = None
    """Each query's way, if they are unbalanced. Otherwise a row of `queries` is one way's."""

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, part: slice) -> "Episodes":
        return Episodes(**{name: array[part] for name, array in self.arrays.items()})

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    @property
    def true_ways(self) -> np.ndarray:
        """(episodes, ways, queries)"""
        if self.truth is not None:
            return self.truth
        return np.broadcast_to(np.arange(self.queries.shape[1])[:, None], self.queries.shape)

    @property
    def true_classes(self) -> np.ndarray:
        """(episodes, ways, queries): as in `classes`."""
        return self.classes[np.arange(len(self))[:, None, None], self.true_ways]

    @property
    def images(self) -> np.ndarray:
        """(episodes, ways, shots + queries)"""
        return np.concatenate([self.support, self.queries], axis=2)


class Sampler:
    """Draws episodes in which no image, copy of it or relative of it is both support and query."""

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        self.protocol = protocol
        self.names = dataset.classes(protocol.split)
        members = [dataset.distinct[name] for name in self.names]
        self.sizes = np.array([len(positions) for positions in members])
        _require_fit(dataset.name, dict(zip(self.names, self.sizes, strict=True)), protocol)
        self.class_ids = np.searchsorted(np.array(list(dataset.members), object), self.names)
        self.pool = np.concatenate(members)
        self.starts = self.sizes.cumsum() - self.sizes
        if protocol.dirichlet:
            spare = self.sizes - protocol.shots
            require_room(protocol.dirichlet, protocol.ways, protocol.queries, spare)
        self.groups = None
        if dataset.grouped or protocol.dirichlet:  # An image in no group is one by itself.
            keys = [dataset.items[i].group or f"\0{i}" for i in self.pool]
            self.groups = np.unique(keys, return_inverse=True)[1]

    def draw(self, count: int, seed: int | Sequence[int]) -> Episodes:
        """The first n episodes are the same for any `count`."""
        rng = np.random.default_rng(seed)
        if self.groups is not None:
            return self._draw_grouped(rng, count)
        parts = [self._draw_plain(rng, min(256, count - start)) for start in range(0, count, 256)]
        classes, rows = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        support, queries = np.split(self.pool[rows], [self.protocol.shots], axis=2)
        return Episodes(self.class_ids[classes], support, queries)

    def _draw_plain(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        ways, each = self.protocol.ways, self.protocol.shots + self.protocol.queries
        uniform = rng.random((count, ways, 1 + each))
        classes = _without_replacement(np.full(count, len(self.sizes)), uniform[..., 0])
        picks = _without_replacement(self.sizes[classes], uniform[..., 1:])
        return classes, self.starts[classes][..., None] + picks

    def _draw_grouped(self, rng: np.random.Generator, count: int) -> Episodes:
        ways, classes, support, queries, truth = self.protocol.ways, [], [], [], []
        for _ in range(count):
            classes.append(rng.choice(len(self.sizes), ways, replace=False))
            shown, asked = self._split_groups(rng, classes[-1])
            support.append(shown)
            queries.append(np.concatenate(asked).reshape(ways, -1))
            truth.append(np.repeat(np.arange(ways), list(map(len, asked))).reshape(ways, -1))
        return Episodes(
            self.class_ids[np.array(classes)],
            self.pool[np.array(support)],
            self.pool[np.array(queries)],
            np.array(truth) if self.protocol.dirichlet else None,
        )

    def _split_groups(
        self, rng: np.random.Generator, classes: np.ndarray
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Shuffle the groups; the first ones give each class its support, the rest its queries."""
        assert self.groups is not None
        shots, queries = self.protocol.shots, self.protocol.queries
        for _ in range(200):
            order = rng.random(self.groups.max() + 1)
            rows = [self.starts[c] + rng.permutation(self.sizes[c]) for c in classes]
            support = [r[np.argsort(order[self.groups[r]], kind="stable")[:shots]] for r in rows]
            taken = self.groups[np.concatenate(support)]
            free = [r[~np.isin(self.groups[r], taken)] for r in rows]
            counts = np.full(len(classes), queries)
            if self.protocol.dirichlet:
                counts = draw_counts(rng, self.protocol.dirichlet, len(classes), queries)[0]
            is_short = counts > list(map(len, free))
            if not is_short.any():
                return support, [part[:count] for part, count in zip(free, counts, strict=True)]
        short = [self.names[c] for c in classes[is_short]]
        raise UserError(
            f"The groups in {listing(short)} cannot be divided into {shots} support images and "
            f"{queries} unrelated queries. Use fewer shots or queries, or add groups."
        )


def sample_episodes(dataset: Dataset, protocol: Protocol) -> Episodes:
    return Sampler(dataset, protocol).draw(protocol.episodes, protocol.seed)


def largest_fit(dataset: Dataset, protocol: Protocol) -> Protocol:
    """`protocol`, with fewer ways, queries and then shots where the data has too few."""
    sizes = [len(dataset.distinct[name]) for name in dataset.classes(protocol.split)]
    each = max(2, min(sizes, default=2))
    shots = min(protocol.shots, max(each // 2, each - protocol.queries))
    ways = max(2, min(protocol.ways, len(sizes)))
    queries = min(protocol.queries, each - shots)
    return protocol.but(ways=ways, shots=shots, queries=queries, split=protocol.split)


def fit_unasked(dataset: Dataset, asked: Protocol, ways_only: bool = False) -> Protocol:
    """With nothing left open: the numbers that were not given shrink to fit the data."""
    given, fit = asked.model_fields_set, largest_fit(dataset, asked)
    values = dict(asked)
    if "ways" not in given:
        values["ways"] = fit.ways
    if not ways_only and "shots" not in given:
        values["shots"] = fit.shots
    if not ways_only and "queries" not in given:
        values["queries"] = max(1, fit.shots + fit.queries - values["shots"])
    return Protocol.checked(values)


def usual_tests(dataset: Dataset, split: str = "test") -> list[Protocol]:
    """What papers report: 1 and 5 shots."""
    wanted = (Protocol(shots=shots, split=split) for shots in (1, 5))
    return list(dict.fromkeys(largest_fit(dataset, protocol) for protocol in wanted))


def _without_replacement(sizes: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """k distinct numbers below each size, in random order, from k uniform draws: (..., k).

    This is a Fisher-Yates shuffle stopped after k swaps, with the swaps undone last to first
    instead of keeping the shuffled array.
    """
    steps = np.arange(uniform.shape[-1])
    swaps = (steps + uniform * (sizes[..., None] - steps)).astype(np.int32)
    picks = np.moveaxis(swaps, -1, 0).copy()
    for step in steps[-2::-1]:
        later = picks[step + 1 :]
        np.putmask(later, later == picks[step], step)
    return np.moveaxis(picks, 0, -1)


def _require_fit(name: str, sizes: dict[str, int], protocol: Protocol) -> None:
    ways, each = protocol.ways, protocol.shots + protocol.queries
    if len(sizes) < ways:
        where = name if protocol.split == "all" else f"the {protocol.split} split of {name}"
        fits = [f"{len(sizes)} ways"] if len(sizes) >= 2 else []
        fits += [] if protocol.split == "all" else ["a split with more classes"]
        raise UserError(
            f"{ways}-way episodes need {ways} classes, and {where} has {len(sizes)}"
            f"{f' ({listing(list(sizes))})' if sizes else ''}. "
            f"Use {' or '.join(fits) or 'a data set with more classes'}."
        )
    if small := [f"{label} ({size})" for label, size in sizes.items() if size < each]:
        least = min(sizes.values())
        shots = min(protocol.shots, least - 1)
        advice = f"{shots} shots and {least - shots} queries would fit" if shots > 0 else None
        raise UserError(
            f"{protocol.shots}-shot episodes with {protocol.queries} to query need {each} "
            f"different images a class, and these have fewer: {listing(small)}. "
            f"{advice or 'Add images: an episode needs at least two a class'}."
        )
