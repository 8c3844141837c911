"""Feature masks: a weight for each feature, from its mutual information with the label."""

import math
from dataclasses import dataclass

import numpy as np

from helagui.core.base.errors import UserError

PARAMETERS = {"boolean": "γ", "exponential": "k", "top": "λ"}
GRIDS = {
    "boolean": (0.01, 0.05, 0.1, 0.2, 0.3, 0.5),
    "exponential": (0.1, 0.25, 0.5, 1.0, 1.5, 2.0),
    "top": (0.05, 0.1, 0.25, 0.5, 0.75, 0.9),
}
ONE_CLASS = "A head or a mask needs two classes, and these examples are of one."
ONE_SHOT = (
    "Mutual information needs two classes with at least two images each. Estimate it from the "
    "base classes instead (as in top:0.5:base), or use no mask."
)


@dataclass(frozen=True)
class Mask:
    kind: str = "none"
    value: float = 0.0
    base: bool = False
    """Take the information from the base (training) classes instead of the support set."""
    prototypes_only: bool = False
    """Weight the prototypes and leave the query as it is, as the study's text describes."""

    @classmethod
    def parse(cls, text: str) -> "Mask":
        """'none', or KIND:VALUE followed by any of ':base' and ':prototypes'."""
        kind, *rest = (part.strip() for part in text.lower().split(":"))
        if kind == "none" and not rest:
            return cls()
        try:
            mask = cls(kind, float(rest[0]), "base" in rest, "prototypes" in rest)
            in_range = 0 < mask.value <= 1 if kind == "top" else 0 <= mask.value < math.inf
            if kind in PARAMETERS and in_range and set(rest[1:]) <= {"base", "prototypes"}:
                return mask
        except (ValueError, IndexError):
            pass
        raise UserError(
            f"{text!r} is not a mask. Use none, boolean:0.1, exponential:0.5 or top:0.5 (a "
            "fraction up to 1), with :base or :prototypes after it if you like."
        )

    def __bool__(self) -> bool:
        return self.kind != "none"

    def __str__(self) -> str:
        parts = [self.kind, f"{self.value:g}"]
        if self.base:
            parts.append("base")
        if self.prototypes_only:
            parts.append("prototypes")
        return ":".join(parts) if self else "none"

    def require_unseen(self, split: str) -> None:
        if self.base and split in ("train", "all"):
            raise UserError(
                "A mask from the base classes would have seen these queries. Use the validation "
                "or test classes, or take the mask from the support set."
            )

    def weights(self, information: np.ndarray) -> np.ndarray:
        """(..., D) -> (..., D) in [0, 1].

        A mask is never empty: the most informative feature is always kept, with any that tie.
        """
        best = information.max(-1, keepdims=True)
        if self.kind == "boolean":
            weights = (information > self.value) | (information == best)
        elif self.kind == "exponential":
            shares = np.divide(information, best, out=np.ones_like(information), where=best > 0)
            weights = shares.astype(np.float32) ** np.float32(self.value)
        else:
            count = max(1, round(self.value * information.shape[-1]))
            edge = np.partition(information, -count, axis=-1)[..., -count, None]
            above, tied = information > edge, information == edge
            weights = above | (tied & (tied.cumsum(-1) <= count - above.sum(-1, keepdims=True)))
        return weights.astype(np.float32, copy=False)


def mask_grid(like: Mask) -> list[Mask]:
    """Every kind of mask at each value of its grid, with the options of `like`."""
    return [
        Mask(kind, value, like.base, like.prototypes_only)
        for kind, values in GRIDS.items()
        for value in values
    ]
