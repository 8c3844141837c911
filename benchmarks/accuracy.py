"""Encoders and heads on the accuracy suite, against DINOv2-S class tokens with prototypes.

python benchmarks/accuracy.py FOLDER [tuning|reporting]
"""

import sys
from pathlib import Path

from suite import print_table, suite

from helagui.core import Protocol, load_encoder
from helagui.core.classify.method import Method
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import accuracy
from helagui.core.features.names import DEFAULT_ENCODER

HEADS = ("hellinger", "prototype", "cosine", "logistic", "transductive")
METHODS = [
    ("dinov2-small", "prototype"),
    ("dinov2-small", "hellinger"),
    *((DEFAULT_ENCODER, head) for head in HEADS),
    ("dinov2-small-fast", "hellinger"),
]


def main(folder: str, half: str = "reporting") -> None:
    sets = suite(Path(folder), half)
    encoders = {name: load_encoder(name) for name, _ in METHODS}
    tables = {
        n: [FeatureTable.of(d, encoder) for d in sets.values()] for n, encoder in encoders.items()
    }
    for shots, queries in ((5, 15), (1, 15), (15, 5)):
        protocol, rows, baseline = Protocol(shots=shots, queries=queries, split="all"), {}, 0.0
        for encoder, head in METHODS:
            scores = [
                accuracy(Bench(t, protocol).predict(Method(head))).mean for t in tables[encoder]
            ]
            errors = sum(100 - score for score in scores)
            baseline = baseline or errors
            rows[f"`{encoder}`, `{head}`"] = [*scores, f"{errors / baseline - 1:+.1%}"]
        print_table(f"5-way {shots}-shot", [*sets, "Errors"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
