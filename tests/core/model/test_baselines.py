import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from helagui.core import (
    Protocol,
    UserError,
    evaluate,
    export_classifier,
    fit_classifier,
    load_classifier,
    load_encoder,
    train,
)
from helagui.core.model.baselines import BASELINES, maml
from helagui.core.runs.presets import preset

MEMBERSHIP = torch.eye(3)[[0, 0, 0, 1, 2, 2]]


def made(name, backbone="resnet12"):
    torch.manual_seed(0)
    changes = {"backbone": backbone, "width": 4, "image_size": 16}
    return BASELINES[name](preset(name, changes).architecture)


@pytest.mark.parametrize("backbone", ["resnet12", "conv4"])
@pytest.mark.parametrize("name", BASELINES.names())
def test_an_answer_depends_on_no_other_query_or_episode(name, backbone):
    model = made(name, backbone).eval()
    with torch.no_grad():
        rows = model.rows(model.embed(torch.rand(20, 3, 16, 16))).unflatten(0, (2, 10))
    head = model.for_scoring()
    together = head.fit(rows[:, :6], MEMBERSHIP)(rows[:, 6:])
    alone = head.fit(rows[1, :6], MEMBERSHIP)(rows[1, 7:8])
    assert together.shape == (2, 4, 3)
    torch.testing.assert_close(together[1, 1:2], alone, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", BASELINES.names())
def test_an_episodes_loss_reaches_the_first_filters(name):
    model = made(name)
    rows = model.rows(model.embed(torch.rand(9, 3, 16, 16)))
    model.episode_loss(model.fit(rows[:6], MEMBERSHIP)(rows[6:]), torch.eye(3)).backward()
    assert next(model.backbone.parameters()).grad.norm() > 1e-6


def test_r2d2_is_ridge_regression():
    head, rows = made("r2d2").for_scoring(), torch.randn(10, 32)
    ridge = Ridge(head.log_ridge.exp().item(), fit_intercept=False).fit(rows[:6], MEMBERSHIP)
    expected = head.log_scale.exp().item() * ridge.predict(rows[6:])
    np.testing.assert_allclose(head.fit(rows[:6], MEMBERSHIP)(rows[6:]), expected, atol=1e-4)


def test_maml_adapts_every_layer_and_is_trained_through_its_inner_steps(monkeypatch):
    model, rows = made("maml").double(), torch.rand(9, 3 * 16 * 16, dtype=torch.double)
    membership, weights = MEMBERSHIP.double(), dict(model.backbone.named_parameters())
    adapted, _ = model._adapted(weights, rows[:6], membership)
    assert not any(adapted[name].equal(weights[name]) for name in weights)

    def loss():
        logits = model.fit(rows[:6], membership)(rows[6:])
        return model.episode_loss(logits, torch.eye(3).double())

    monkeypatch.setattr(maml, "TRAINING_STEPS", 2)
    first = next(model.backbone.parameters())
    slope = torch.autograd.grad(before := loss(), first)[0][0, 0, 0, 0]
    first.data[0, 0, 0, 0] += 1e-8
    assert ((loss() - before) / 1e-8).item() == pytest.approx(slope.item(), rel=1e-3)


@pytest.mark.parametrize(("name", "exports"), [("r2d2", True), ("relation", False)])
def test_a_baseline_says_what_it_cannot_do(tiles, tiny, tmp_path, write_classes, name, exports):
    run = train(tiles, tmp_path / "run", name, **tiny | {"backbone": "conv4", "epochs": 1})
    with pytest.raises(UserError, match="cannot be masked"):
        evaluate(tiles, load_encoder(run), mask="top:0.5")
    assert evaluate(tiles, load_encoder(run), Protocol(episodes=2), "cosine", "top:0.5")
    examples = write_classes(tmp_path / "examples", ["a", "b"])
    classifier, path = fit_classifier(examples, run), tmp_path / "model.safetensors"
    if exports:
        export_classifier(classifier, path)
        assert load_classifier(path).predict([examples / "b/00.png"]).labels == ["b"]
    else:
        with pytest.raises(UserError, match="RelationNet's own cannot be exported"):
            export_classifier(classifier, path)


def test_maml_sorts_images_by_its_own_head_alone(tiles, tiny, tmp_path, write_classes):
    short = {"steps": 1, "ways": 2, "validation_episodes": 1}
    run = train(tiles, tmp_path / "run", "maml", **tiny | short)
    examples = write_classes(tmp_path / "examples", ["a", "b"], 2)
    assert fit_classifier(examples, run).predict([examples / "b/00.png"]).labels == ["b"]
    with pytest.raises(UserError, match="no features for another head"):
        fit_classifier(examples, run, head="prototype")


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("r2d2", {"backbone": "dinov2-small"}, "its own backbone"),
        ("r2d2", {"losses.bound": 1}, "its own loss"),
        ("maml", {"pretraining": 0.5}, "no features to pretrain"),
        ("quick", {"baseline": "anil"}, "no baseline named"),
    ],
)
def test_impossible_baselines_make_no_run(tiles, tmp_path, name, changes, words):
    with pytest.raises(UserError, match=words):
        train(tiles, tmp_path / "run", name, **changes)
    assert not (tmp_path / "run").exists()
