"""Masks against no mask, as results that can be kept."""

from collections.abc import Sequence

from helagui.core.base.errors import UserError
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol, largest_fit
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.evaluate import record
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.mask_sweep import finish, try_masks
from helagui.core.evaluation.planning import plan_evaluation, plan_tuning
from helagui.core.evaluation.results import Result
from helagui.core.features.encoder import Encoder


def study(
    dataset: Dataset, encoder: Encoder, protocol: Protocol, head: str | None, masks: Sequence[Mask]
) -> list[Result]:
    """The result with no mask, then with each mask."""
    held_out = any(mask.base for mask in masks)
    plan = plan_evaluation(dataset, encoder.card, protocol, held_out=held_out)
    for mask in masks:
        mask.require_unseen(plan.protocol.split)
    bench = Bench(FeatureTable.of(plan.dataset, encoder), plan.protocol)
    method = Method.of(encoder, head)
    methods = [method.masked(mask) for mask in dict.fromkeys([Mask(), *masks])]
    return [record(bench, encoder, each, bench.predict(each)) for each in methods]


def tuned(
    dataset: Dataset, encoder: Encoder, protocol: Protocol, head: str | None, masks: Sequence[Mask]
) -> list[Result]:
    """Test results with no mask, then with any mask that the validation classes chose."""
    test = plan_evaluation(dataset, encoder.card, protocol, held_out=True)
    if test.protocol.split != "test":
        raise UserError("Tuning chooses on the validation classes and reports on the test classes.")
    if min(len(test.dataset.classes(split)) for split in ("val", "test")) < 2:
        raise UserError(
            f"Tuning needs two validation classes and two test classes, and {dataset.name} has "
            "too few. Add classes, or move some to those splits."
        )
    smaller = largest_fit(test.dataset, test.protocol.but(split="val"))
    validation = plan_tuning(dataset, encoder.card, smaller)
    bench = Bench(FeatureTable.of(validation.dataset, encoder), validation.protocol)
    chosen = finish(try_masks(bench, Method.of(encoder, head), masks)).best()
    return study(dataset, encoder, test.protocol, head, [chosen])
