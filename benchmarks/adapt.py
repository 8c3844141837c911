"""HELA-VFA on frozen DINOv2-S against the same encoder with prototypes, on unseen classes.

python benchmarks/adapt.py OMNIGLOT_FOLDER RUN_FOLDER
"""

import sys
import time

from suite import print_table

from helagui.core import Protocol, evaluate, load_encoder, open_dataset, train
from helagui.core.model.devices import pick_device
from helagui.core.runs.planning import plan_run
from helagui.core.training.preparation import Setup


def main(folder: str, out: str) -> None:
    dataset = open_dataset(folder)
    Setup(plan_run(dataset, "adapt", {}).settings, dataset, pick_device())  # Caches the features.
    start = time.perf_counter()
    run = train(dataset, out, "adapt")
    print(f"Trained in {time.perf_counter() - start:.0f} s on cached features.")
    rows: dict[str, list[float | str]] = {}
    for shots in (1, 5):
        protocol = Protocol(shots=shots, split="test")
        frozen, adapted = (
            evaluate(dataset, load_encoder(name), protocol, head).summary.accuracy
            for name, head in (("dinov2-small", "prototype"), (run, "own"))
        )
        rows[f"5-way {shots}-shot"] = [
            frozen,
            adapted,
            f"{(100 - adapted) / (100 - frozen) - 1:+.0%}",
        ]
    print_table("Test classes", ["Frozen, prototypes", "Adapted", "Errors"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
