"""Heads: each fits a support set and returns a scorer, for any number of episodes at once."""

from collections.abc import Callable
from typing import Any

from helagui.core.base.registry import Registry
from helagui.core.classify.heads.declaration import Head, Parameter
from helagui.core.classify.heads.research import RESEARCH_HEADS

_RIDGE = Parameter(0.15, "Added to the covariance, as a share of the variance", 0.001, 1000)
_BUILT_IN = {
    "hellinger": Head("Hellinger", f"{__name__}.hellinger:hellinger", {"ridge": _RIDGE}),
    "prototype": Head(
        "Prototype", f"{__name__}.prototype:prototype", weights_prototypes_alone=True
    ),
    "cosine": Head("Cosine", f"{__name__}.cosine:cosine", weights_prototypes_alone=True),
    "logistic": Head(
        "Logistic regression",
        f"{__name__}.logistic:logistic",
        {"penalty": Parameter(0.005, "The weight of the L2 penalty", 0.0001, 1000)},
    ),
    "own": Head(
        "HELA-VFA's own",
        f"{__name__}.own:own",
        needs_run=True,
        scorer="helagui.core.model.aggregation:Likelihood",
    ),
    "transductive": Head(
        "Transductive (uses the queries)",
        f"{__name__}.transductive:transductive",
        {"ridge": _RIDGE, "rounds": Parameter(6, "How often the class means move", 0, 100)},
        sees_queries=True,
    ),
    **RESEARCH_HEADS,
}


class Heads(Registry[Head]):
    def __init__(self) -> None:
        super().__init__("head", __name__, {})
        self._entries.update(_BUILT_IN)

    def register(self, name: str, **traits: Any) -> Callable[[Any], Any]:
        """A decorator that makes a head of a function. `traits` are the fields of a `Head`."""
        add = super().register(name)

        def declare(function: Any) -> Any:
            add(Head(**{"title": name.capitalize(), "function": function} | traits))
            return function

        return declare


HEADS = Heads()


def head_named(text: str) -> Head:
    """'NAME', or 'NAME:key=value,...' to set its parameters."""
    name, _, settings = text.partition(":")
    return HEADS[name.strip()].with_settings(settings)
