"""Class scores from a few examples and an unlabelled pile, by discriminant analysis.

It is expectation-maximisation with very soft beliefs. The pile shows which directions vary within
a class and where each class's middle lies, while no single wrong guess can harden into a fact.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot

AXES, MOST_AXES = 150, 1000
ROUNDS = 20
SHARPNESS, COUNTING_SHARPNESS = 4.0, 20.0
EXAMPLE_WORTH = 4.0
"""In pile images."""
RIDGE, EXAMPLES_RIDGE = 0.003, 0.15
"""As shares of the within-class variance: with the pile, and of its sum over the examples."""
UNEVEN_FROM = 0.05
"""The divergence from equal shares at which a pile is as likely uneven as badly sorted."""
ANCHOR, UNEVEN_ANCHOR = 0.1, 0.8
"""How much of each round's belief stays with what the examples alone say."""
PLAINLY_UNEVEN, ONE_SHOT_ALLOWANCE = 0.15, 0.1
"""A divergence that the examples alone seldom give an even pile. The rounds would even it out."""


class Discriminant(NamedTuple):
    """A class's own mean scores about 1, and the centre 0."""

    directions: Tensor
    """(D, C)"""
    offsets: Tensor
    """(C,)"""

    def __call__(self, rows: Tensor) -> Tensor:
        return rows @ self.directions + self.offsets


def self_train(examples: Tensor, labels: Tensor, pile: Tensor) -> Discriminant:
    """(S, D), (S,) and (Q, D). The pile may be uneven or empty, and hold images of no class."""
    membership = one_hot(labels).float()
    rows = torch.cat([examples, pile])
    centre = rows.mean(0)
    axes = principal_axes(rows - centre, min(max(AXES, 3 * membership.shape[1]), MOST_AXES))
    points = (rows - centre) @ axes
    labelled, unlabelled = points[: len(labels)], points[len(labels) :]

    spare = len(labels) - membership.shape[1]
    scorer = discriminant(labelled, membership, max(RIDGE, EXAMPLES_RIDGE / max(spare, 1)))
    first, shots = scorer(unlabelled), len(labels) / membership.shape[1]
    is_uneven = bool(_count(first)[1] > PLAINLY_UNEVEN + ONE_SHOT_ALLOWANCE / shots)
    for _ in range(ROUNDS if len(pile) else 0):
        beliefs = _beliefs(scorer(unlabelled), first, is_uneven)
        ridge = max(RIDGE, EXAMPLES_RIDGE / (spare + len(pile)))
        scorer = discriminant(points, torch.cat([EXAMPLE_WORTH * membership, beliefs]), ridge)
    directions = axes @ scorer.directions
    return Discriminant(directions, scorer.offsets - centre @ directions)


def principal_axes(rows: Tensor, count: int) -> Tensor:
    """Centred (N, D) -> (D, at most `count`), the same every time."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return torch.svd_lowrank(rows, min(count, *rows.shape), niter=3)[2]


def discriminant(points: Tensor, membership: Tensor, ridge: float) -> Discriminant:
    """Shrinkage LDA from weighted, soft memberships, (N, C). Every class is as likely."""
    points, membership = points.double(), membership.double()
    sizes = membership.sum(0)
    means = membership.T @ points / sizes[:, None]
    scatter = (points.T * membership.sum(1)) @ points - (means.T * sizes) @ means
    floor = 1e-6 * points.square().sum() + 1e-12  # One example a class leaves no scatter.
    scatter.diagonal().add_(ridge * scatter.trace() + floor)
    centre = means.mean(0)
    directions = torch.linalg.solve(scatter, (means - centre).T)
    reach = ((means - centre).T * directions).sum(0).clamp(min=1e-12)
    directions /= (reach * reach.mean()).sqrt()
    return Discriminant(directions.float(), (-centre @ directions).float())


def _count(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Each class's share of the pile, and their divergence from equal shares."""
    shares = (COUNTING_SHARPNESS * scores).softmax(1).mean(0)
    return shares, torch.xlogy(shares, len(shares) * shares).sum()


def _beliefs(scores: Tensor, first: Tensor, is_uneven: bool) -> Tensor:
    """(Q, C) -> how much each image counts towards each class.

    Soft beliefs would leak a common class into the rare ones, so they are made to add up to each
    class's share of the pile. An image that is like no class counts for less.
    """
    classes = scores.shape[1]
    # A class that gathers few images is fitted tightly to them, and would gather fewer each round.
    # So the rounds may show the pile to be more even than the examples did, but hardly less.
    counted = _count(scores.lerp(first, UNEVEN_ANCHOR))[0]
    divergence = torch.minimum(_count(scores.lerp(first, ANCHOR))[1], _count(first)[1])
    unevenness = 1.0 if is_uneven else float(divergence**2 / (divergence**2 + UNEVEN_FROM**2))
    shares = 1 / classes + unevenness * (counted - 1 / classes) + 1e-3

    scores = scores.lerp(first, ANCHOR + unevenness * (UNEVEN_ANCHOR - ANCHOR))
    logits = SHARPNESS * scores
    for _ in range(8):  # Sinkhorn's iteration.
        logits = logits + (shares / logits.softmax(1).mean(0).clamp(min=1e-12)).log()
    best = scores.amax(1, keepdim=True)
    return logits.softmax(1) * (best / best.median().clamp(min=1e-6)).clamp(0, 1)
