"""Learning from good images alone: each class in turn is the one class, and the rest are unlike.

python benchmarks/one_class.py FOLDER [--half tuning] [--examples 10] [--encoder NAME]

FOLDER holds blood, leaves, signs and plankton as class folders.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu
from suite import field_suite, print_table

from helagui.core import fit_classifier, load_encoder
from helagui.core.features.encoder import Encoder
from helagui.core.features.names import DEFAULT_ENCODER

HEALTHY = "healthy"
IMAGES = {"tuning": 13, "reporting": 18}
"""The first so many of each class of blood and plankton."""
DISEASED = {"tuning": 10, "reporting": 20}


def measure(
    encoder: Encoder, classes: dict[str, list[str]], name: str, examples: int, draws: int
) -> list[float]:
    """The AUROC, the share of the class that is kept, and the share of the rest that is caught."""
    others = [ref for other, refs in classes.items() if other != name for ref in refs]
    figures = []
    for seed in range(draws):
        own = np.random.default_rng(seed).permutation(classes[name]).tolist()
        classifier = fit_classifier({name: own[:examples]}, encoder)
        good, bad = classifier.predict(own[examples:]), classifier.predict(others)
        pairs = len(good.files) * len(bad.files)
        auroc = mannwhitneyu(bad.novelty, good.novelty).statistic / pairs
        figures.append([auroc, good.known.mean(), 1 - bad.known.mean()])
    return np.mean(figures, 0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=list(IMAGES), default="reporting")
    parser.add_argument("--examples", type=int, default=10)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--sets", nargs="+", default=["leaves", "blood", "plankton"])
    given = parser.parse_args()
    encoder, sets = load_encoder(given.encoder), field_suite(given.folder, given.half)
    for title in given.sets:
        refs = sets[title].refs
        if title == "leaves":
            classes = {name: own[: DISEASED[given.half]] for name, own in refs.items()}
            classes[HEALTHY] = refs[HEALTHY]
            rows = {HEALTHY: measure(encoder, classes, HEALTHY, given.examples, draws=10)}
        else:
            classes = {name: own[: IMAGES[given.half]] for name, own in refs.items()}
            rows = {name: measure(encoder, classes, name, given.examples, 3) for name in classes}
            rows["mean"] = np.mean(list(rows.values()), 0).tolist()
        print_table(title, ["AUROC", "Kept", "Caught"], rows)


if __name__ == "__main__":
    main()
