"""Multinomial logistic regression, with classes weighted equally (as in Tian et al., 2020)."""

import torch
from torch import Tensor

from helagui.core.classify.heads.base import Linear, Support

ITERATIONS = 120


def logistic(support: Support, penalty: float) -> Linear:
    """Minimises mean cross-entropy + penalty / 2 * |W|^2 on centred features of unit mean length.

    W is a combination of the support features, so Nesterov's method runs on its S x C coefficients.
    """
    features = support.unit_features()
    centre = support.class_means(features).mean(-2, keepdim=True)
    features = features - centre
    scale = features.square().sum(-1, keepdim=True).mean(-2, keepdim=True) + 1e-12
    targets = support.membership
    shares = (targets / support.sizes).mean(1, keepdim=True)
    is_small = features.shape[-2] <= features.shape[-1]
    gram = (features @ features.mT if is_small else features.mT @ (shares * features)) / scale

    def logits(coefficients: Tensor) -> Tensor:
        return gram @ coefficients if is_small else features @ (features.mT @ coefficients) / scale

    weighted = gram * shares if is_small else gram
    curvature = 0.5 * torch.linalg.matrix_norm(weighted, keepdim=True) + penalty
    momentum = (curvature.sqrt() - penalty**0.5) / (curvature.sqrt() + penalty**0.5)
    coefficients = lookahead = torch.zeros(*features.shape[:-1], targets.shape[1])
    for _ in range(ITERATIONS):
        gradient = shares * (logits(lookahead).softmax(-1) - targets) + penalty * lookahead
        previous, coefficients = coefficients, lookahead - gradient / curvature
        lookahead = coefficients + momentum * (coefficients - previous)
    directions = coefficients.mT @ features / scale
    return support.on_unit_queries(directions, -(directions * centre).sum(-1))
