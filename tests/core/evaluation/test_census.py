import numpy as np
import pytest

from helagui.core.classify.scores import Ranked, Scores
from helagui.core.evaluation.census import Census
from helagui.core.evaluation.class_scores import class_scores, overall
from helagui.core.images.refs import RefTable

NAMES = np.array(["a", "b", "c", ""])


def census(guesses, truth, sampled=(), labelled=(), confidence=0.9, confirmed=()):
    """Class 3 is none. A guess of -1 is an image that has no score."""
    guesses, queries = np.array(guesses), RefTable().add([f"{n}" for n in range(len(guesses))])
    scores, rows = Scores(NAMES[:3].tolist(), len(guesses)), np.flatnonzero(guesses >= 0)
    shares = np.where(np.eye(3)[guesses[rows] % 3], confidence, (1 - confidence) / 2)
    scores.fill(rows, shares, (guesses[rows] == 3).astype(float))
    sample, given = ({f"{n}": NAMES[truth[n]] for n in own} for own in (sampled, labelled))
    repeated = {f"{n}": NAMES[guesses[n]] for n in confirmed}
    return Census.of(Ranked(queries, scores, 0.5, repeated | given | sample), sample, repeated)


def biased_pile(rng, size=2000):
    """The model gives a fifth of the common class to the rare one, and misses half of the rest."""
    truth = rng.choice(4, size, p=[0.6, 0.3, 0.01, 0.09])
    guesses = np.where((truth == 0) & (rng.random(size) < 0.2), 2, truth)
    return np.where((truth >= 2) & (rng.random(size) < 0.5), 1, guesses), truth


def test_without_answers_the_counts_are_the_labels_and_say_that_they_are_uncorrected():
    found = census([0, 0, 1, 3, -1, -1], [0, 1, 1, 3, 2, 2], labelled=[1, 4])
    assert found.total.classes == {
        "a": (1, None, None, 1),
        "b": (2, None, None, 2),
        "c": (1, None, None, 1),
    }
    assert (found.total.no_class.estimate, found.total.images) == (1, 5)
    assert not found.total.is_corrected
    assert found.errors_left.low is None


@pytest.mark.parametrize("hard", [0, 200])
def test_intervals_hold_for_a_biased_model_and_a_rare_class(hard):
    rng, held, errors, misses = np.random.default_rng(0), [], [], []
    for _ in range(500):
        guesses, truth = biased_pile(rng)
        labelled = np.flatnonzero(guesses != truth)[:hard]  # They must not pass for a sample.
        sampled = rng.permutation(np.setdiff1d(np.arange(len(truth)), labelled))[:100]
        found, real = census(guesses, truth, sampled, labelled), np.bincount(truth)
        low, high = found.total.limits
        held.append((low <= real) & (real <= high))
        errors.append(found.total.estimates - real)
        left = (found.images.labels != truth).sum()
        misses.append(not found.errors_left.low <= left <= found.errors_left.high)
        assert found.total.estimates.sum() == pytest.approx(len(truth))
    assert np.mean(held, 0).min() >= 0.92
    assert np.abs(np.mean(errors, 0)).max() < 25
    assert np.mean(misses) <= 0.08


def test_confirming_pages_does_not_make_the_models_mistakes_exact():
    guesses, truth = biased_pile(np.random.default_rng(0))
    plain, confirmed = (census(guesses, truth, range(100), confirmed=c) for c in ((), range(2000)))
    assert confirmed.total.classes == plain.total.classes
    assert confirmed.errors_left.low > 100


def test_a_good_model_narrows_the_interval():
    truth = np.arange(3000) % 2
    good, useless = (census(g, truth, range(100)).total for g in (truth, np.zeros(3000, int)))
    widths = [counts.classes["a"].high - counts.classes["a"].low for counts in (good, useless)]
    assert widths[0] < 0.5 * widths[1]
    assert widths[1] == pytest.approx(2 * 1.96 * 0.05 * 3000, rel=0.1)


def test_a_class_that_nobody_saw_may_be_absent_or_rare():
    truth = np.arange(100_000) % 2
    estimate, low, high, _ = census(truth, truth, range(100)).total.classes["c"]
    assert (estimate, low) == (0, 0)
    assert 2000 < high < 3700


def test_the_interval_closes_as_the_sample_becomes_the_pile():
    guesses, truth = biased_pile(np.random.default_rng(0), 200)
    nearly, whole = (census(guesses, truth, range(size)) for size in (199, 200))
    assert (nearly.total.limits[1] - nearly.total.limits[0]).max() == 1
    assert whole.total.limits[0].tolist() == whole.total.limits[1].tolist()
    assert whole.total.estimates.tolist() == np.bincount(truth).tolist()
    assert whole.errors_left[:3] == (0, 0, 0)


def test_a_group_is_corrected_by_its_own_answers():
    truth = np.repeat([0, 1, 0], 300)
    found = census(np.zeros(900, int), truth, [*range(40), *range(300, 340)])
    groups = found.by_group(np.repeat(["right", "wrong", "unchecked"], 300).tolist())
    right, wrong = groups["right"].classes["a"], groups["wrong"].classes["a"]
    assert right.high == 300 > right.estimate > 275
    assert wrong.low == 0 < wrong.estimate < 25
    assert groups["unchecked"].classes["a"] == (300, None, None, 300)


def test_precision_and_recall_come_from_the_sample_alone():
    found = census([0, 0, 0, 1, 3, 2], [0, 0, 1, 1, 0, 0], sampled=range(5), labelled=[5])
    assert overall(found.confusion) == (3, 5)
    assert class_scores(found.confusion)[:2] == [((2, 3), (2, 3)), ((1, 1), (1, 2))]
