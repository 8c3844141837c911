import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from helagui.core import Protocol, UserError, evaluate, load_encoder, open_dataset, train
from helagui.core.model.attention import Attention
from helagui.core.runs.curves import Curves
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.runs.presets import PRESETS, preset
from helagui.core.training import loop
from helagui.core.training.augmentation import augment, mix
from helagui.core.training.learner import Learner
from helagui.core.training.sizing import sized


def same_weights(first, second, name="checkpoint.safetensors"):
    a, b = load_file(first / name), load_file(second / name)
    return a.keys() == b.keys() and all(a[key].equal(b[key]) for key in a)


def at_step(monkeypatch, step, action):
    original = Learner.step

    def stepping(self, number, *batch):
        if number == step:
            action()
        return original(self, number, *batch)

    monkeypatch.setattr(Learner, "step", stepping)
    monkeypatch.setattr(loop, "SAY_SECONDS", 0)


def test_it_learns(tmp_path):
    run = Run(train(open_dataset("digits"), tmp_path / "run", steps=60, epochs=2, width=8))
    curves = Curves(run)
    curves.refresh()
    lines = {name: values for name, (_, values) in curves.thinned().items()}
    assert lines.keys() >= {"cross_entropy", "divergence", "bound", "reconstruction", "val_5_shot"}
    assert lines["train_accuracy"][-10:].mean() > 90
    assert lines["whole_class"][-1] < lines["whole_class"][0] / 4
    assert run.status().best == pytest.approx(
        max((lines["val_1_shot"] + lines["val_5_shot"])[1:] / 2)
    )
    assert len(run.snapshots()) == 3


def test_the_same_seed_gives_the_same_run(tiles, tiny, trained, tmp_path):
    assert same_weights(trained, train(tiles, tmp_path / "same", **tiny))
    assert not same_weights(trained, train(tiles, tmp_path / "other", **tiny, seed=1))


def test_test_classes_have_no_say(tiles, tiny, trained, tmp_path, write_classes):
    root = shutil.copytree(tiles.source.root, tmp_path / "tiles")
    write_classes(root, tiles.classes("test"), 22, seed=5)
    assert same_weights(
        trained, train(open_dataset(root), tmp_path / "run", **tiny), "best.safetensors"
    )


@pytest.mark.parametrize("name", [name for name in PRESETS if name != "adapt"])
@pytest.mark.parametrize("request_", ["stop", "cancel"])
def test_every_preset_resumes_to_the_weights_of_an_unbroken_run(
    tiles, tiny, tmp_path, monkeypatch, name, request_
):
    settings = tiny | {"shots": 2, "ways": 4}
    if name == "maml":  # It adapts the whole network to every episode.
        settings |= {"shots": 1, "ways": 2, "validation_episodes": 1, "steps": 7, "epochs": 2}
    whole = train(tiles, tmp_path / "whole", name, **settings)
    run = Run.create(tmp_path / "broken", plan_run(tiles, name, settings))
    with monkeypatch.context() as patch:
        at_step(patch, 5, lambda: run.ask(request_))
        loop.train(run)
    assert run.status().state == {"stop": "stopped", "cancel": "cancelled"}[request_]
    assert load_encoder(run.path).card.head == PRESETS[name].settings.head
    assert "up to step" in load_encoder(run.path).card.title
    loop.train(run)
    assert run.status().state == "finished"
    assert same_weights(whole, run.path)
    assert same_weights(whole, run.path, "best.safetensors")


def test_minutes_become_steps_once(tiles, tiny, tmp_path, monkeypatch):
    settings = {key: value for key, value in tiny.items() if key != "steps"}
    run = Run(train(tiles, tmp_path / "run", **settings, minutes=0.01))
    steps = run.plan.settings.steps
    monkeypatch.setattr(loop.Setup, "steps_in", lambda *_: steps + 1)
    loop.train(run)
    assert run.plan.settings.steps == run.status().step == steps > 0


def test_a_nan_loss_ends_the_run_and_keeps_its_best_weights(tiles, tiny, tmp_path, monkeypatch):
    from helagui.core.training import learner

    at_step(
        monkeypatch, 6, lambda: monkeypatch.setattr(learner, "augment", lambda x, *_: x * torch.nan)
    )
    with pytest.raises(UserError, match="lower learning rate"):
        train(tiles, tmp_path / "run", **tiny)
    assert Run(tmp_path / "run").status().state == "failed"
    assert load_encoder(tmp_path / "run").encode([tiles.items[0].ref]).mean.isfinite().all()


def test_changed_images_cannot_resume(tiles, tiny, tmp_path):
    root = shutil.copytree(tiles.source.root, tmp_path / "tiles")
    run = Run(train(open_dataset(root), tmp_path / "run", **tiny))
    next(root.glob("*/00.png")).unlink()
    with pytest.raises(UserError, match="that this run began with"):
        loop.train(run)


def test_adapting_starts_from_the_frozen_encoder_and_never_ends_below_it(
    tmp_path, write_classes, vit_weights
):
    dataset = open_dataset(write_classes(tmp_path / "data", "abcdef", 3, noise=120))
    backbone = f"dinov2-small@{vit_weights}"
    run = Run(train(dataset, tmp_path / "run", "adapt", backbone=backbone, steps=4, epochs=2))
    protocols = [Protocol(ways=2, shots=1, queries=2, split="val", episodes=300)]
    frozen, adapted = (
        evaluate(dataset, load_encoder(name), protocols[0], head).summary.accuracy
        for name, head in ((backbone, "prototype"), (run.path, "own"))
    )
    (curves := Curves(run)).refresh()
    assert curves.thinned()["val_1_shot"][1][0] == pytest.approx(frozen, abs=0.5)
    assert adapted >= frozen - 0.5


def test_training_goes_on_where_compiling_fails(tiles, tiny, trained, tmp_path, monkeypatch):
    def broken(*_):
        raise RuntimeError("no compiler")

    monkeypatch.setattr(torch, "compile", lambda *_, **__: broken)
    assert same_weights(trained, train(tiles, tmp_path / "run", **tiny, compile="on"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"widht": 4}, "no setting named widht"),
        ({"divergence": "js"}, "'hellinger', 'kl' or 'none'"),
        ({"losses.nonsense": 1}, "no loss named"),
        ({"head": "hellinger:rigde=1"}, "rigde"),
        ({"ways": 9}, "has 6"),
        ({"device": "cuda:9"}, "no device"),
        ({"steps": 0}, "how long"),
    ],
)
def test_bad_settings_make_no_run(tiles, tmp_path, changes, words):
    with pytest.raises(UserError, match=words):
        train(tiles, tmp_path / "run", **changes)
    assert not (tmp_path / "run").exists()


def test_each_image_gets_its_own_augmentation():
    torch.manual_seed(0)
    image, still = torch.rand(1, 3, 16, 16), preset("quick", {"shift": 0, "flip": False})
    turned = augment(image.repeat(4, 1, 1, 1), torch.arange(4), still)
    assert all(turned[n].equal(image[0].rot90(n, (1, 2))) for n in range(4))
    for changes in ({"shift": 0.25}, {"flip": True}, {"jitter": 0.4}):
        batch = augment(image.repeat(16, 1, 1, 1), torch.zeros(16), still.changed(changes))
        assert len(batch.unique(dim=0)) > 1


def test_mixup_mixes_images_and_targets_alike():
    images, targets = mix(torch.eye(8)[:, None, None], torch.eye(8), 0.5)
    torch.testing.assert_close(images[:, 0, 0], targets)
    assert np.all(targets.diagonal().numpy() >= 0.5)
    assert not targets.equal(torch.eye(8))


def test_its_head_may_have_parameters(tiles, tiny, tmp_path):
    run = train(tiles, tmp_path / "run", **tiny, head="hellinger:ridge=0.3")
    result = evaluate(tiles, load_encoder(run), Protocol(episodes=2))
    assert result.summary.head == "hellinger:ridge=0.3"


def test_a_changed_split_cannot_resume(tiles, trained, tmp_path):
    run = Run(shutil.copytree(trained, tmp_path / "run"))
    with pytest.raises(UserError, match="or the split"):
        loop.train(run, open_dataset(tiles.source.root, split_seed=1))


@pytest.mark.parametrize("optimiser", ["sgd", "muon"])
def test_attention_rests_while_pretraining_and_learns_after(
    tiles, tiny, tmp_path, monkeypatch, optimiser
):
    step, has_learnt = Learner.step, []

    def stepping(self, number, *batch):
        values = step(self, number, *batch)
        parts = [part for part in self.objective.modules() if isinstance(part, Attention)]
        has_learnt.append([bool(part.spatial.filter.weight.any()) for part in parts])
        return values

    monkeypatch.setattr(Learner, "step", stepping)
    train(tiles, tmp_path / "run", **tiny, optimiser=optimiser, pretraining=0.75)
    assert has_learnt == 9 * [4 * [False]] + 3 * [4 * [True]]


@pytest.mark.parametrize(
    ("changes", "width", "optimiser"),
    [
        ({"minutes": 10}, 16, "muon"),
        ({"minutes": 90}, 32, "muon"),
        ({"minutes": 90, "image_size": 84}, 16, "muon"),
        ({"minutes": 90, "threads": 64}, 64, "sgd"),
        ({"minutes": 10, "width": 48}, 48, "sgd"),
        ({"steps": 10}, 64, "sgd"),
    ],
)
def test_best_suits_the_device_and_the_minutes_unless_told(changes, width, optimiser):
    settings = preset("best", {"image_size": 32, "threads": 2} | changes)
    chosen = sized(settings, torch.device("cpu"))
    assert (chosen.width, chosen.optimiser, chosen.unsized) == (width, optimiser, ())


def test_best_keeps_the_size_that_it_chose(tiles, tmp_path):
    run = Run(train(tiles, tmp_path / "run", "best", minutes=0.01, epochs=1, validation_episodes=1))
    settings = run.plan.settings
    assert (settings.width, settings.ways, settings.queries, settings.unsized) == (16, 6, 9, ())
    assert load_encoder(run.path).card.blueprint.architecture.width == 16
