"""A head with a mask: the one path from support features to a scorer."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.classify.heads import HEADS, head_named
from helagui.core.classify.heads.base import Scorer, Support
from helagui.core.classify.heads.declaration import Head
from helagui.core.classify.masks import ONE_SHOT, Mask
from helagui.core.features.encoder import Encoder
from helagui.core.features.network import Features
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.baselines.base import Baseline


def require_pairs(labels: Tensor) -> None:
    if (labels.bincount() > 1).sum() < 2:
        raise UserError(ONE_SHOT)


@dataclass(frozen=True)
class Method:
    head: str
    """Its name, with any parameters that are set."""
    mask: Mask = field(default_factory=Mask)
    aggregation: Aggregation | Baseline | None = None
    base_information: np.ndarray | None = None
    """(D,), for a mask that is estimated from the base classes."""

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        head: str | None = None,
        mask: str = "none",
        base_information: np.ndarray | None = None,
    ) -> "Method":
        """With the encoder's own choice of head by default."""
        head = head or encoder.card.head
        aggregation = None
        if head_named(head).needs_run and (aggregation := encoder.aggregation) is None:
            raise UserError("Only a training run has a head of its own. Choose another head.")
        if aggregation is None and encoder.family.needs_own_head:
            raise UserError(
                f"{encoder.card.title} adapts its whole network to the examples, so it has no "
                "features for another head. Choose its own head."
            )
        return cls(head, Mask(), aggregation, base_information).masked(Mask.parse(mask))

    def masked(self, mask: Mask) -> "Method":
        """With another mask. One that the head does not take is refused, before any work."""
        self._require_takes(mask)
        return replace(self, mask=mask)

    def _require_takes(self, mask: Mask) -> None:
        if mask and not self.declared.takes_masks:
            raise UserError(self.declared.why_no_mask)
        if mask and mask.prototypes_only and not self.declared.weights_prototypes_alone:
            raise UserError(
                f"The head {self.declared.title} cannot weight prototypes alone. Weight the "
                "queries too, or choose the prototype head."
            )

    @property
    def identity(self) -> object:
        """Equal for two methods that do the same with one encoder's features."""
        information = None if self.base_information is None else self.base_information.tobytes()
        return self.head, self.mask, information

    @cached_property
    def declared(self) -> Head:
        """Ask this what the method can do, and never the head's name."""
        head = head_named(self.head)
        if head.needs_run and isinstance(self.aggregation, Baseline):
            return replace(
                head,
                title=f"{self.aggregation.title}'s own",
                takes_masks=False,
                scorer=head.scorer if self.aggregation.is_linear else None,
                has_alternatives=not self.aggregation.adapts_backbone,
            )
        return head

    def information(self, features: Tensor, labels: Tensor) -> np.ndarray:
        """What the mask is made from: (..., S, D) and (S,) -> (..., D). Never from queries."""
        if self.mask.base:
            if self.base_information is None:
                raise UserError("This mask needs base classes: give a data set as --base.")
            return self.base_information[: features.shape[-1]]  # Tests leave out learnt features.
        require_pairs(labels)
        from helagui.core.classify.information import mutual_information  # Numba is slow to load.

        return mutual_information(features.numpy(), labels.numpy())

    def fit(
        self,
        features: Features,
        labels: Tensor,
        unlabelled: Tensor | None = None,
        information: np.ndarray | None = None,
        picked: Tensor | None = None,
    ) -> Scorer:
        """Features of (..., S, D), labelled 0 to C - 1. `information` saves estimating it."""
        weights = torch.ones(1, features.mean.shape[-1])
        if self.mask:
            self._require_takes(self.mask)
            if information is None:
                information = self.information(features.mean, labels)
            weights = torch.from_numpy(self.mask.weights(information)).unsqueeze(-2)
        support = Support(
            features.mean,
            torch.nn.functional.one_hot(labels).float(),
            weights,
            not self.mask.prototypes_only,
            features.variance,
            self.aggregation,
            unlabelled if self.declared.sees_queries else None,
            picked,
            bool(self.mask),
        )
        self.declared.require_room(len(support.sizes))
        return self.declared.fit(support)


def own_heads(encoder: Encoder) -> dict[str, Head]:
    """The heads that need a run, as they are with this one. Empty for any other encoder."""
    heads = {}
    for name in HEADS.names() if encoder.family.has_own_head else ():
        if HEADS[name].needs_run:
            with suppress(UserError):
                heads[name] = Method.of(encoder, name).declared
    return heads
