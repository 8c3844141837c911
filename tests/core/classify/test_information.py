import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif

from helagui.core import UserError, mutual_information
from helagui.core.classify.masks import Mask, mask_grid


def reference(values, labels):
    """Ross's estimator for one feature, from every pairwise distance."""
    kept = np.bincount(labels)[labels] > 1
    values, labels = values[kept], labels[kept]
    terms = []
    for i, label in enumerate(labels):
        distances, same = np.abs(np.delete(values, i) - values[i]), np.delete(labels, i) == label
        near = distances <= np.sort(distances[same])[min(3, same.sum()) - 1]
        terms.append(digamma((near & same).sum()) - digamma(near.sum()) - digamma(same.sum() + 1))
    return max(0, digamma(len(values)) + np.mean(terms))


def sample(sizes, features=40, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(labels), features)) + labels[:, None] * rng.random(features), labels


@pytest.mark.parametrize("sizes", [[8] * 5, [30, 9, 12], [8, 1, 20]])
def test_it_equals_scikit_learn(sizes):
    features, labels = sample(sizes)
    expected = mutual_info_classif(features, labels, random_state=0)
    assert mutual_information(features, labels) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("sizes", [[5] * 5, [2, 2], [3, 1, 7, 2]])
@pytest.mark.parametrize(
    "ties", [lambda x: x, lambda x: x.clip(0), np.round], ids=["none", "relu", "whole"]
)
def test_it_equals_an_exact_reference(sizes, ties):
    features, labels = sample(sizes)
    expected = [reference(column, labels) for column in ties(features).T]
    assert mutual_information(ties(features), labels) == pytest.approx(expected, abs=1e-12)


def test_constant_features_and_one_image_classes_score_zero():
    features, labels = sample([5] * 5)
    assert not mutual_information(np.ones_like(features), labels).any()
    assert not mutual_information(features, np.arange(25)).any()


def test_batches_and_named_labels():
    features, labels = sample([5] * 5, 6000)
    batch = mutual_information(np.stack([features, features[:, ::-1]]), [f"c{n}" for n in labels])
    assert (batch == [single := mutual_information(features, labels), single[::-1]]).all()


def test_memory_stays_bounded():
    features, labels = sample([50] * 100, 768)
    mutual_information(features[:300, :2], labels[:300])
    tracemalloc.start()
    assert mutual_information(features, labels).shape == (768,)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_bad_input():
    with pytest.raises(UserError, match="one label for each"):
        mutual_information(np.ones((4, 2)), [0, 1])
    with pytest.raises(UserError, match="NaN"):
        mutual_information(np.full((4, 2), np.nan), [0, 0, 1, 1])


@given(
    arrays(float, st.integers(1, 30), elements=st.integers(0, 20).map(lambda n: n / 10)),
    st.sampled_from(mask_grid(Mask())),
)
def test_masks_are_never_empty_and_never_prefer_less_information(information, mask):
    weights = mask.weights(information)
    assert 0 <= weights.min() <= weights.max() == 1
    assert not ((information[:, None] > information) & (weights[:, None] < weights)).any()
    assert Mask.parse(str(mask)) == mask
    if mask.kind == "top":
        assert weights.sum() == max(1, round(mask.value * len(information)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("boolean:0.1", [0, 0, 1, 1]),
        ("boolean:9", [0, 0, 0, 1]),
        ("exponential:0.5", [0, 0.5, 0.5**0.5, 1]),
        (" Top:0.75:base ", [0, 1, 1, 1]),
    ],
)
def test_mask_weights(text, expected):
    assert Mask.parse(text).weights(np.array([0, 0.1, 0.2, 0.4])) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["top", "top:2", "boolean:-1", "boolean:nan", "x:1", "top:0.5:x"])
def test_bad_masks(text):
    with pytest.raises(UserError, match="is not a mask"):
        Mask.parse(text)
