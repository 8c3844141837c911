"""A map that keeps its shape: each picture stays where it was first put."""

from collections.abc import Iterator

import numpy as np

from helagui.core.evaluation.points import Points
from helagui.core.evaluation.tsne import FEWEST, Layout

SETTLING_STEPS = 30


class Atlas:
    """Pictures go by their hashes, so a query that becomes an example keeps its place.

    Use it from one thread at a time.
    """

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._layout: Layout | None = None
        self._weights: np.ndarray | float = 1.0
        """The mask as it was when the map was laid out. Each label changes it a little."""
        self._founders: set[str] = set()
        self._places: dict[str, np.ndarray] = {}

    def draw(self, points: Points) -> Iterator[np.ndarray]:
        """Maps of (N, 2). It lays them out afresh only if most of the pictures are new to it."""
        keys, founders = points.hashes, self._founders
        if self._layout and 2 * sum(key in founders for key in keys) >= len(keys):
            yield self._extended(self._layout, points)
            return
        layout = Layout(points.features * points.weights, self._seed)
        for plane in layout.settle():
            yield plane
        if len(keys) >= FEWEST:
            self._layout, self._weights, self._founders = layout, points.weights, set(keys)
            self._places = dict(zip(keys, plane, strict=False))

    def _extended(self, layout: Layout, points: Points) -> np.ndarray:
        keys = points.hashes
        if new := [point for point, key in enumerate(keys) if key not in self._places]:
            places = layout.place(points.features[new] * self._weights, SETTLING_STEPS)
            self._places.update(zip((keys[point] for point in new), places, strict=True))
        prototypes = layout.place(points.features[len(keys) :] * self._weights)
        return np.concatenate([np.array([self._places[key] for key in keys]), prototypes])
