"""The trained baselines on Conv-4 and CIFAR-FS, beside their published figures.

    python benchmarks/baselines.py CIFAR_FOLDER OUT [PRESET...]

Runs resume if interrupted, and finished ones are kept.
"""

import sys
from pathlib import Path

from helagui.cli.terminal import table_text
from helagui.core import Protocol, open_dataset
from helagui.core.evaluation.results import read_results
from helagui.core.export.result_tables import result_table
from helagui.core.runs.planning import plan_run
from helagui.core.runs.sweep import make_runs
from helagui.core.training import loop

USUAL = {"steps": 5000, "epochs": 1, "shift": 0.125}
SETTINGS = {
    "protonet": USUAL,
    "r2d2": USUAL,
    "relation": USUAL | {"steps": 12_000},
    "maml": {"steps": 3000, "epochs": 4, "validation_episodes": 50},
}
EPISODES = {"maml": 600}


def main(cifar: str, out: str, *presets: str) -> None:
    dataset, plans = open_dataset("cifar-fs", cifar), {}
    for name in presets or SETTINGS:
        tests = [Protocol(shots=shots, episodes=EPISODES.get(name, 2000)) for shots in (1, 5)]
        changes = SETTINGS.get(name, USUAL) | {"backbone": "conv4", "threads": 1}
        plans[name] = plan_run(dataset, name, changes).but(evaluations=tests)
    for run in make_runs(plans, Path(out)):
        if run.status().state != "finished":
            loop.train(run, dataset)
    print(table_text(result_table(read_results(Path(out))[0], "paper")))


if __name__ == "__main__":
    main(*sys.argv[1:])
