"""CIFAR-FS on a CPU: the recipes at equal time, and the paper's six ablations.

    python benchmarks/recipes.py CIFAR_FOLDER OUT equal-time
    python benchmarks/recipes.py CIFAR_FOLDER OUT ablation

Each recipe's time budget becomes a step count once, using every core: keep the machine quiet for
that first minute. The runs then take those steps, one to a core, and resume if interrupted.
"""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from helagui.cli.terminal import table_text
from helagui.core import open_dataset
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import usual_tests
from helagui.core.evaluation.comparison import describe_comparison
from helagui.core.evaluation.results import read_results
from helagui.core.export.result_tables import result_table
from helagui.core.runs.planning import plan_run
from helagui.core.runs.queue import train_command
from helagui.core.runs.records import Plan
from helagui.core.runs.sweep import ablation, make_runs
from helagui.core.training.preparation import Setup

RECIPES, SEEDS, MINUTES, ABLATION_STEPS = ("quick", "pretrain", "protonet"), range(3), 5, 800


def equal_time(dataset: Dataset, out: Path) -> dict[str, Plan]:
    stored = out / "steps.json"
    steps = json.loads(stored.read_text()) if stored.exists() else {}
    for name in RECIPES:
        if name not in steps:
            setup = Setup(plan_run(dataset, name, {}).settings, dataset, torch.device("cpu"))
            steps[name] = setup.steps_in(MINUTES)
    stored.write_text(json.dumps(steps))
    print(f"Steps in {MINUTES} minutes on {torch.get_num_threads()} cores: {steps}", flush=True)
    return {
        f"{name}-{seed}": plan_run(
            dataset, name, {"steps": steps[name], "seed": seed, "threads": 1}
        ).but(evaluations=usual_tests(dataset))
        for seed in SEEDS
        for name in RECIPES
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("table", choices=["equal-time", "ablation"])
    arguments = parser.parse_args()
    dataset, out = open_dataset("cifar-fs", arguments.cifar), arguments.out
    out.mkdir(parents=True, exist_ok=True)
    if arguments.table == "ablation":
        changes = {"steps": ABLATION_STEPS, "epochs": 5, "pretraining": 0, "threads": 1}
        plans = ablation(dataset.source, "quick", changes, [0]).plans(out)
    else:
        plans = equal_time(dataset, out)
    left = [run for run in make_runs(plans, out) if run.status().state != "finished"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(
            pool.map(subprocess.check_call, [train_command(run, "--device", "cpu") for run in left])
        )

    results = read_results(out)[0]
    print(
        table_text(result_table(results, "ablation" if arguments.table == "ablation" else "paper"))
    )
    first = {(r.summary.protocol.shots, r.summary.recipe.preset): r for r in results}
    for shots in (1, 5) if arguments.table == "equal-time" else ():
        for name in RECIPES[1:]:
            print(
                f"{shots}-shot:",
                describe_comparison(first[shots, "quick"], first[shots, name], results),
            )


if __name__ == "__main__":
    main()
