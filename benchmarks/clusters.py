"""Naming clusters against labelling random images, from a pile with no labels.

python benchmarks/clusters.py FOLDER [tuning|reporting|whole] [TRIALS]

A simulated user goes through the clusters in order, sees each one's first images, and names
it after the commonest class among them, which makes them examples. That is one action. A careless
user leaves any that are of another class, and a careful one spends an action to take each out.
Once the clusters are used up, or with none, an action labels one random image. Accuracy is that of
the whole pile: a random 80% of the set. `whole` is all 24 classes of plankton.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from suite import field_suite, print_table

from helagui.core import fit_classifier, load_encoder, open_dataset
from helagui.core.classify.clusters import TYPICAL, find_clusters
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.features.network import Features
from helagui.core.images.refs import Refs, RefTable

TARGETS, MOST_ACTIONS = (50, 60, 70, 75, 80, 85), 120
Labels = dict[str, str]


def at_random(pile: Refs, truth: Labels, labels: Labels) -> Iterator[None]:
    """Each of these users changes `labels`, and yields after each action."""
    for ref in pile:
        if ref not in labels:
            labels[ref] = truth[ref]
            yield


def naming(clusters: list[Refs], truth: Labels, labels: Labels, careful: bool) -> Iterator[None]:
    for cluster in clusters:
        shown = cluster[:TYPICAL]
        name = Counter(truth[ref] for ref in shown).most_common(1)[0][0]
        for ref in shown:
            if careful and truth[ref] != name:
                yield
            else:
                labels[ref] = name
        yield


def accuracy(features: FeatureMatrix, pile: Refs, truth: Labels, labels: Labels) -> float:
    names = sorted(set(labels.values()))
    guesses = [0] * len(pile)
    if len(names) > 1:
        examples = Features(features[pile.table.find(labels)])
        numbers = torch.tensor([names.index(name) for name in labels.values()])
        scorer = Method(features.encoder.card.head).fit(examples, numbers)
        guesses = scorer(features[pile]).argmax(1).tolist()
    said = dict(zip(pile, (names[guess] for guess in guesses), strict=True)) | labels
    return 100 * float(np.mean([said[ref] == truth[ref] for ref in pile]))


def left_unknown(features: FeatureMatrix, pile: Refs, truth: Labels, clusters: list[Refs]) -> float:
    """Once every cluster is named: the percentage of the named classes' images that is unknown."""
    labels: Labels = {}
    list(naming(clusters, truth, labels, careful=False))
    support = {name: [ref for ref in labels if labels[ref] == name] for name in labels.values()}
    named = [ref for ref in pile if truth[ref] in support]
    said = fit_classifier(support, features.encoder).predict(named)
    return 100 * float(1 - said.known.mean())


def curves(dataset: Dataset, trials: int) -> dict[str, np.ndarray]:
    """Each user's mean accuracy after each action."""
    truth = {item.ref: item.label for item in dataset.items}
    refs = RefTable().add(list(truth))
    features = FeatureMatrix(load_encoder(), refs.table)
    list(features.encode(refs))
    found: dict[str, list] = {"Random images": [], "Clusters": [], "Clusters, with care": []}
    counts, unknown = [], []
    for seed in range(trials):
        pile = refs[np.random.default_rng(seed).permutation(len(refs))[: len(refs) * 4 // 5]]
        clusters = find_clusters(features, pile)
        counts.append(len(clusters))
        unknown.append(left_unknown(features, pile, truth, clusters))
        for user, own in found.items():
            labels: Labels = {}
            cards = [] if user == "Random images" else clusters
            careful = user == "Clusters, with care"
            actions = chain(naming(cards, truth, labels, careful), at_random(pile, truth, labels))
            steps = zip(range(MOST_ACTIONS), actions, strict=False)
            own.append([accuracy(features, pile, truth, labels) if labels else 0 for _ in steps])
    print(f"\n{len(dataset.members)} classes, in {np.mean(counts):.1f} clusters")
    print(f"Naming them all leaves {np.mean(unknown):.1f}% of their classes unknown")
    return {user: np.mean(list(zip(*own, strict=False)), 1) for user, own in found.items()}


def actions_to(target: float, curve: np.ndarray) -> str:
    return str(np.argmax(curve >= target) + 1) if curve.max() >= target else f">{len(curve)}"


def main(folder: str, half: str = "reporting", trials: str = "10") -> None:
    if half == "whole":
        sets = {"plankton": open_dataset(Path(folder) / "plankton")}
    else:
        sets = field_suite(Path(folder), half)
    for name, dataset in reversed(sets.items()):
        rows = {
            user: [actions_to(target, curve) for target in TARGETS]
            for user, curve in curves(dataset, int(trials)).items()
        }
        print_table(f"Actions on {name}", [f"{target}%" for target in TARGETS], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
