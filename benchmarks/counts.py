"""Whether the intervals for counts hold, and how narrow they are, on the field suite.

python benchmarks/counts.py FOLDER [tuning|reporting] [CLASSIFIERS]

Each classifier has five examples a class, and every third lacks one class altogether. Each pile
has shares that fall from 40 parts to 1, in a random order of the classes, and 100 blind answers.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from suite import field_suite, print_table
from trust import fit

from helagui.core import load_encoder
from helagui.core.classify.scores import Ranked, Scores
from helagui.core.evaluation.census import Census
from helagui.core.evaluation.counts import Counts
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.features.encoder import Encoder
from helagui.core.images.refs import RefTable

ANSWERS, PILES, RARE = 100, 10, 0.03
CASES = {  # The pile's size, its folders, and how many hard images are labelled in sight.
    "1,000 images": (1000, 1, 0),
    "250 images": (250, 1, 0),
    "10,000 images": (10_000, 1, 0),
    "1,000, with 100 hard ones labelled": (1000, 1, 100),
    "1,000, in each of 5 unlike folders": (1000, 5, 0),
}
COLUMNS = ["Held", "Held, rare", "Held, answers alone", "Narrower", "Error", "Uncorrected error"]


def alone(hits: np.ndarray, answers: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """From the answers alone: Wilson's interval, narrowed for the finite pile."""
    z2 = 1.96**2 * (size - answers) / max(size - 1, 1)
    centre = (hits + z2 / 2) / (answers + z2)
    reach = np.sqrt(z2 * (hits * (answers - hits) / answers + z2 / 4)) / (answers + z2)
    return np.maximum(np.round(size * (centre - reach)), hits), np.round(size * (centre + reach))


def judged(counts: Counts, truth: np.ndarray, is_sampled: np.ndarray, known: np.ndarray) -> list:
    """A row for each class. Both methods are given the labels that are `known`."""
    assert counts.limits is not None
    classes = len(counts.names)

    def tally(chosen: np.ndarray | slice) -> np.ndarray:
        return np.bincount(truth[chosen], minlength=classes + 1)[:classes]

    real, (low, high) = tally(slice(None)), (ends[:classes] for ends in counts.limits)
    plain = alone(tally(is_sampled), is_sampled.sum(), (~known).sum()) + tally(known)
    return np.c_[
        (low <= real) & (real <= high),
        real / len(truth) < RARE,
        (plain[0] <= real) & (real <= plain[1]),
        high - low,
        plain[1] - plain[0],
        abs(counts.estimates[:classes] - real) / len(truth),
        abs(counts.uncorrected[:classes] - real) / len(truth),
    ].tolist()


def classifiers(encoder: Encoder, table: FeatureTable, count: int) -> Iterator[tuple]:
    """Each with the other images' true classes, probabilities and novelty."""
    members = list(table.dataset.members.values())
    for seed in range(count):
        rng = np.random.default_rng(seed)
        drawn = [rng.permutation(members[number]) for number in rng.permutation(len(members))]
        taught = len(drawn) - 1 if seed % 3 == 2 else len(drawn)
        support = np.concatenate([own[:5] for own in drawn[:taught]])
        classifier = fit(encoder, table, support, np.arange(taught).repeat(5))
        truth = np.arange(len(drawn)).repeat([len(own) - 5 for own in drawn])
        features = table[np.concatenate([own[5:] for own in drawn])].mean
        yield classifier, truth, *(part.numpy() for part in classifier.assess(features))


def trial(fitted: tuple, case: str, rng: np.random.Generator) -> tuple[list, list]:
    """The sets are small, so a pile is drawn from them with replacement."""
    (classifier, labels, shares, novelty), (size, folders, hard) = fitted, CASES[case]
    parts = []
    for _ in range(folders):
        weights = (rng.permutation(np.geomspace(40, 1, labels.max() + 1)) / np.bincount(labels))[
            labels
        ]
        parts.append(rng.choice(len(labels), size // folders, p=weights / weights.sum()))
    pile, folder = np.concatenate(parts), np.arange(folders).repeat(size // folders)
    truth, queries = labels[pile], RefTable().add(list(map(str, range(size))))
    scores = Scores(classifier.classes, size)
    scores.fill(queries.rows, shares[pile], novelty[pile])
    known = np.isin(queries.rows, scores.confidence.argsort()[:hard])
    is_sampled = np.isin(queries.rows, rng.permutation(queries.rows[~known])[:ANSWERS])
    names = np.array([*classifier.classes, ""])[truth]
    given, sample = (dict(zip(queries[c], names[c], strict=True)) for c in (known, is_sampled))
    census = Census.of(Ranked(queries, scores, classifier.threshold, given), sample)
    rows = []
    for name, counts in census.by_group(folder.tolist()).items():
        rows += judged(
            counts, truth[folder == name], is_sampled[folder == name], known[folder == name]
        )
    real, errors = (census.images.labels != truth).sum(), census.errors_left
    return rows, [errors.low <= real <= errors.high, real, errors.estimate, errors.uncorrected]


def summary(rows: list) -> list[float]:
    held, is_rare, held_alone, width, width_alone, error, uncorrected = np.array(rows).T
    shares = held.mean(), held[is_rare == 1].mean(), held_alone.mean()
    narrower = 1 - width.sum() / width_alone.sum()
    return [100 * x for x in (*shares, narrower, error.mean(), uncorrected.mean())]


def main(folder: str, half: str = "reporting", count: str = "30") -> None:
    encoder, rng = load_encoder(), np.random.default_rng(0)
    fitted = {
        name: list(classifiers(encoder, FeatureTable.of(data, encoder), int(count)))
        for name, data in field_suite(Path(folder), half).items()
    }
    for case in CASES:
        trials = {
            name: [trial(one, case, rng) for one in own for _ in range(PILES)]
            for name, own in fitted.items()
        }
        rows = {name: [row for some, _ in own for row in some] for name, own in trials.items()}
        rows["All"] = [row for own in rows.values() for row in own]
        print_table(case, COLUMNS, {name: summary(own) for name, own in rows.items()}, False)
        held, real, estimate, expected = np.mean([e for t in trials.values() for _, e in t], 0)
        print(
            f"Errors left: {real:.0f}, estimated as {estimate:.0f}, or as {expected:.0f} with no "
            f"answers. The interval held {held:.1%} of the time."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
