"""Heads: each fits a support set and returns a scorer, for any number of episodes at once."""

from typing import TYPE_CHECKING

from helagui.core.base.registry import Registry

if TYPE_CHECKING:
    from helagui.core.classify.heads.base import Head

HEADS: "Registry[Head]" = Registry(
    "head",
    __name__,
    {
        "hellinger": "hellinger:hellinger",
        "prototype": "prototype:prototype",
        "cosine": "cosine:cosine",
        "logistic": "logistic:logistic",
        "own": "own:own",
        "transductive": "transductive:transductive",
    },
)
TITLES = {
    "own": "HELA-VFA's own",
    "logistic": "Logistic regression",
    "transductive": "Transductive (uses the queries)",
}
TRANSDUCTIVE = {"transductive"}
"""The only heads that are shown the unlabelled queries."""
