"""Choosing a mask for a support set, with no other images to try it on."""

import torch

from helagui.core.base.errors import UserError
from helagui.core.classify.examples import Examples
from helagui.core.classify.held_out import folds, held_out_logits
from helagui.core.classify.masks import ONE_SHOT, Mask, mask_grid
from helagui.core.classify.method import Method


def tune_on_support(examples: Examples, method: Method) -> Mask:
    """By leaving out each image with its relatives, and estimating the mask anew without them.

    So few images favour some mask by chance, so one must beat no mask by two standard errors of
    the scenes or groups on which they disagree. No gain is returned: these images made the choice.
    """
    examples = examples.testable
    masks = [Mask(), *mask_grid(method.mask)]
    methods = [method.masked(mask) for mask in masks]
    logits = held_out_logits(methods, examples, folds(examples, among=examples.typical))
    tested = ~logits[0, :, 0].isnan() & examples.typical
    if not tested.any():
        raise UserError(ONE_SHOT)
    right = (logits.argmax(-1) == examples.labels)[:, tested].float()
    gains = torch.zeros(len(masks), len(examples.refs))
    gains.index_add_(1, examples.relatives[tested], right - right[0])
    return masks[int(torch.argmax(gains.sum(1) - 2 * gains.norm(dim=1)))]
