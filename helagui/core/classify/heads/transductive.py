"""Soft k-means over the unlabelled queries (Ren et al., 2018), on top of the Hellinger head.

It is transductive: a query's prediction depends on the other queries. It does not assume that
the classes are equally common among them.
"""

from torch.nn.functional import normalize

from helagui.core.classify.heads.base import Linear, Support
from helagui.core.classify.heads.hellinger import discriminant, shared_spread

SHARPNESS = 12.0


def transductive(support: Support, ridge: float, rounds: int) -> Linear:
    features, membership = support.unit_features(), support.membership
    precision, variances = shared_spread(support, features, ridge)
    means, sizes = support.class_means(features), support.given_sizes
    scorer = discriminant(support, means, precision, variances, sizes)
    if support.unlabelled is None:
        return scorer
    queries = normalize(support.unlabelled * support.query_weights, dim=-1)
    for _ in range(rounds):
        beliefs = (SHARPNESS * scorer(support.unlabelled)).softmax(-1)
        totals = membership.T @ features + beliefs.mT @ queries
        means = totals / (support.sizes + beliefs.sum(-2)).unsqueeze(-1)
        scorer = discriminant(support, means, precision, variances, sizes + beliefs.sum(-2))
    return scorer
