"""The class whose mean direction is nearest."""

import torch
from torch.nn.functional import normalize

from helagui.core.classify.heads.base import Linear, Support


def cosine(support: Support) -> Linear:
    means = support.unit_rows(support.features).summed(support.class_shares)
    directions = normalize(means, dim=-1)
    return support.on_unit_queries(directions, torch.zeros(directions.shape[:-1]))
