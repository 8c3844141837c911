"""Masks against no mask, as results that can be kept."""

from collections.abc import Sequence
from dataclasses import replace

from helagui.core.base.errors import UserError
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol, largest_fit
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.evaluate import record
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.leakage import refuse_seen
from helagui.core.evaluation.mask_sweep import finish, try_masks
from helagui.core.evaluation.results import Result
from helagui.core.features.encoder import Encoder


def study(
    dataset: Dataset, encoder: Encoder, protocol: Protocol, head: str | None, masks: Sequence[Mask]
) -> list[Result]:
    """The result with no mask, then with each mask."""
    refuse_seen(encoder.card, dataset, protocol.split)
    bench = Bench(FeatureTable.of(dataset, encoder), protocol)
    method = Method.of(encoder, head)
    methods = [replace(method, mask=mask) for mask in dict.fromkeys([Mask(), *masks])]
    return [record(bench, encoder, each, bench.predict(each)) for each in methods]


def tuned(
    dataset: Dataset, encoder: Encoder, protocol: Protocol, head: str | None, masks: Sequence[Mask]
) -> list[Result]:
    """Test results with no mask, then with any mask that the validation classes chose."""
    if protocol.split != "test":
        raise UserError("Tuning chooses on the validation classes and reports on the test classes.")
    validation = largest_fit(dataset, protocol.but(split="val"))
    bench = Bench(FeatureTable.of(dataset, encoder), validation)
    chosen = finish(try_masks(bench, Method.of(encoder, head), masks)).best()
    return study(dataset, encoder, protocol, head, [chosen])
