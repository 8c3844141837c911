"""A temperature that makes confidences honest, from the support set alone."""

import torch
from torch import Tensor

ENOUGH_IMAGES = 10
USUAL_MARGIN, DOUBT = 11.0, 0.5
"""The prior: support images lead the other classes by about this many logits, give or take a
factor of e ** DOUBT. Chosen on the tuning half of the accuracy suite."""
WRONG_LABELS = 0.01


def fit_scale(own_logits: Tensor, held_out_logits: Tensor, labels: Tensor) -> float:
    """The factor for logits that is most probable given the held-out images: both are (S, C).

    A support set that is classified perfectly would push the factor to infinity, so a prior holds
    it; and a small chance that any label is wrong keeps one such label from flattening it.
    """
    classes = own_logits.shape[1]
    lead = own_logits.amax(1) - own_logits.mean(1)
    usual = USUAL_MARGIN * (1 - 1 / classes) / lead.mean().clamp(min=1e-9)
    steps = torch.linspace(-4, 3, 57)
    tested = ~held_out_logits[:, 0].isnan()
    scaled = (usual * steps.exp())[:, None, None] * held_out_logits[tested]
    right = scaled.softmax(-1)[:, torch.arange(int(tested.sum())), labels[tested]]
    belief = (right + WRONG_LABELS / classes).log().sum(1) - steps**2 / (2 * DOUBT**2)
    return float(usual * (belief.softmax(0) @ steps).exp())
