"""Class scores from a few examples and an unlabelled pile, by discriminant analysis.

It is expectation-maximisation with beliefs that start very soft. The pile shows which directions
vary within a class and where each class's middle lies, before any wrong guess can harden.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

AXES, MOST_AXES = 150, 1000
ROUNDS = 12
FIRST_SHARPNESS, COUNTING_SHARPNESS = 3.0, 20.0
RIDGE, EXAMPLES_RIDGE = 0.003, 0.15
"""As shares of the within-class variance: with the pile, and of its sum over the examples."""
NEIGHBOURS, NEIGHBOUR_AXES = 5, 50
NEIGHBOURS_WORTH = 3.0
"""How many examples the differences between neighbours count for, in the first scatter."""
UNEVEN_FROM = 0.05
"""The divergence from equal shares at which a pile is as likely uneven as badly sorted."""
COUNTING_ANCHOR = 0.8


class Trust(NamedTuple):
    """How far a round relies on the pile."""

    anchor: float
    """How much of each belief stays with the first round's."""
    last_sharpness: float
    example_worth: float
    """In pile images."""


EVEN, UNEVEN = Trust(0.1, 10.0, 2.0), Trust(0.4, 5.0, 4.0)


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

    scorer = _first_scorer(labelled, membership, unlabelled)
    first, spare = scorer(unlabelled), len(labels) - membership.shape[1]
    for progress in torch.linspace(0, 1, ROUNDS if len(pile) else 0).tolist():
        beliefs, example_worth = _beliefs(scorer(unlabelled), first, progress)
        ridge = max(RIDGE, EXAMPLES_RIDGE / (spare + len(pile)))
        scorer = discriminant(points, torch.cat([example_worth * membership, beliefs]), ridge)
    directions = axes @ scorer.directions
    return Discriminant(directions, scorer.offsets - centre @ directions)


def principal_axes(rows: Tensor, count: int) -> Tensor:
    """Centred (N, D) -> (D, at most `count`), the same every time."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return torch.svd_lowrank(rows, min(count, *rows.shape), niter=3)[2]


def discriminant(
    points: Tensor, membership: Tensor, ridge: float, more_scatter: Tensor | float = 0
) -> Discriminant:
    """Shrinkage LDA from weighted, soft memberships, (N, C). Every class is as likely."""
    points, membership = points.double(), membership.double()
    sizes = membership.sum(0)
    means = membership.T @ points / sizes[:, None]
    scatter = (points.T * membership.sum(1)) @ points - (means.T * sizes) @ means + more_scatter
    floor = 1e-6 * points.square().sum() + 1e-12  # One example a class leaves no scatter.
    scatter.diagonal().add_(ridge * scatter.trace() + floor)
    centre = means.mean(0)
    directions = torch.linalg.solve(scatter, (means - centre).T)
    reach = ((means - centre).T * directions).sum(0).clamp(min=1e-12)
    directions /= (reach * reach.mean()).sqrt()
    return Discriminant(directions.float(), (-centre @ directions).float())


def _first_scorer(examples: Tensor, membership: Tensor, pile: Tensor) -> Discriminant:
    """A few examples hardly show how a class varies, but neighbours in the pile mostly do."""
    spare = float(len(examples) - membership.shape[1])
    neighbours = min(NEIGHBOURS, len(pile) // (2 * membership.shape[1]))
    scatter: Tensor | float = 0
    if neighbours:
        scatter = NEIGHBOURS_WORTH * _neighbours_covariance(pile, neighbours)
        spare += NEIGHBOURS_WORTH
    return discriminant(examples, membership, max(RIDGE, EXAMPLES_RIDGE / max(spare, 1)), scatter)


def _neighbours_covariance(points: Tensor, count: int) -> Tensor:
    """(Q, D) -> (D, D), from pairs that are each among the other's `count` nearest.

    Nearness is judged on the main axes, half whitened so that no few of them rule.
    """
    main = points[:, :NEIGHBOUR_AXES]
    main = normalize(main / (main.std(0) + 1e-9).sqrt())
    nearest = (main @ main.T).fill_diagonal_(-torch.inf).topk(count).indices
    is_near = torch.zeros(len(main), len(main), dtype=torch.bool).scatter_(1, nearest, True)
    one, other = (is_near & is_near.T).nonzero().T
    differences = (points[one] - points[other]).double()
    return differences.T @ differences / max(2 * len(differences), 1)


def _count(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Each class's share of the pile, and their divergence from equal shares."""
    shares = (COUNTING_SHARPNESS * scores).softmax(1).mean(0)
    return shares, torch.xlogy(shares, len(shares) * shares).sum()


def _beliefs(scores: Tensor, first: Tensor, progress: float) -> tuple[Tensor, float]:
    """(Q, C) -> how much each image counts towards each class, and how much an example does.

    Soft beliefs would leak a common class into the rare ones, so they are made to add up to each
    class's share of the pile. An image that is like no class counts for less.
    """
    classes = scores.shape[1]
    # A class that gathers few images is fitted tightly to them, and would gather fewer each round.
    # So the rounds may show the pile to be more even than the examples did, but hardly less.
    counted = _count(scores.lerp(first, COUNTING_ANCHOR))[0]
    divergence = torch.minimum(_count(scores.lerp(first, EVEN.anchor))[1], _count(first)[1])
    unevenness = float(divergence**2 / (divergence**2 + UNEVEN_FROM**2))
    shares = 1 / classes + unevenness * (counted - 1 / classes) + 1e-3
    trust = Trust(*torch.tensor(EVEN).lerp(torch.tensor(UNEVEN), unevenness).tolist())

    scores = scores.lerp(first, trust.anchor)
    logits = (FIRST_SHARPNESS + (trust.last_sharpness - FIRST_SHARPNESS) * progress**2) * scores
    for _ in range(5):  # Sinkhorn's iteration.
        logits = logits + (shares / logits.softmax(1).mean(0).clamp(min=1e-12)).log()
    best = scores.amax(1, keepdim=True)
    likeness = (best / best.median().clamp(min=1e-6)).clamp(0, 1)
    return logits.softmax(1) * likeness, trust.example_worth
