"""Every head on balanced and unbalanced queries, and those that easyfsl 1.5.0 has beside its own.

python benchmarks/heads.py FOLDER [accuracy|peer] [tuning|reporting]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from suite import field_suite, print_table, suite
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core import HEADS, Protocol, load_encoder
from helagui.core.classify.method import Method
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import accuracy
from helagui.core.features.names import DEFAULT_ENCODER

SETS = ("CIFAR-FS", "eurosat", "blood", "leaves")
"""The others' classes are too small for unbalanced queries."""
QUERIES = 10
COMPARED, TIMED, REPEATS = 15, 55, 3
"""Episodes compared for each set and number of shots; episodes timed, and how often."""
Change = Callable[[Tensor], Tensor]


def accuracy_table(tables: list[FeatureTable]) -> None:
    benches = {
        f"{shots}-shot{', unbalanced' if dirichlet else ''}": [
            Bench(table, Protocol(shots=shots, queries=QUERIES, dirichlet=dirichlet, split="all"))
            for table in tables
        ]
        for shots in (1, 5)
        for dirichlet in (None, 2.0)
    }
    rows: dict[str, list[float | str]] = {
        f"`{head}`": [
            fmean(accuracy(b.predict(Method(head)), b.episodes.truth).mean for b in each)
            for each in benches.values()
        ]
        for head in HEADS.names()
        if not HEADS[head].needs_run
    }
    print_table("5 ways", list(benches), rows)


def peers(width: int) -> dict[str, tuple[Any, Change]]:
    """Our head with easyfsl's default settings, its method, and the features that both are given.

    Ours scale features to length 1, and easyfsl's leave that to the caller. Its PT-MAP takes
    square roots of the positive features, which then have length 1 if they summed to 1.
    """
    from easyfsl import methods

    matching = methods.MatchingNetworks(feature_dimension=1)
    matching.encode_support_features = matching.encode_query_features = lambda rows: rows
    matching.feature_dimension = width  # Its untrained LSTMs are left out.
    rectifying = "sharpness=1,shift=1,final_shift=0"
    return {
        "prototype": (methods.PrototypicalNetworks(), torch.clone),
        "cosine": (methods.SimpleShot(), normalize),
        "matching:sharpness=10": (matching, lambda rows: 10 * normalize(rows)),
        f"bd-cspn:{rectifying}": (methods.BDCSPN(), normalize),
        f"laplacianshot:neighbours=2,smoothing=0.7,steps=20,{rectifying}": (
            methods.LaplacianShot(),
            normalize,
        ),
        "tim:steps=50,rate=0.0001,sharpness=10,fit=1,certainty=0.1,balance=1,cosine=1": (
            methods.TIM(),
            normalize,
        ),
        "pt-map:power=0.5,sharpness=10,steps=10,rate=0.2": (
            methods.PTMAP(),
            lambda rows: normalize(rows.relu(), p=1),
        ),
    }


def changed(table: FeatureTable, width: int, change: Change) -> FeatureTable:
    everything = np.arange(len(table.dataset.items))
    rows = change(table[everything].mean[:, :width])
    new = FeatureTable(table.dataset, lambda positions: rows[positions], gaussian=False)
    new.load(everything)
    return new


@torch.no_grad()
def their_predictions(model: Any, bench: Bench) -> np.ndarray:
    """In a bare loop, over our episodes."""
    said = []
    for part in (slice(number, number + 1) for number in range(len(bench.episodes))):
        model.process_support_set(bench.support(part).mean[0], bench.labels)
        said.append(model(bench.queries(part)[0]).argmax(1).numpy())
    return np.reshape(said, bench.episodes.queries.shape)


def their_evaluation(model: Any, table: FeatureTable, episodes: int) -> Callable[[], object]:
    """With easyfsl's own sampler and loop, on features that it has in memory."""
    from easyfsl.datasets import FeaturesDataset
    from easyfsl.samplers import TaskSampler
    from easyfsl.utils import evaluate

    torch.utils.data.Sampler.__init__ = lambda *_, **__: None  # easyfsl passes a removed argument.
    names, items = list(table.dataset.members), table.dataset.items
    labels = [names.index(item.label) for item in items]
    features = FeaturesDataset(labels, table[np.arange(len(items))].mean, names)
    sampler = TaskSampler(features, 5, 5, 15, episodes)
    loader = torch.utils.data.DataLoader(
        features, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn
    )
    return lambda: evaluate(model, loader, "cpu", use_tqdm=False)


def our_evaluation(head: str, table: FeatureTable, episodes: int) -> Callable[[], object]:
    protocol = Protocol(episodes=episodes, split="all")
    return lambda: Bench(table, protocol).predict(Method(head))


def milliseconds(work: Callable[[], object], episodes: int) -> float:
    """Of processor time, for an episode: the least of a few."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times) / episodes


def peer_table(tables: list[FeatureTable], width: int) -> None:
    rows: dict[str, list[float | str]] = {}
    for head, (model, change) in peers(width).items():
        same, given = [], [changed(table, width, change) for table in tables]
        for table in given:
            for shots in (1, 5):
                bench = Bench(table, Protocol(shots=shots, episodes=COMPARED, split="all"))
                same.append(bench.predict(Method(head)) == their_predictions(model, bench))
        table, few = given[0], 10
        ours = milliseconds(our_evaluation(head, table, TIMED), TIMED)
        theirs = milliseconds(their_evaluation(model, table, few), few)
        bench = Bench(table, Protocol(episodes=few, split="all"))
        bare = milliseconds(partial(their_predictions, model, bench), few)
        rows[f"`{head.partition(':')[0]}`"] = [
            f"{np.mean(same):.2%}",
            f"{ours:.3g} ms",
            *(f"{peer:.3g} ms ({peer / ours:.1f}×)" for peer in (theirs, bare)),
        ]
    columns = ["Same predictions", "helagui", "easyfsl's `evaluate`", "easyfsl in a bare loop"]
    print_table(f"{width:,} features", columns, rows)


def main(folder: str, part: str = "accuracy", half: str = "reporting") -> None:
    torch.set_num_threads(1)
    sets = suite(Path(folder), half) | field_suite(Path(folder), half)
    encoder = load_encoder(DEFAULT_ENCODER)
    tables = [FeatureTable.of(sets[name], encoder) for name in SETS]
    if part == "accuracy":
        accuracy_table(tables)
    else:
        for width in (384, tables[0][np.arange(1)].mean.shape[-1]):
            peer_table(tables, width)


if __name__ == "__main__":
    main(*sys.argv[1:])
