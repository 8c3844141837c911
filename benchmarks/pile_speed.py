"""How long searching, clustering and counting take on features that are in memory.

python benchmarks/pile_speed.py

The features are made up: noise around 20 centres. The text tower is the real one.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from suite import print_table

from helagui.core import load_encoder
from helagui.core.base.progress import batches
from helagui.core.classify.clusters import find_clusters
from helagui.core.classify.scores import Ranked, Scores
from helagui.core.classify.similarity import find_similar
from helagui.core.classify.words import WordSearch
from helagui.core.data.subfolders import subfolders
from helagui.core.evaluation.census import Census
from helagui.core.features.encoder import Encoder
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.features.network import Features
from helagui.core.images.refs import Refs, RefTable

PICTURE = str(Path(__file__).parents[1] / "resources/screenshot.png")


def made_up(encoder: Encoder) -> Encoder:
    centres = torch.randn(20, encoder.rows([PICTURE]).shape[1])

    def stream(refs: Sequence[str], problems: object) -> Iterator[tuple]:
        for part in batches(refs, 1000):
            rows = centres[torch.randint(len(centres), [len(part)])]
            yield part, Features(rows + torch.randn_like(rows)), ["0" * 32] * len(part)

    encoder.stream_with_digests = stream
    return encoder


def milliseconds(work: Callable[[], object]) -> list[str]:
    """The least of three runs, by the clock and by the processor's time."""
    times = []
    for _ in range(3):
        start = np.array([time.perf_counter(), time.process_time()])
        work()
        times.append([time.perf_counter(), time.process_time()] - start)
    return [f"{1000 * seconds:,.0f}" for seconds in np.min(times, 0)]


def counting(refs: Refs) -> Callable[[], object]:
    rng, scores = np.random.default_rng(0), Scores(list(map(str, range(100))), len(refs))
    scores.fill(refs.rows, rng.dirichlet([0.02] * 100, len(refs)), np.zeros(len(refs)))
    sample = {ref: str(rng.integers(100)) for ref in refs[:100]}

    def count() -> object:
        census = Census.of(Ranked(refs, scores, 1, sample), sample)
        return census.total, census.errors_left, census.by_group(subfolders(census.files))

    return count


def main() -> None:
    torch.manual_seed(0)
    refs = RefTable().add([str(Path(f"{n % 100}", f"{n}.png")) for n in range(200_000)])
    finder = WordSearch(made_up(load_encoder("siglip")), refs.table)
    features = FeatureMatrix(made_up(load_encoder()), refs.table)
    for matrix in (finder.features, features):
        list(matrix.encode(refs))
    tasks = {
        "Search 200,000 by words, for the best 1,000": lambda: finder.search("a cat", refs, 1000),
        "Search 200,000 by words, ranking all": lambda: finder.search("a cat", refs),
        "Find similar in 200,000": lambda: find_similar(features, refs, PICTURE, 1000),
        "Cluster 20,000": lambda: find_clusters(features, refs[:20_000]),
        "Cluster 200,000": lambda: find_clusters(features, refs),
        "Count 200,000, in 100 classes and 100 folders": counting(refs),
    }
    rows = {name: milliseconds(work) for name, work in tasks.items()}
    print_table("Milliseconds", ["Clock", "Processor"], rows)


if __name__ == "__main__":
    main()
