import shutil

import pytest

from helagui.core import Protocol, UserError, evaluate, load_encoder, open_dataset, train
from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset, Item, seeded_splits
from helagui.core.evaluation.leakage import describe_training, seen_classes
from helagui.core.evaluation.mask_study import study, tuned
from helagui.core.evaluation.planning import plan_evaluation, plan_tuning, tuning_splits
from helagui.core.runs.presets import preset

FEW = Protocol(episodes=5)
FRUIT = ["apple", "banana", "cherry", "date", "elder", "fig", "grape", "kiwi"]


@pytest.fixture
def fruit(tmp_path, write_classes):
    return write_classes(tmp_path / "fruit", FRUIT, 20)


def test_what_is_left_open_stays_open_and_is_stored_as_before():
    assert FEW.but(shots=1).model_fields_set == {"episodes", "shots"}
    assert FEW.text() == Protocol(episodes=5, ways=5, split="test").text()


def test_a_run_is_tested_on_every_class_of_other_data(fruit, trained):
    summary = evaluate(open_dataset(fruit), load_encoder(trained), FEW).summary
    assert (summary.protocol.ways, list(summary.tested_classes)) == (5, FRUIT)


def test_of_other_data_only_what_a_run_learnt_or_validated_on_is_left_out(fruit, tiles, trained):
    shutil.copytree(f"{tiles.source.root}/{tiles.classes('train')[0]}", fruit / "renamed")
    shutil.copytree(
        f"{tiles.source.root}/{tiles.classes('val')[0]}", fruit / tiles.classes("val")[0]
    )
    summary = evaluate(open_dataset(fruit), load_encoder(trained), FEW).summary
    assert (list(summary.tested_classes), summary.seen_classes) == (FRUIT, ())


def test_a_run_keeps_its_own_split_in_evaluations_and_mask_studies(tiles, tiny, tmp_path):
    divided = open_dataset(tiles.source.root, split_seed=3)
    encoder, tests = load_encoder(train(divided, tmp_path / "run", **tiny)), divided.classes("test")
    assert tests != tiles.classes("test")
    masks = [Mask("top", 0.5)]
    results = [
        evaluate(tiles, encoder, FEW),
        evaluate(open_dataset(tiles.source.root, per_class=20), encoder, FEW),
        *study(tiles, encoder, FEW, None, masks),
        *tuned(tiles, encoder, FEW, None, masks),
    ]
    assert {result.summary.tested_classes for result in results} == {tuple(tests)}
    with pytest.raises(UserError, match="was trained on"):
        evaluate(open_dataset(tiles.source.root, split_seed=0), encoder, FEW)


@pytest.mark.parametrize(
    ("options", "mask", "split", "ways"),
    [
        ({}, "none", "all", 5),
        ({}, "top:0.5:base", "test", 2),
        ({"split_seed": 1}, "none", "test", 2),
    ],
)
def test_the_classes_for_a_pretrained_encoder(fruit, options, mask, split, ways):
    result = evaluate(open_dataset(fruit, **options), load_encoder("pixels"), FEW, mask=mask)
    assert (result.summary.protocol.split, result.summary.protocol.ways) == (split, ways)


def test_what_was_asked_for_is_never_shrunk(fruit):
    with pytest.raises(UserError, match="5-way episodes need 5 classes"):
        evaluate(open_dataset(fruit), load_encoder("pixels"), FEW.but(ways=5, split="test"))
    small = open_dataset(fruit, per_class=8)
    protocol = plan_evaluation(small, None, Protocol(shots=5), shrink=True).protocol
    assert (protocol.shots, protocol.queries) == (5, 3)


@pytest.mark.parametrize("split", ["test", "all"])
def test_masks_are_not_chosen_on_classes_that_report(fruit, split):
    dataset = open_dataset(fruit)
    assert tuning_splits(dataset) == ["val", "train"]
    with pytest.raises(UserError, match="choose it on the validation classes"):
        plan_tuning(dataset, load_encoder("pixels").card, Protocol(split=split))


def test_a_few_images_tell_a_numbered_training_class():
    items = [
        Item(f"{c}/{n}", str(c), digest=f"{599 - n:03}{c}") for c in range(9) for n in range(600)
    ]
    dataset = Dataset("numbered", items, seeded_splits(map(str, range(9)), 0))
    training = describe_training(dataset, preset("quick"))
    assert seen_classes(training, dataset.first(10), "all") == dataset.classes("train")
