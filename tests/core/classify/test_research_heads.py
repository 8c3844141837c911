"""Each head against its paper's equations, written plainly."""

import pytest
import torch
from sklearn.linear_model import Ridge
from torch.nn.functional import cross_entropy, normalize, one_hot

from helagui.core import HEADS
from helagui.core.base.progress import Cancelled, listening
from helagui.core.classify.heads import laplacian_shot
from helagui.core.classify.method import Method
from helagui.core.features.network import Features

LABELS = torch.arange(3).repeat_interleave(4)
TRANSDUCTIVE = [name for name in HEADS.names() if HEADS[name].sees_queries]


def episode(size=20, queries=30):
    torch.manual_seed(0)
    centres = torch.randn(3, size) + 1
    truth = torch.arange(queries) % 3
    return (centres[labels] + 1.5 * torch.randn(len(labels), size) for labels in (LABELS, truth))


def fit(head, support, queries=None, labels=LABELS):
    return Method(head).fit(Features(support), labels, queries)


def class_means(rows):
    return rows.view(3, 4, -1).mean(1)


def rectified(support, queries):
    first = normalize(class_means(support))
    shifted = queries + support.mean(0) - queries.mean(0)
    guesses = (shifted @ first.T).argmax(1)
    groups = [torch.cat([support[c == LABELS], shifted[guesses == c]]) for c in range(3)]
    weighted = [
        (10 * normalize(own) @ p).softmax(0) @ own for own, p in zip(groups, first, strict=True)
    ]
    return torch.stack(weighted), shifted


def assert_same_beliefs(actual, expected, atol=1e-4):
    torch.testing.assert_close(actual.softmax(1), expected.softmax(1), atol=atol, rtol=0)


def test_matching_sums_the_attention_to_each_class():
    support, queries = episode()
    attention = (5 * normalize(queries) @ normalize(support).T).softmax(1)
    expected = (attention @ one_hot(LABELS).float()).log()
    assert_same_beliefs(fit("matching:sharpness=5", support)(queries), expected)


@pytest.mark.parametrize("size", [20, 5])
def test_ridge_matches_scikit_learn_with_classes_weighted_equally(size):
    support, queries = episode(size)
    support, labels = support[3:], LABELS[3:]
    worth = 3 / labels.bincount()[labels]
    model = Ridge(0.2).fit(normalize(support).numpy(), one_hot(labels).numpy(), worth.numpy())
    expected = torch.tensor(model.predict(normalize(queries).numpy())).float()
    assert_same_beliefs(fit("ridge:penalty=0.2", support, labels=labels)(queries), expected)


def test_bd_cspn_takes_the_nearest_rectified_prototype():
    support, queries = episode()
    prototypes, shifted = rectified(normalize(support), normalize(queries))
    expected = shifted @ normalize(prototypes).T
    assert_same_beliefs(fit("bd-cspn", support, queries)(queries), expected)


def test_laplacianshot_spreads_beliefs_and_scores_its_pile_alike_in_parts(monkeypatch):
    monkeypatch.setattr(laplacian_shot, "ROWS_AT_ONCE", 7)
    support, queries = episode()
    prototypes, shifted = rectified(normalize(support), normalize(queries))
    links = one_hot(torch.cdist(shifted, shifted).argsort(1)[:, 1:3], 30).sum(1).float()
    expected = own = -torch.cdist(shifted, prototypes).square()
    for _ in range(20):
        expected = own + 0.7 * links @ expected.softmax(1)
    scorer = fit("laplacianshot", support, queries)
    assert_same_beliefs(scorer(queries), expected)
    assert_same_beliefs(torch.cat([scorer(part) for part in queries.split(11)]), expected)


@pytest.mark.parametrize("cosine", [0, 1])
def test_tim_s_gradient_and_steps_are_those_of_autograd_and_adam(cosine):
    support, queries = (normalize(rows) for rows in episode())
    vectors = class_means(support).requires_grad_()

    def logits(rows):
        return rows @ normalize(vectors).T if cosine else -torch.cdist(rows, vectors).square() / 2

    adam = torch.optim.Adam([vectors], 0.01)
    for _ in range(10):
        beliefs = (15 * logits(queries)).softmax(1)
        entropies = torch.special.entr(beliefs).sum(1).mean(), torch.special.entr(beliefs.mean(0))
        loss = 0.1 * cross_entropy(15 * logits(support), LABELS)
        adam.zero_grad()
        (loss + 0.1 * entropies[0] - entropies[1].sum()).backward()
        adam.step()
    scorer = fit(f"tim:steps=10,rate=0.01,sharpness=15,cosine={cosine}", support, queries)
    assert_same_beliefs(scorer(queries), logits(queries).detach())


def test_pt_map_moves_its_centres_by_an_even_transport_plan():
    support, queries = (rows.abs() for rows in episode())
    shown, asked = normalize(support.sqrt()), normalize(queries.sqrt())
    centres = class_means(shown)
    for _ in range(11):
        plan = (-10 * torch.cdist(asked, centres).square()).exp()
        for _ in range(100):
            plan = normalize(normalize(plan, p=1, dim=0), p=1, dim=1)
        centres = centres.lerp((plan.T @ asked + 4 * class_means(shown)) / (10 + 4), 0.4)
    assert_same_beliefs(fit("pt-map:sharpness=10", support, queries)(queries), plan.log())


@pytest.mark.parametrize("head", TRANSDUCTIVE)
def test_the_queries_count_but_their_order_does_not(head):
    support, queries = episode()
    usual, shuffled, fewer = (
        fit(head, support, pile)(queries) for pile in (queries, queries.flip(0), queries[:9])
    )
    assert_same_beliefs(usual, shuffled, atol=1e-3)
    assert not usual.log_softmax(1).allclose(fewer.log_softmax(1), atol=1e-3)


@pytest.mark.parametrize("head", ["laplacianshot", "bd-cspn", "tim", "pt-map"])
def test_a_lone_query_is_not_shared_out_among_the_classes(head):
    support, queries = episode(queries=1)
    torch.testing.assert_close(fit(head, support, queries)(queries), fit(head, support)(queries))


@pytest.mark.parametrize("head", ["laplacianshot", "tim", "pt-map"])
def test_a_fit_to_a_large_pile_can_be_cancelled(head):
    def cancel(*_):
        raise Cancelled

    support, queries = episode(queries=1200)
    with listening(cancel), pytest.raises(Cancelled):
        fit(head, support, queries)
