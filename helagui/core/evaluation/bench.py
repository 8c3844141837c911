"""A fixed set of episodes, on which any number of methods are tried."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.progress import report
from helagui.core.classify.method import Method
from helagui.core.data.episodes import Protocol, sample_episodes
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.features.network import Features

VALUES_AT_ONCE = 1 << 21


class Bench:
    def __init__(self, table: FeatureTable, protocol: Protocol) -> None:
        self.table, self.protocol = table, protocol
        self.episodes = sample_episodes(table.dataset, protocol)
        self.labels = torch.arange(protocol.ways).repeat_interleave(protocol.shots)
        self._support = self.episodes.support.reshape(len(self.episodes), -1)
        self._queries = self.episodes.queries.reshape(len(self.episodes), -1)
        self._images = np.hstack([self._support, self._queries])
        self._information: dict[tuple[int, int], np.ndarray] = {}
        self._unmasked: dict[tuple[str, int, int], np.ndarray] = {}

    @cached_property
    def _shuffle(self) -> np.ndarray:
        """Episodes list their queries class by class, which a transductive head must not see."""
        places = np.tile(np.arange(self._queries.shape[1], dtype=np.int32), (len(self.episodes), 1))
        return np.random.default_rng([self.protocol.seed, 1]).permuted(places, axis=1)

    def support(self, part: slice) -> Features:
        return self.table[self._support[part]]

    def queries(self, part: slice) -> Tensor:
        return self.table[self._queries[part]].mean

    def information(self, method: Method, part: slice) -> np.ndarray:
        """What the method's mask is made from, remembered so that a slider need not wait for it."""
        if method.mask.base:
            method.mask.require_unseen(self.protocol.split)
            return self.table.base_information
        key = (part.start, part.stop)
        if key not in self._information:
            self._information[key] = method.information(self.support(part).mean, self.labels)
        return self._information[key]

    def logits(self, method: Method, part: slice) -> Tensor:
        """(episodes, ways * queries, ways). Nothing here knows a query's label."""
        information = self.information(method, part) if method.mask else None
        if not method.declared.sees_queries:
            scorer = method.fit(self.support(part), self.labels, information=information)
            return scorer(self.queries(part))
        shuffle = self._shuffle[part]
        queries = self.table[np.take_along_axis(self._queries[part], shuffle, 1)].mean
        logits = method.fit(self.support(part), self.labels, queries, information)(queries)
        return logits.take_along_dim(torch.from_numpy(shuffle.argsort(1))[..., None], 1)

    def parts(self, done: int = 0) -> Iterator[slice]:
        """Runs of episodes whose features fit in a processor's cache, after the first `done`."""
        values = self.support(slice(1)).mean.shape[-1] * self._images.shape[1]
        size = max(1, VALUES_AT_ONCE // values)
        ends = [*range(size, len(self.episodes), size), len(self.episodes)]
        for start, stop in pairwise([done, *(end for end in ends if end > done)]):
            # While images are still being encoded, each episode is worth showing as it comes.
            step = size if self.table.has(self._images[start:stop]) else 1
            for first in range(start, stop, step):
                report("Scoring episodes", first, len(self.episodes))
                yield slice(first, min(first + step, stop))

    def predict_part(self, method: Method, part: slice) -> np.ndarray:
        """Remembered without a mask, as every mask is compared with that."""
        key = (method.head, part.start, part.stop)
        if not method.mask and key in self._unmasked:
            return self._unmasked[key]
        ways = self.logits(method, part).numpy().argmax(-1).astype(np.int16)
        ways = ways.reshape(self.episodes.queries[part].shape)
        if not method.mask:
            self._unmasked[key] = ways
        return ways

    def predict(self, method: Method) -> np.ndarray:
        """The way chosen for each query: (episodes, ways, queries)."""
        method.declared.require_room(self.protocol.ways)
        if method.mask:  # Refuse an impossible mask before a long encoding.
            self.information(method, slice(0, 1))
        self.table.load(self._images)
        return np.concatenate([self.predict_part(method, part) for part in self.parts()])
