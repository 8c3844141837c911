"""Ridge regression onto one-hot labels, in closed form (Bertinetto et al., 2019, eq. 4 and 5)."""

import torch

from helagui.core.classify.heads.base import Linear, Support


def ridge(support: Support, penalty: float) -> Linear:
    """On features of length 1, with a free intercept, and with classes weighted equally."""
    features, sizes = support.unit_features(), support.sizes
    centre = support.class_means(features).mean(-2, keepdim=True)
    roots = (support.membership @ (sizes.mean() / sizes)).sqrt()[:, None]
    inputs, targets = roots * (features - centre), roots * (support.membership - 1 / len(sizes))
    is_small = inputs.shape[-2] <= inputs.shape[-1]
    gram = inputs @ inputs.mT if is_small else inputs.mT @ inputs
    gram.diagonal(dim1=-2, dim2=-1).add_(penalty)
    if is_small:  # By Woodbury's identity, an S x S system will do.
        directions = torch.linalg.solve(gram, targets.expand(*gram.shape[:-1], -1)).mT @ inputs
    else:
        directions = torch.linalg.solve(gram, inputs.mT @ targets).mT
    return support.on_unit_queries(directions, -(directions * centre).sum(-1))
