"""Calibration, the unknown test, Health and "label these next", on the accuracy suite.

python benchmarks/trust.py FOLDER [tuning|reporting] [EPISODES]
"""

import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from suite import print_table, suite

from helagui.core import Classifier, Protocol, load_encoder
from helagui.core.classify.examples import Examples
from helagui.core.classify.health import examine
from helagui.core.classify.method import Method
from helagui.core.classify.scores import Ranked, Scores
from helagui.core.data.episodes import sample_episodes
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.features.encoder import Encoder
from helagui.core.images.refs import RefTable

CASES = {  # The size of each class, and whether one label is wrong.
    "5 classes of 5": ((5,) * 5, False),
    "2 classes of 5": ((5, 5), False),
    "Uneven: 1, 2, 3, 5, 5": ((1, 2, 3, 5, 5), False),
    "5 of 5, one label wrong": ((5,) * 5, True),
    "5 classes of 1": ((1,) * 5, False),
}


def fit(
    encoder: Encoder,
    table: FeatureTable,
    positions: np.ndarray,
    labels: np.ndarray,
    picked: int = 0,
) -> Classifier:
    """The last `picked` images were labelled by the app's advice."""
    items = [table.dataset.items[position] for position in positions]
    refs, hashes = [item.ref for item in items], [item.digest for item in items]
    classes = [str(label) for label in range(labels.max() + 1)]
    examples = Examples(
        classes,
        refs,
        torch.from_numpy(labels),
        table[positions],
        hashes,
        picked=refs[len(refs) - picked :],
    )
    return Classifier.fit(encoder, examples, Method(encoder.card.head))


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 15) -> float:
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(right))


def trust(encoder: Encoder, table: FeatureTable, case: str, count: int) -> list[float]:
    """Accuracy, calibration error, known kept, unknown refused and AUROC."""
    sizes, spoilt = CASES[case]
    ways = len(sizes)
    episodes = sample_episodes(table.dataset, Protocol(ways=ways + 5, episodes=count, split="all"))
    truth = np.arange(ways + 5).repeat(15)
    known, confidence, right, rates = truth < ways, [], [], []
    for support, queries in zip(episodes.support, episodes.queries, strict=True):
        labels = np.arange(ways).repeat(sizes)
        labels[0] += spoilt
        positions = np.concatenate([own[:size] for own, size in zip(support, sizes, strict=False)])
        classifier, features = fit(encoder, table, positions, labels), table[queries.ravel()].mean
        shares, kept = (part.numpy() for part in classifier.score(features))
        confidence.append(shares[known].max(1))
        right.append(shares[known].argmax(1) == truth[known])
        auroc = roc_auc_score(~known, classifier.novelty(features))
        rates.append([100 * kept[known].mean(), 100 - 100 * kept[~known].mean(), auroc])
    error = calibration_error(np.concatenate(confidence), np.concatenate(right))
    return [100 * np.mean(right), error, *np.mean(rates, 0)]


def flags(encoder: Encoder, table: FeatureTable, count: int) -> list[float]:
    """Percent flagged by Health, in 5 classes of 5: good images, wrong labels, and strays."""
    episodes = sample_episodes(table.dataset, Protocol(ways=6, episodes=count, split="all"))
    labels, shares = np.arange(5).repeat(5), []

    def flagged(positions: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classifier = fit(encoder, table, positions, labels)
        health = examine(classifier, Method(encoder.card.head))
        return np.isin(classifier.examples.refs, list(health.flags))

    for support, queries in zip(episodes.support, episodes.queries, strict=True):
        good = support[:5].ravel()
        odd = [flagged(np.r_[good, queries[way, 0]], np.r_[labels, 0])[-1] for way in (1, 5)]
        shares.append([flagged(good, labels).mean(), *odd])
    return list(100 * np.mean(shares, 0))


def labelling(encoder: Encoder, table: FeatureTable, guided: bool, count: int) -> float:
    """From 1 shot, add 20 labels five at a time from a pool of 60; test on 35 other images."""
    protocol = Protocol(shots=13, queries=7, episodes=count, split="all")
    episodes, rng, scores = sample_episodes(table.dataset, protocol), np.random.default_rng(0), []
    for images, tests in zip(episodes.support, episodes.queries, strict=True):
        label_of = {int(image): label for label, own in enumerate(images) for image in own}
        labelled, pool = images[:, 0].tolist(), rng.permutation(images[:, 1:].ravel()).tolist()
        for _ in range(5):
            labels = np.array([label_of[image] for image in labelled])
            picked = len(labelled) - len(images) if guided else 0
            classifier = fit(encoder, table, np.array(labelled), labels, picked)
            queries, marks = (
                RefTable().add(list(map(str, pool))),
                Scores(classifier.classes, len(pool)),
            )
            shares, novelty = classifier.assess(table[np.array(pool)].mean)
            marks.fill(queries.rows, shares.numpy(), novelty.numpy())
            said = Ranked(queries, marks, classifier.threshold, {})
            asked = list(map(int, said.label_next(5))) if guided else pool[:5]
            labelled, pool = labelled + asked, [image for image in pool if image not in asked]
        guesses = classifier.score(table[tests.ravel()].mean)[0].argmax(1).numpy()
        scores.append(np.mean(guesses == np.arange(5).repeat(7)))
    return 100 * float(np.mean(scores))


def main(folder: str, half: str = "reporting", episodes: str = "600") -> None:
    encoder, count = load_encoder(), int(episodes)
    tables = {
        name: FeatureTable.of(data, encoder) for name, data in suite(Path(folder), half).items()
    }
    columns = ["Accuracy", "Calibration error", "Known kept", "Unknown refused", "AUROC"]
    scores = {
        case: {n: trust(encoder, t, case, count) for n, t in tables.items()} for case in CASES
    }
    print_table("5 classes of 5", columns, scores["5 classes of 5"])
    means = {case: list(np.mean(list(own.values()), 0)) for case, own in scores.items()}
    print_table("Mean over the suite", columns, means)
    rows = {name: flags(encoder, table, count // 3) for name, table in tables.items()}
    print_table(
        "Percent flagged", ["Good images", "In the wrong class", "In no class"], rows, False
    )
    rows = {}
    for name, guided in (("At random", False), ("Label these next", True)):
        own = [labelling(encoder, table, guided, count // 3) for table in tables.values()]
        rows[name] = [*own, np.mean(own)]
    print_table("After 20 more labels", [*tables, "Mean"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
