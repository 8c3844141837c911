import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import normalize, one_hot

from helagui.core import HEADS, UserError
from helagui.core.classify.covariance import Precision, strongest
from helagui.core.classify.heads.base import Support
from helagui.core.classify.heads.declaration import Head, Parameter
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.features.network import Features
from helagui.core.model.aggregation import Aggregation

LABELS = torch.tensor([0, 0, 0, 1, 1, 1, 1, 2])
TRUTH = torch.arange(3).repeat(10)
INDUCTIVE = [head for head in HEADS.names() if not HEADS[head].sees_queries]


def episode(seed, noise=0.5, size=24):
    torch.manual_seed(seed)
    centres = torch.randn(3, size) + 1
    support = Features(centres[LABELS] + noise * torch.randn(8, size), torch.rand(8, size) + 0.1)
    return support, centres[TRUTH] + noise * torch.randn(30, size)


def logits(head, support, queries, mask="none", information=None):
    method = Method(head, Mask.parse(mask), Aggregation(24, 0.9, gate=False).for_scoring())
    return method.fit(support, LABELS, queries, information)(queries)


@pytest.mark.parametrize("mask", ["none", "exponential:0.3"])
@pytest.mark.parametrize("head", HEADS.names())
def test_a_batch_of_episodes_scores_as_each_alone(head, mask):
    episodes = [episode(seed) for seed in range(3)]
    support = Features(
        *(torch.stack([getattr(s, part) for s, _ in episodes]) for part in ("mean", "variance"))
    )
    together = logits(head, support, torch.stack([queries for _, queries in episodes]), mask)
    alone = torch.stack([logits(head, *pair, mask) for pair in episodes])
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=1e-3)
    assert (together.argmax(-1) == TRUTH).float().mean() > 0.9


@pytest.mark.parametrize("head", INDUCTIVE)
def test_a_query_does_not_depend_on_the_others(head):
    support, queries = episode(0)
    others = torch.cat([torch.randn(5, 24), queries[:1]])
    torch.testing.assert_close(logits(head, support, queries)[0], logits(head, support, others)[-1])


def test_the_transductive_head_does():
    support, queries = episode(0)
    together, alone = (logits("transductive", support, part)[0] for part in (queries, queries[:1]))
    assert not together.allclose(alone, atol=1e-3)


@pytest.mark.parametrize("head", HEADS.names())
def test_weights_change_the_scores_and_a_masked_feature_has_no_say(head):
    support, queries = episode(0)
    information = np.linspace(0, 1, 24)
    plain, weighted = (
        logits(head, support, queries, m, information) for m in ("none", "exponential:1")
    )
    assert (plain.log_softmax(1) - weighted.log_softmax(1)).abs().max() > 0.01
    spoilt = queries + 9 * torch.randn(30, 24) * (torch.arange(24) < 12)
    torch.testing.assert_close(
        *(logits(head, support, q, "top:0.5", information) for q in (queries, spoilt))
    )


@pytest.mark.parametrize("head", HEADS.names())
def test_identical_images_give_finite_scores(head):
    support = Features(torch.ones(8, 24), torch.ones(8, 24))
    assert logits(head, support, torch.zeros(2, 24), "boolean:0.1").isfinite().all()


@pytest.mark.parametrize("option", ["", ":prototypes"])
def test_prototypes_are_nearest_weighted_means(option):
    support, queries = episode(0, noise=2)
    weights = torch.linspace(0, 1, 24)
    means = torch.stack([support.mean[label == LABELS].mean(0) for label in range(3)]) * weights
    expected = -0.5 * torch.cdist(queries * (1 if option else weights), means).square()
    actual = logits("prototype", support, queries, f"exponential:1{option}", weights.numpy())
    torch.testing.assert_close(actual.softmax(1), expected.softmax(1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("size", [24, 5])
def test_the_precision_inverts_the_shrunk_scatter(size):
    features = episode(0, size=size)[0].mean
    residuals = features - torch.stack([features[label == LABELS].mean(0) for label in LABELS])
    expected = torch.linalg.inv(residuals.T @ residuals / 0.7 + torch.eye(size))
    actual = Precision.fit(residuals, torch.tensor([0.7])).times(torch.eye(size))
    torch.testing.assert_close(actual, expected, atol=0.01 if size == 5 else 1e-4, rtol=0)


def test_a_few_rows_keep_the_strongest_directions():
    torch.manual_seed(0)
    residuals = torch.randn(300, 40) * torch.tensor([9.0] * 3 + [1.0] * 37)
    rows = strongest(residuals, 8)
    assert rows.shape == (8, 40)
    torch.testing.assert_close(
        *(r.square().sum(0)[:3] for r in (rows, residuals)), rtol=0.01, atol=0
    )


@pytest.mark.parametrize("head", ["hellinger", "own"])
def test_a_large_class_does_not_swallow_classes_of_one_image(head):
    torch.manual_seed(0)
    centres, truth = 0.45 * torch.randn(200, 5, 300) + 1, torch.arange(5).repeat(10)
    queries = centres[:, truth] + torch.randn(200, 50, 300)
    method = Method(head, aggregation=Aggregation(300, 1.0, gate=False).for_scoring())
    right = []
    for many in (5, 35):
        labels = torch.tensor([0] * many + [1, 2, 3, 4])
        images = centres[:, labels] + torch.randn(200, len(labels), 300)
        guesses = method.fit(Features(images, torch.ones_like(images)), labels)(queries).argmax(-1)
        assert (guesses == 0).float().mean() == pytest.approx(0.2, abs=0.03)
        right.append((guesses == truth).float().mean())
    assert 0.6 < right[0] - 0.01 < right[1]


@pytest.mark.parametrize(("head", "penalty"), [("logistic", 0.005), ("logistic:penalty=0.1", 0.1)])
@pytest.mark.parametrize("size", [24, 5])
def test_logistic_regression_matches_scikit_learn(head, penalty, size):
    support, queries = episode(0, noise=1, size=size)
    units = normalize(support.mean)
    centre = torch.stack([units[label == LABELS].mean(0) for label in range(3)]).mean(0)
    scale = (units - centre).square().sum(1).mean().sqrt()
    model = LogisticRegression(C=1 / (8 * penalty), class_weight="balanced", fit_intercept=False)
    model.fit((units - centre) / scale, LABELS)
    expected = model.predict_proba((normalize(queries) - centre) / scale)
    assert logits(head, support, queries).softmax(1).numpy() == pytest.approx(expected, abs=0.01)


def test_one_image_a_class_allows_no_mask():
    with pytest.raises(UserError, match="base classes"):
        Method("prototype", Mask.parse("top:0.5")).fit(Features(torch.rand(3, 4)), torch.arange(3))


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ("cosine:ridge=1", "It has none"),
        ("hellinger:rigde=1", "It has ridge"),
        ("hellinger:ridge=nan", "a number from"),
        ("transductive:rounds=1.5", "a whole number from 0 to 100"),
    ],
)
def test_a_wrong_parameter_is_named(head, words):
    with pytest.raises(UserError, match=words):
        logits(head, *episode(0))


def test_a_plug_in_s_parameter_is_named_in_any_case():
    head = Head("Mine", lambda support, C: C, {"C": Parameter(1.0)})
    assert [head.with_settings(text).fit(None) for text in ("C=2", "c=3")] == [2, 3]


def test_a_class_is_not_charged_for_the_hard_images_that_were_picked_for_it():
    labels = torch.tensor([0, 1, 2] + [0] * 6 + [1] * 2)
    given = [
        Support(torch.zeros(11, 4), one_hot(labels).float(), torch.ones(1, 4), picked=picked)
        for picked in (None, torch.arange(11) >= 3, torch.arange(11) >= 9)
    ]
    assert [support.given_sizes.tolist() for support in given] == [[7, 3, 1], [1, 1, 1], [7, 1, 1]]
    features = Features(torch.randn(11, 24, generator=torch.manual_seed(0)))
    charged, spared = (
        Method("hellinger").fit(features, labels, picked=s.picked) for s in given[:2]
    )
    assert spared.offsets[0, 0] > charged.offsets[0, 0]
