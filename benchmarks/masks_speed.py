"""Mutual information and evaluation against scikit-learn and easyfsl, and the slider's delay.

python benchmarks/masks_speed.py     (needs the `benchmarks` extra)
"""

import random
import timeit
from collections.abc import Callable

import numpy as np
import torch
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif
from suite import print_table

from helagui.core import Protocol, mutual_information
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset, Item
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.mask_sweep import finish, try_masks

CLASSES, EACH, EPISODES = 20, 600, 600
LABELS = np.arange(CLASSES).repeat(EACH)


def seconds(work: Callable[[], object], repeat: int = 7) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=repeat)))


def pool(size: int) -> FeatureTable:
    """Random features, as many as CIFAR-FS has test images."""
    torch.manual_seed(0)
    rows = 0.25 * torch.randn(CLASSES, size)[LABELS] + torch.randn(len(LABELS), size)
    items = [Item(str(number), f"{label:02}") for number, label in enumerate(LABELS)]
    dataset = Dataset("random", items, {item.label: "test" for item in items}).indexed()
    table = FeatureTable(dataset, rows.__getitem__, gaussian=False)
    table.load(np.arange(len(items)))
    return table


def exact(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ross's estimator from every pairwise distance, for classes of one size and no ties."""
    distances, shots = np.abs(features[:, None] - features), np.bincount(labels)[0]
    k = min(3, shots - 1)
    radius = np.sort(np.where((labels[:, None] == labels)[..., None], distances, np.inf), 1)[:, k]
    within = (distances <= radius[:, None]).sum(1) - 1
    return (digamma(len(labels)) + digamma(k) - digamma(shots) - digamma(within).mean(0)).clip(0)


def information_rows(bench: Bench) -> dict[str, list[float | str]]:
    rows: dict[str, list[float | str]] = {}
    for shots in (2, 5, 8, 20):
        labels = np.arange(5).repeat(shots)
        features = np.random.default_rng(shots).normal(labels[:, None] / 4, size=(len(labels), 384))
        peer = (
            mutual_info_classif(features, labels, random_state=0)
            if shots >= 8
            else exact(features, labels)
        )
        gap = np.abs(mutual_information(features, labels) - peer).max()
        rows[f"MI at {shots} shots, largest difference"] = [
            f"{gap:.0e}",
            "scikit-learn" if shots >= 8 else "exact",
            "",
        ]
    support, labels = bench.support(slice(None)).mean.numpy(), bench.labels.numpy()
    ours = seconds(lambda: mutual_information(support, labels)) / EPISODES
    theirs = seconds(lambda: mutual_info_classif(support[0], labels))
    return rows | {
        "MI, an episode": [
            f"{1e3 * ours:.3f} ms",
            f"{1e3 * theirs:.0f} ms",
            f"{theirs / ours:,.0f}×",
        ]
    }


def evaluation_rows(bench: Bench) -> dict[str, list[float | str]]:
    from easyfsl.datasets import FeaturesDataset
    from easyfsl.methods import PrototypicalNetworks
    from easyfsl.samplers import TaskSampler
    from easyfsl.utils import evaluate

    torch.utils.data.Sampler.__init__ = lambda *_, **__: None  # easyfsl passes a removed argument.
    random.seed(0)
    table, method, model = bench.table, Method("prototype"), PrototypicalNetworks()
    features = FeaturesDataset(
        LABELS.tolist(), table[np.arange(len(LABELS))].mean, list(map(str, range(CLASSES)))
    )
    sampler = TaskSampler(features, 5, 5, 15, EPISODES)
    loader = torch.utils.data.DataLoader(
        features, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn
    )
    theirs = seconds(lambda: evaluate(model, loader, "cpu", use_tqdm=False), 5) / EPISODES
    ours = seconds(lambda: Bench(table, Protocol()).predict(method), 21) / EPISODES
    same = []
    for number, predicted in enumerate(bench.predict(method)):
        part = slice(number, number + 1)
        model.process_support_set(bench.support(part).mean[0], bench.labels)
        same.append(model(bench.queries(part)[0]).argmax(1).numpy() == predicted.ravel())
    return {
        "Evaluation, an episode": [
            f"{1e3 * ours:.3f} ms",
            f"{1e3 * theirs:.2f} ms",
            f"{theirs / ours:.0f}×",
        ],
        "Predictions equal to easyfsl's": [f"{np.sum(same):,} of {np.size(same):,}", "", ""],
    }


def slider_rows(bench: Bench) -> dict[str, list[float | str]]:
    rows: dict[str, list[float | str]] = {}
    for text in ("boolean:0.1", "exponential:0.37", "top:0.5"):
        mask = Mask.parse(text)
        delay = seconds(lambda m=mask: finish(try_masks(bench, Method("prototype"), [m])).gain(m))
        rows[f"Slider to verdict, {mask.kind}"] = [f"{1e3 * delay:.0f} ms", "", ""]
    heavy = Bench(pool(2688), Protocol())
    delay = seconds(lambda: next(try_masks(heavy, Method("hellinger"), [mask])).gain(mask))
    return rows | {
        "First estimate, `hellinger` on 2,688 features": [f"{1e3 * delay:.0f} ms", "", ""]
    }


def main() -> None:
    bench = Bench(pool(384), Protocol())
    rows = information_rows(bench) | evaluation_rows(bench) | slider_rows(bench)
    print_table("600 episodes, 5-way 5-shot, 384 features", ["helagui", "Peer", "Ratio"], rows)


if __name__ == "__main__":
    main()
