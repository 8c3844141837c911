"""Queries whose classes are not equally common (Veilleux et al., 2021).

An episode keeps its number of queries, and the classes' shares of them are drawn from a symmetric
Dirichlet distribution. A class may get none.
"""

import numpy as np

from helagui.core.base.errors import UserError

MOST_REDRAWN = 0.05
"""Shares that a class cannot fill are drawn again, which evens them out if it happens often."""
TRIALS = 2000


def draw_counts(
    rng: np.random.Generator, concentration: float, ways: int, queries: int, episodes: int = 1
) -> np.ndarray:
    """(episodes, ways): whole numbers whose mean in each episode is `queries`."""
    shares = rng.dirichlet(np.full(ways, concentration), episodes)
    ends = np.rint(ways * queries * shares.cumsum(1)).astype(int)
    return np.diff(ends, prepend=0)


def require_room(concentration: float, ways: int, queries: int, spare: np.ndarray) -> None:
    """`spare` is how many images each class has beside its support images."""

    def fits(queries: int) -> bool:
        rng = np.random.default_rng(0)
        counts = draw_counts(rng, concentration, ways, queries, TRIALS)
        return (counts > rng.choice(spare, counts.shape)).any(1).mean() <= MOST_REDRAWN

    if not fits(queries):
        fewer = next(filter(fits, range(queries - 1, 0, -1)), None)
        advice = f"{fewer} queries a class would fit" if fewer else "Use fewer shots or add images"
        raise UserError(
            f"When unbalanced, one class may need most of an episode's {ways * queries} queries, "
            f"and the smallest has {spare.min()} images to spare. {advice}."
        )
