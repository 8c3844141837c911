"""The nearest class mean, by Euclidean distance (Snell et al., 2017)."""

import torch

from helagui.core.classify.heads.base import Linear, Support


def prototype(support: Support) -> Linear:
    """-|q - p|^2 / 2, without the |q|^2 that all classes share."""
    prototypes = support.class_means(support.features) * support.weights
    offsets = -0.5 * torch.linalg.vecdot(prototypes, prototypes)
    return Linear(prototypes * support.query_weights, offsets.unsqueeze(-2))
