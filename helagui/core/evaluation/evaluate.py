"""One evaluation, from a data set and an encoder to a result."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import accuracy
from helagui.core.evaluation.leakage import refuse_seen, seen_classes
from helagui.core.evaluation.results import Result, Summary
from helagui.core.features.encoder import Encoder


def evaluate(
    dataset: Dataset,
    encoder: Encoder,
    protocol: Protocol | None = None,
    head: str | None = None,
    mask: str = "none",
    allow_seen: bool = False,
) -> Result:
    """Accuracy over seeded episodes: by default 600 of 5 ways and 5 shots from the test classes."""
    bench = Bench(FeatureTable.of(dataset, encoder), protocol or Protocol())
    method = Method.of(encoder, head, mask)
    if not allow_seen:
        refuse_seen(encoder.card, dataset, bench.protocol.split)
    return record(bench, encoder, method, bench.predict(method))


def usual_split(dataset: Dataset, encoder: Encoder) -> str:
    """The test classes; or all, where the split is ours and the encoder has trained on none."""
    return "test" if dataset.given_splits or encoder.card.training else "all"


def as_trained(dataset: Dataset, encoder: Encoder) -> Dataset:
    """With the class split that a run was trained under, if it was trained on these images."""
    training = encoder.card.training
    if not training or training.fingerprint != dataset.fingerprint or dataset.given_splits:
        return dataset
    return replace(dataset, splits=training.splits)  # type: ignore[arg-type]


def record(bench: Bench, encoder: Encoder, method: Method, predicted: np.ndarray) -> Result:
    dataset, protocol, card = bench.table.dataset, bench.protocol, encoder.card
    score = accuracy(predicted)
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
        trained_on=card.training.dataset if card.training else "",
        training_seed=card.training.seed if card.training else None,
        switches=card.training.switches if card.training else None,
        head=method.head,
        mask=str(method.mask),
        seen_classes=tuple(seen_classes(card.training, dataset, protocol.split)),
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        accuracy=score.mean,
        ci95=score.ci95,
    )
    positions = {name: array.astype(np.int32) for name, array in vars(bench.episodes).items()}
    return Result(summary, positions | {"predicted": predicted})
