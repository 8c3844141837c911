"""Seeded t-SNE maps (van der Maaten and Hinton, 2008), through openTSNE."""

from collections.abc import Iterator

import numpy as np

from helagui.core.base.progress import WORKERS, report

DIMENSIONS = 50


def tsne(
    features: np.ndarray, seed: int = 0, start: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """(N, D) -> maps of (N, 2), each nearer to converged than the last.

    From `start`, an earlier map of the same points, it moves them only as far as it must.
    """
    from openTSNE import TSNEEmbedding, affinity
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    count = len(features)
    centred = features.astype(np.float32) - features.mean(0, dtype=np.float32)
    # SciPy's LAPACK stops every Python thread, for long if its own must wait for busy cores.
    with threadpool_limits(1, "blas"):
        axes, lengths, _ = randomized_svd(
            centred, min(DIMENSIONS, *centred.shape), n_iter=2, random_state=seed
        )
    points = (axes * lengths / (lengths[0] + 1e-12)).astype(np.float64) * count**0.5
    plane = np.pad(points[:, :2], ((0, 0), (0, max(0, 2 - points.shape[1]))))
    plane = plane + np.random.default_rng(seed).normal(0, 0.01, plane.shape)
    if count < 6:
        yield plane
        return
    report("Placing points")
    jobs = WORKERS if count > 1000 else 1
    neighbours = affinity.PerplexityBasedNN(
        points, perplexity=min(30, count / 6), method="exact", n_jobs=jobs, random_state=seed
    )
    embedding = TSNEEmbedding(
        # Shrunk first, or a chain of maps would push its clusters ever further apart.
        1e-4 * plane if start is None else 2 * start / (start.std() + 1e-12),
        neighbours,
        negative_gradient_method="bh",
        random_state=seed,
        n_jobs=jobs,
    )
    exaggerations = [12 if count > 500 else 4] * 4 + [1] * 12 if start is None else [1] * 5
    for number, exaggeration in enumerate(exaggerations):
        report("Placing points", number, len(exaggerations))
        embedding.optimize(25, exaggeration=exaggeration, momentum=0.8, inplace=True)
        yield np.array(embedding)
