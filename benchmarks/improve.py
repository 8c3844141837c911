"""Improve against the instant classifier: python benchmarks/improve.py DATA RUNS [TRIAL...]

Each run is kept in the folder RUNS and never made twice, so several of these can share the work.
A set gives its first 8 classes, and of each its first 40 images (25 in the accuracy suite).
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import typer
from suite import field_suite, print_table, suite

from helagui.core import Classifier, fit_classifier, improve, load_encoder
from helagui.core.runs.folder import Run

Classes = dict[str, list[str]]


class Trial(NamedTuple):
    shots: int = 5
    pile: str = "even"
    """even; none, where the run never sees it; skewed; or foreign, with one class left unnamed."""
    both_suites: bool = True


TRIALS = {
    "field": Trial(both_suites=False),
    "unseen": Trial(pile="none", both_suites=False),
    "1-shot": Trial(1),
    "5-shot": Trial(),
    "20-shot": Trial(20),
    "skewed": Trial(pile="skewed"),
    "foreign": Trial(pile="foreign"),
}
FIGURES = ["Accuracy", "Calibration error", "Known kept", "Unknown refused"]
COLUMNS = [title for figure in FIGURES for title in (f"{figure} before", "After")]


def sets(data: Path, half: str, both_suites: bool) -> Iterator[tuple[str, Classes]]:
    suites = [(field_suite, 40), (suite, 25)] if both_suites else [(field_suite, 40)]
    for open_suite, each in suites:
        for name, dataset in open_suite(data, half).items():
            yield name, {label: own[:each] for label, own in list(dataset.refs.items())[:8]}


def draw(classes: Classes, trial: Trial, seed: int) -> tuple[Classes, dict[str, str]]:
    """The examples, and each query's class. A skewed pile is 70% one class and 20% none."""
    random, examples, rest = np.random.default_rng(seed), {}, {}
    for label, refs in classes.items():
        order, shots = random.permutation(refs).tolist(), min(trial.shots, len(refs) - 5)
        examples[label], rest[label] = order[:shots], order[shots:]
    truth = {ref: label for label, refs in rest.items() for ref in refs}
    if trial.pile in ("skewed", "foreign"):
        unnamed, common = random.permutation(list(classes))[:2]
        del examples[unnamed]
    if trial.pile == "skewed":
        others = [ref for ref, label in truth.items() if label not in (unnamed, common)]
        tenth = round(len(rest[common]) / 7)
        pile = [*rest[common], *rest[unnamed][: 2 * tenth], *random.permutation(others)[:tenth]]
        truth = {str(ref): truth[ref] for ref in pile}
    return examples, truth


class Figures(NamedTuple):
    accuracy: float
    calibration_error: float
    kept: float
    refused: float

    @classmethod
    def of(cls, classifier: Classifier, truth: dict[str, str]) -> "Figures":
        said = classifier.predict_refs(list(truth))
        true = np.array([truth[file] for file in said.files])
        named = np.isin(true, classifier.classes)
        right, sure = (np.array(said.labels) == true)[named], said.probabilities.max(1)[named]
        bins = np.minimum(10 * sure, 9).astype(int)
        error = np.abs(np.bincount(bins, right - sure)).sum() / len(right)
        refused = 100 * (~said.known[~named]).mean() if not named.all() else np.nan
        return cls(100 * right.mean(), error, 100 * said.known[named].mean(), refused)


def main(
    data: Path,
    runs: Path,
    trials: list[str],
    half: str = "reporting",
    seeds: int = 3,
    minutes: float = 3,
    steps: int | None = None,
    objective: str = "hela",
    second: str = "siglip",
    only: str = "",
) -> None:
    """`steps` takes the place of `minutes` on a busy machine, and gives the same weights."""
    default = load_encoder()
    recipe = {"minutes": minutes, "steps": steps, "objective": objective, "second": second}
    for title in trials:
        trial, rows = TRIALS[title], {}
        for name, classes in sets(data, half, trial.both_suites):
            if only and name not in only.split(","):
                continue
            cells = []
            for seed in range(seeds):
                examples, truth = draw(classes, trial, seed)
                parts = (half, name, trial.shots, trial.pile, *recipe.values(), seed)
                out = runs / "-".join(map(str, parts))
                if not (out.exists() and Run(out).status().state == "finished"):
                    pile = [] if trial.pile == "none" else sorted(truth)
                    improve(examples, pile, out, resume=True, **recipe)
                before, after = (
                    Figures.of(fit_classifier(examples, encoder), truth)
                    for encoder in (default, out)
                )
                cells.append(
                    [figure for pair in zip(before, after, strict=True) for figure in pair]
                )
            rows[name] = [fmean(column) for column in zip(*cells, strict=True)]
        mean = [fmean(column) for column in zip(*rows.values(), strict=True)]
        print_table(title, COLUMNS, {**rows, "Mean": [*mean]})
        print(f"\n{1 - (100 - mean[1]) / (100 - mean[0]):.0%} fewer errors.", flush=True)


if __name__ == "__main__":
    typer.run(main)
