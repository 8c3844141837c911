"""One evaluation, from a data set and an encoder to a result."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import accuracy
from helagui.core.evaluation.leakage import seen_classes
from helagui.core.evaluation.planning import plan_evaluation
from helagui.core.evaluation.results import Result, Summary
from helagui.core.features.cards import Training
from helagui.core.features.encoder import Encoder
from helagui.core.runs.folder import Run
from helagui.core.runs.naming import backbone_name
from helagui.core.runs.titles import plan_if_any


def evaluate(
    dataset: Dataset,
    encoder: Encoder,
    protocol: Protocol | None = None,
    head: str | None = None,
    mask: str = "none",
    allow_seen: bool = False,
) -> Result:
    """Accuracy over seeded episodes: by default 600 of 5 shots, as `plan_evaluation` settles."""
    method = Method.of(encoder, head, mask)
    plan = plan_evaluation(
        dataset,
        encoder.card,
        protocol or Protocol(),
        held_out=method.mask.base,
        allow_seen=allow_seen,
    )
    bench = Bench(FeatureTable.of(plan.dataset, encoder), plan.protocol)
    return record(bench, encoder, method, bench.predict(method))


def record(bench: Bench, encoder: Encoder, method: Method, predicted: np.ndarray) -> Result:
    dataset, protocol, card = bench.table.dataset, bench.protocol, encoder.card
    score, training = accuracy(predicted, bench.episodes.truth), card.training
    elsewhere = training and training.fingerprint != dataset.fingerprint
    architecture = card.blueprint.architecture
    summary = Summary(
        dataset=dataset.name,
        fingerprint=dataset.fingerprint,
        source=dataset.source,
        classes=tuple(dataset.members),
        tested_classes=tuple(dataset.classes(protocol.split)),
        protocol=protocol,
        encoder=encoder.name,
        encoder_title=card.title,
        encoder_fingerprint=encoder.fingerprint,
        pretrained_on=card.pretrained_on,
        trained_on=_trained_on(training, dataset) if training else "",
        training_fingerprint=training.fingerprint if training and elsewhere else "",
        training_seed=training.seed if training else None,
        switches=training.switches if training else None,
        backbone=backbone_name(architecture) if architecture else card.title,
        head=method.head,
        own_head=architecture is not None and method.head == card.head,
        transductive=method.declared.sees_queries,
        mask=str(method.mask),
        seen_classes=tuple(seen_classes(training, dataset, protocol.split)),
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        accuracy=score.mean,
        ci95=score.ci95,
    )
    if training and (plan := plan_if_any(Run(Path(encoder.name)))):
        summary = summary.of_run(plan)
    positions = {name: array.astype(np.int32) for name, array in bench.episodes.arrays.items()}
    return Result(summary, positions | {"predicted": predicted})


def _trained_on(training: Training, dataset: Dataset) -> str:
    """The same images in the same split go by one name, whatever it was when the run began."""
    is_same = (training.fingerprint, training.splits) == (dataset.fingerprint, dataset.splits)
    return dataset.name if is_same and dataset.benchmark else training.dataset
