"""The mutual information of each feature with the label (Ross, PLoS ONE 2014)."""

from itertools import pairwise

import numba
import numpy as np
from numpy.typing import ArrayLike

from helagui.core.base.errors import UserError
from helagui.core.base.progress import ahead, report

VALUES_AT_ONCE = 1 << 17


def mutual_information(features: ArrayLike, labels: ArrayLike, neighbours: int = 3) -> np.ndarray:
    """In nats: (..., samples, features) and (samples,) -> (..., features).

    It equals scikit-learn's `mutual_info_classif` wherever distances do not tie. Ties are counted
    instead of being broken by noise (as in Gao et al., 2017), so the result is deterministic and a
    constant feature scores 0. A class with one sample has no neighbours and is left out; if fewer
    than two classes remain, every feature scores 0.
    """
    values, labels = np.asarray(features), np.asarray(labels)
    if values.ndim < 2 or labels.shape != values.shape[-2:-1] or neighbours < 1:
        raise UserError("Features must be (samples, features), with one label for each sample.")
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(codes, kind="stable")
    order = order[sizes[codes[order]] > 1]
    edges = np.concatenate([[0], sizes[sizes > 1].cumsum()])
    episodes = values.reshape(-1, *values.shape[-2:])
    result = np.zeros((len(episodes), values.shape[-1]))
    if len(edges) > 2 and result.size:
        # The digamma function at whole numbers, less a constant that cancels.
        digamma = np.concatenate([[0, 0], np.cumsum(1 / np.arange(1, len(order)))])
        width = min(values.shape[-1], max(1, VALUES_AT_ONCE // len(order)))
        height = max(1, VALUES_AT_ONCE // (len(order) * width))
        tiles = [
            (slice(row, row + height), slice(column, column + width))
            for row in range(0, len(episodes), height)
            for column in range(0, values.shape[-1], width)
        ]

        def estimate(tile: tuple[slice, slice]) -> None:
            part = episodes[tile[0], :, tile[1]][:, order].swapaxes(1, 2)
            rows = np.ascontiguousarray(part, np.float64).reshape(-1, len(order))
            if not np.isfinite(rows).all():
                raise UserError("The features hold NaN or infinite values.")
            for start, stop in pairwise(edges):
                rows[:, start:stop].sort()
            scores = _ross(rows, np.sort(rows), edges, neighbours, digamma)
            result[tile] = scores.reshape(part.shape[:2])

        for done, _ in enumerate(ahead(estimate, tiles)):
            report("Estimating mutual information", done, len(tiles))
    return result.reshape(*values.shape[:-2], values.shape[-1])


@numba.njit(cache=True, nogil=True)
def _ross(
    rows: np.ndarray, ordered: np.ndarray, edges: np.ndarray, neighbours: int, digamma: np.ndarray
) -> np.ndarray:
    """psi(N) - <psi(N_c)> + <psi(k)> - <psi(m)>, for each row of values sorted class by class.

    Around each value, the smallest interval that holds k others of its class holds m others in all.
    """
    count = rows.shape[1]
    scores = np.empty(len(rows))
    lows, highs = np.empty(count), np.empty(count)
    below = np.empty(count, np.uint64)
    above = np.empty(count, np.uint64)
    for row in range(len(rows)):
        total = 0.0
        for label in range(len(edges) - 1):
            start, stop = edges[label], edges[label + 1]
            k = min(neighbours, stop - start - 1)
            total -= (stop - start) * digamma[stop - start]
            for i in range(start, stop):
                value, radius, first = rows[row, i], np.inf, start
                for left in range(max(start, i - k), min(i, stop - 1 - k) + 1):
                    reach = max(value - rows[row, left], rows[row, left + k] - value)
                    first = left if reach < radius else first
                    radius = min(reach, radius)
                last = first + k
                # The k-th neighbour itself bounds its side, so that rounding cannot lose it.
                low, high = rows[row, first], rows[row, last]
                low = low if value - low == radius else min(low, value - radius)
                high = high if high - value == radius else max(high, value + radius)
                while first > start and rows[row, first - 1] >= low:
                    first -= 1
                while last + 1 < stop and rows[row, last + 1] <= high:
                    last += 1
                lows[i], highs[i] = low, high
                total += digamma[last - first]
        # Binary searches for every interval's two ends, side by side and without branches.
        below[:], above[:] = 0, 0
        span = count
        while span > 1:
            half = np.uint64(span // 2)
            for i in range(count):
                below[i] += half * np.uint64(ordered[row, below[i] + half] < lows[i])
                above[i] += half * np.uint64(ordered[row, above[i] + half] <= highs[i])
            span -= span // 2
        for i in range(count):
            total -= digamma[above[i] - below[i] - np.uint64(ordered[row, below[i]] < lows[i])]
        scores[row] = max(0.0, digamma[count] + total / count)
    return scores
