"""Trained methods to compare HELA-VFA with. Each is one file, and learns in the same loop."""

from helagui.core.base.registry import Registry
from helagui.core.model.baselines.base import Baseline

BASELINES: Registry[type[Baseline]] = Registry(
    "baseline",
    __name__,
    {
        "matching": "matching:MatchingNetwork",
        "relation": "relation:RelationNetwork",
        "maml": "maml:Maml",
        "r2d2": "r2d2:R2D2",
        "baseline++": "baseline_plus:BaselinePlus",
        "meta-baseline": "meta_baseline:MetaBaseline",
    },
)
