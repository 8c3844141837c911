"""Figures that come from the support set alone, on sets as untidy as real ones."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from helagui.core import Classifier, UserError, fit_classifier, load_encoder, open_dataset
from helagui.core.classify.examples import Examples
from helagui.core.classify.health import examine
from helagui.core.classify.held_out import folds
from helagui.core.classify.mask_tuning import tune_on_support
from helagui.core.classify.method import Method
from helagui.core.features.network import Features

NAMES = ["ant", "bee", "cow", "doe", "elk"]
HEAD = Method("hellinger")


def with_frames(refs, folder, count=3):
    """Each image, and some frames of it from a camera that moved a little."""
    rng, frames = np.random.default_rng(0), []
    folder.mkdir(parents=True)
    for number, ref in enumerate(refs):
        image = Image.open(ref).convert("RGB")
        frames.append(ref)
        for frame in range(count):
            box = (rng.uniform(0, 0.02, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]) * (image.size * 2)
            frames.append(str(folder / f"{number}-{frame}.png"))
            image.resize(image.size, box=tuple(box)).save(frames[-1])
    return frames


def outcome(classifier, dataset, refs):
    """Shares of the images: right, mean confidence, sorted into a wrong class, and kept."""
    said = classifier.predict(refs)
    truth = np.array([dataset.labels[file] for file in said.files])
    wrong = np.isin(said.sorted_as, classifier.classes) & (said.sorted_as != truth)
    return (said.labels == truth).mean(), said.confidence.mean(), wrong.mean(), said.known.mean()


@pytest.fixture(scope="module")
def hard(tmp_path_factory, write_classes):
    return open_dataset(write_classes(tmp_path_factory.mktemp("hard"), NAMES, 60, noise=90))


def lopsided(dataset, encoder, draws):
    """One class of 35 and four of one, and the same with 30 fewer: (draws, 2, 4)."""
    names, outcomes = list(dataset.refs)[:5], []
    queries = [ref for name in names for ref in dataset.refs[name][35:50]]
    for draw in range(draws):
        lone = {name: dataset.refs[name][draw : draw + 1] for name in names}
        sets = [lone | {names[draw % 5]: dataset.refs[names[draw % 5]][:n]} for n in (35, 5)]
        outcomes.append([outcome(fit_classifier(s, encoder), dataset, queries) for s in sets])
    return np.mean(outcomes, 0)


def check_lopsided(dataset, encoder, draws):
    (right, confidence, wrong, kept), (right_with_five, *_) = lopsided(dataset, encoder, draws)
    assert right_with_five - 0.02 < right < 0.85
    assert confidence == pytest.approx(right, abs=0.1)
    assert wrong <= 0.15
    assert kept >= 0.9


def test_many_of_one_class_and_one_of_each_other(hard):
    check_lopsided(hard, load_encoder("pixels"), 10)


def test_many_of_one_blood_cell_and_one_of_each_other(real_data):
    check_lopsided(open_dataset(real_data / "blood", per_class=50), load_encoder(), 5)


def check_frames(dataset, encoder, folder):
    names = list(dataset.refs)[:5]
    support = {name: with_frames(dataset.refs[name][:3], folder / name) for name in names}
    classifier = fit_classifier(support, encoder)
    queries = [ref for name in names for ref in dataset.refs[name][35:50]]
    kept = outcome(classifier, dataset, queries)[-1]
    health = examine(classifier, HEAD)
    assert kept >= 0.9
    assert (health.tested, health.independent, classifier.calibration.tested_on) == (60, 15, 15)


def test_frames_of_one_scene_leave_together(hard, tmp_path):
    check_frames(hard, load_encoder("pixels"), tmp_path)


def test_frames_of_one_blood_cell_leave_together(real_data, tmp_path):
    check_frames(open_dataset(real_data / "blood", per_class=50), load_encoder(), tmp_path)


def test_a_table_s_groups_leave_together(tmp_path, write_classes):
    """Each specimen has a look of its own, which says nothing of its class."""
    specimens = [f"specimen {number}" for number in range(12)]
    write_classes(tmp_path, specimens, 4, noise=45)
    rows = [f"{s}/{n:02}.png,{NAMES[i % 2]},{s}" for i, s in enumerate(specimens) for n in range(4)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,group", *rows]))
    classifier = fit_classifier(tmp_path / "labels.csv", "pixels")
    health = examine(classifier, HEAD)
    assert (health.independent, health.right < 36) == (12, True)
    said = classifier.predict(write_classes(tmp_path / "new", list("uvwxyz"), 5, noise=45))
    assert said.known.mean() >= 0.9
    assert said.confidence.mean() < 0.8


def test_folds_keep_relatives_together_and_never_empty_a_class(hard, tmp_path):
    ant, bee, cow = (hard.refs[name] for name in NAMES[:3])
    twin = str(shutil.copy(ant[0], tmp_path))
    images = {"ant": [ant[0], twin, *ant[1:3]], "bee": bee[:2], "cow": cow[:1]}
    groups = dict.fromkeys([ant[1], bee[0], cow[0]], "one patient")
    held = folds(Examples.encode(load_encoder("pixels"), images, groups))
    assert [fold.tolist() for fold in held] == [[0, 1], [3], [5]]
    del groups[cow[0]]
    held = folds(Examples.encode(load_encoder("pixels"), images, groups))
    assert [fold.tolist() for fold in held] == [[0, 1], [2, 4], [3], [5]]


def test_flat_images_of_one_colour_are_not_one_scene(tmp_path):
    rng = np.random.default_rng(0)
    for name, colour in (("forest", (20, 90, 30)), ("sea", (20, 40, 160))):
        (tmp_path / name).mkdir()
        for number in range(8):
            pixels = colour + rng.integers(-9, 9, (24, 24, 3))
            Image.fromarray(pixels.astype("u1")).save(tmp_path / name / f"{number}.png")
    assert examine(fit_classifier(tmp_path, "pixels"), HEAD).independent == 16


def test_one_group_a_class_is_no_surer_than_its_own_images_allow(tmp_path, write_classes):
    data, encoder = (
        open_dataset(write_classes(tmp_path, NAMES, 40, noise=600)),
        load_encoder("pixels"),
    )
    support = {name: refs[:20] for name, refs in data.refs.items()}
    classifier = Classifier.fit(encoder, Examples.encode(encoder, support, data.labels), HEAD)
    queries = [ref for refs in data.refs.values() for ref in refs[20:]]
    right, confidence, *_ = outcome(classifier, data, queries)
    assert confidence == pytest.approx(right, abs=0.12)


def test_picked_examples_teach_but_do_not_stand_for_the_queries(hard):
    encoder = load_encoder("pixels")
    first = {name: refs[:5] for name, refs in hard.refs.items()}
    said = fit_classifier(first, encoder).predict(
        [r for own in hard.refs.values() for r in own[5:]]
    )
    hardest = [
        f for f, guess in zip(said.files, said.labels, strict=True) if guess != hard.labels[f]
    ]
    support = {n: own + [r for r in hardest if hard.labels[r] == n] for n, own in first.items()}
    told, untold = (
        Classifier.fit(encoder, Examples.encode(encoder, support, picked=picked), HEAD)
        for picked in (hardest, ())
    )
    health = examine(told, HEAD)
    assert {ref for refs in health.cells.values() for ref in refs}.isdisjoint(hardest)
    assert (health.tested, told.calibration.tested_on) == (25, 25)
    assert untold.calibration.tested_on > 50
    assert health.verdicts.keys() >= set(hardest)
    assert len(health.flags.keys() & hardest) <= 1


def test_a_plainly_wrong_label_among_the_picked_is_flagged(tmp_path, write_classes):
    refs, encoder = open_dataset(write_classes(tmp_path, NAMES, 6)).refs, load_encoder("pixels")
    wrong = refs["ant"][5]
    support = {name: own[:5] for name, own in refs.items()} | {"bee": [*refs["bee"], wrong]}
    classifier = Classifier.fit(encoder, Examples.encode(encoder, support, picked=[wrong]), HEAD)
    assert list(examine(classifier, HEAD).flags) == [wrong]


@pytest.mark.parametrize(("signal", "wants_mask"), [(0, False), (3, True)])
def test_tuning_takes_a_mask_only_when_it_helps(signal, wants_mask):
    torch.manual_seed(0)
    labels, features = torch.arange(3).repeat(10), 3 * torch.randn(30, 200)
    features[:, :4] = features[:, :4] / 6 + signal * torch.eye(3, 4)[labels]
    names = list(map(str, range(30)))
    examples = Examples(list("abc"), names, labels, Features(features), names)
    assert bool(tune_on_support(examples, Method("prototype"))) == wants_mask
    # With each class from one patient, nothing is left to choose by.
    patients = replace(examples, groups=[f"patient {label}" for label in labels])
    with pytest.raises(UserError):
        tune_on_support(patients, Method("prototype"))


def test_thirty_more_of_one_of_two_classes_do_no_harm():
    """Each class varies most in directions of its own."""
    torch.manual_seed(0)
    labels, truth, right = torch.tensor([1] + [0] * 35), torch.arange(2).repeat(20), []
    spreads = 2 / (1 + torch.rand(600, 2, 300).argsort(-1)) ** 0.6
    centres = 0.1 * torch.randn(600, 2, 300) + 1
    images = centres[:, labels] + spreads[:, labels] * torch.randn(600, 36, 300)
    queries = centres[:, truth] + spreads[:, truth] * torch.randn(600, 40, 300)
    for many in (5, 35):
        scorer = HEAD.fit(Features(images[:, : many + 1]), labels[: many + 1])
        right.append((scorer(queries).argmax(-1) == truth).float().mean())
    assert right[0] < right[1]
