"""Seeded t-SNE maps (van der Maaten and Hinton, 2008), through openTSNE."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from helagui.core.base.progress import WORKERS, report
from helagui.core.base.slow_imports import importing_sklearn

DIMENSIONS, FEWEST = 50, 6
THINNEST = 0.25
"""The least breadth, as a share of its length, at which an unfinished map is worth showing."""


class Layout:
    """A map of some points, to which others can be added without moving them."""

    def __init__(self, features: np.ndarray, seed: int = 0) -> None:
        """(N, D)"""
        with importing_sklearn:
            from sklearn.utils.extmath import randomized_svd
        from threadpoolctl import threadpool_limits

        self._seed, self._middle = seed, features.mean(0, dtype=np.float32)
        centred = features.astype(np.float32) - self._middle
        # SciPy's LAPACK stops every Python thread, for long if its own must wait for busy cores.
        with threadpool_limits(1, "blas"):
            _, lengths, axes = randomized_svd(
                centred, min(DIMENSIONS, *centred.shape), n_iter=2, random_state=seed
            )
        self._axes = axes.T * len(features) ** 0.5 / (lengths[0] + 1e-12)
        self._points = self._reduced(features)
        self._embedding: Any = None

    def settle(self, start: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Maps of (N, 2), each nearer to converged than the last.

        From `start`, an earlier map of the same points, it moves them only as far as it must.
        """
        with importing_sklearn:
            from openTSNE import TSNEEmbedding, affinity

        count, seed = len(self._points), self._seed
        plane = _flat(self._points) + np.random.default_rng(seed).normal(0, 0.01, (count, 2))
        if count < FEWEST or (start is None and not _is_thin(plane)):
            yield plane
        if count < FEWEST:
            return
        report("Placing points")
        jobs, perplexity = WORKERS if count > 1000 else 1, min(30, count / 6)
        neighbours = affinity.PerplexityBasedNN(
            self._points, perplexity=perplexity, method="exact", n_jobs=jobs, random_state=seed
        )
        self._embedding = embedding = TSNEEmbedding(
            # Shrunk first, or a chain of maps would push its clusters ever further apart.
            1e-4 * plane if start is None else 2 * start / (start.std() + 1e-12),
            neighbours,
            negative_gradient_method="auto",  # Barnes-Hut, or FFT from 10,000 points.
            random_state=seed,
            n_jobs=jobs,
        )
        # Exaggeration gathers the clusters of a large map, but squeezes a small one into a line.
        early = [4 if count > 500 else 1] * 4
        exaggerations = early + [1] * 12 if start is None else [1] * 5
        for number, exaggeration in enumerate(exaggerations, 1):
            report("Placing points", number, len(exaggerations))
            embedding.optimize(25, exaggeration=exaggeration, momentum=0.8, inplace=True)
            plane = np.array(embedding)
            if number == len(exaggerations) or (exaggeration == 1 and not _is_thin(plane)):
                yield plane

    def place(self, features: np.ndarray, steps: int = 0) -> np.ndarray:
        """(M, D) -> (M, 2): each among its nearest neighbours, and then moved for some steps.

        These are the two halves of openTSNE's `transform`, which itself would shift the map.
        """
        points = self._reduced(features)
        if self._embedding is None or not len(points):
            return _flat(points)
        perplexity = min(5, len(self._points) / 6)
        added = self._embedding.prepare_partial(points, k=3, perplexity=perplexity)
        if steps:
            added.optimize(
                steps, learning_rate=0.1, exaggeration=1.5, max_grad_norm=0.25, inplace=True
            )
        return np.array(added)

    def _reduced(self, features: np.ndarray) -> np.ndarray:
        return ((features.astype(np.float32) - self._middle) @ self._axes).astype(np.float64)


def tsne(
    features: np.ndarray, seed: int = 0, start: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """(N, D) -> maps of (N, 2), of which the last is the finished one."""
    return Layout(features, seed).settle(start)


def _flat(points: np.ndarray) -> np.ndarray:
    return np.pad(points[:, :2], ((0, 0), (0, max(0, 2 - points.shape[1]))))


def _is_thin(plane: np.ndarray) -> bool:
    length, breadth = np.linalg.svd(plane - plane.mean(0), compute_uv=False)
    return bool(breadth < THINNEST * length)
