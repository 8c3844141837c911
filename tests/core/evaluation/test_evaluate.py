import shutil

import numpy as np
import pytest
import torch

from helagui.core import (
    Protocol,
    UserError,
    compare,
    evaluate,
    fit_classifier,
    load_encoder,
    open_dataset,
)
from helagui.core.classify.masks import Mask, mask_grid
from helagui.core.classify.method import Method
from helagui.core.data.catalogue import standard_splits
from helagui.core.data.dataset import Dataset, Item
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import paired_difference, wilson
from helagui.core.evaluation.leakage import describe_training, seen_classes
from helagui.core.evaluation.mask_study import tuned
from helagui.core.evaluation.mask_sweep import Trial, finish, try_masks
from helagui.core.evaluation.results import read_results
from helagui.core.evaluation.tsne import tsne
from helagui.core.runs.presets import preset

FEW = Protocol(episodes=20, split="test")


def test_a_result_is_kept_whole_and_only_once(tiles, tmp_path):
    made = evaluate(tiles, load_encoder("pixels"), FEW, "prototype")
    for _ in range(2):
        made.save(tmp_path / "results")
    (tmp_path / "results/broken.safetensors").write_text("x")
    (kept,), problems = read_results(tmp_path)
    assert kept.summary == made.summary
    assert kept.scores.mean() == pytest.approx(kept.summary.accuracy)
    assert kept.summary.ci95 == pytest.approx(1.96 * kept.scores.std(ddof=1) / 20**0.5)
    assert np.trace(kept.confusion_counts()[1]) / 1500 * 100 == pytest.approx(kept.summary.accuracy)
    assert "damaged" in problems[0]


@pytest.mark.parametrize("mask", ["none", "top:0.5", "exponential:0.5:base"])
def test_the_bench_predicts_as_a_classifier_does_one_query_at_a_time(tiles, trained, mask):
    encoder = load_encoder(trained)
    result = evaluate(tiles, encoder, FEW.but(episodes=1, queries=3), mask=mask)
    refs = np.array([item.ref for item in tiles.items])
    support = {str(way): list(own) for way, own in enumerate(refs[result.episodes.support[0]])}
    classifier = fit_classifier(support, encoder, mask=mask, base=tiles)
    alone = [
        int(classifier.predict(ref).labels[0]) for ref in refs[result.episodes.queries].ravel()
    ]
    assert alone == result.predicted.ravel().tolist()


def test_base_masks_serve_one_shot_and_never_see_queries(tiles):
    pixels = load_encoder("pixels")
    assert evaluate(tiles, pixels, FEW.but(shots=1), mask="top:0.5:base").summary.accuracy > 40
    with pytest.raises(UserError, match="base classes instead"):
        evaluate(tiles, pixels, FEW.but(shots=1), mask="top:0.5")
    with pytest.raises(UserError, match="would have seen these queries"):
        evaluate(tiles, pixels, FEW.but(split="all"), mask="top:0.5:base")


def test_training_classes_are_refused_or_marked_even_under_other_names(tiles, trained, tmp_path):
    encoder = load_encoder(trained)
    with pytest.raises(UserError, match="trained on 6 of the all classes"):
        evaluate(tiles, encoder, FEW.but(split="all"))
    marked = evaluate(tiles, encoder, FEW.but(split="train"), allow_seen=True).summary
    assert "trained on tested classes" in marked.method
    for number, name in enumerate([tiles.classes("train")[0], tiles.classes("test")[0]]):
        shutil.copytree(f"{tiles.source.root}/{name}", tmp_path / str(number))
    assert seen_classes(encoder.card.training, open_dataset(tmp_path), "all") == ["0"]


@pytest.mark.parametrize(
    ("trained_on", "tested_on", "shared"),
    [("cifar-fs", "fc100", 11), ("mini-imagenet", "tiered-imagenet", 13)],
)
def test_benchmarks_that_share_classes(trained_on, tested_on, shared):
    def benchmark(name):
        splits = standard_splits(name)
        return Dataset(
            name, [Item(c, c, digest=f"{name[:4]}{n}") for n, c in enumerate(splits)], splits
        )

    training = describe_training(benchmark(trained_on), preset("quick"))
    assert len(seen_classes(training, benchmark(tested_on), "test")) == shared
    assert not seen_classes(training, benchmark(trained_on), "test")


def simulated_verdict(seed, classes, advantage=0.0):
    """Two encoders with the same class structure and their own noise on each image."""
    torch.manual_seed(seed)
    items = [Item(f"{c}/{n}", f"{c:02}") for c in range(classes) for n in range(25)]
    dataset = Dataset("simulated", items, {item.label: "test" for item in items})
    centres, predicted = torch.randn(classes, 12).repeat_interleave(25, 0), []
    for noise in (1.4 - advantage, 1.4):
        rows = centres + noise * torch.randn_like(centres)
        bench = Bench(
            FeatureTable(dataset, rows.__getitem__, False), Protocol(ways=min(5, classes))
        )
        predicted.append([bench.predict(Method("prototype"))])
    return paired_difference(bench.episodes, *predicted).verdict


@pytest.mark.parametrize("classes", [20, 5, 2])
def test_equally_good_methods_seldom_differ(classes):
    verdicts = [simulated_verdict(seed, classes) for seed in range(60)]
    assert verdicts.count("no clear difference") >= 54


def test_a_real_difference_is_found():
    assert {simulated_verdict(seed, 20, advantage=0.4) for seed in range(5)} == {"helps"}
    assert simulated_verdict(0, 20, advantage=-0.6) == "hurts"


def test_only_results_on_the_same_episodes_compare(tiles):
    results = [evaluate(tiles, load_encoder("pixels"), FEW.but(seed=seed)) for seed in (0, 1)]
    assert compare(results[0], results[0]).verdict == "no clear difference"
    with pytest.raises(UserError, match="different episodes"):
        compare(*results)


def test_tuning_chooses_on_the_validation_classes_and_reports_on_the_test_classes(monkeypatch):
    """Each split's classes differ in other features, so each would choose another mask."""
    torch.manual_seed(0)
    splits = {f"{split} {n}": split for split in ("test", "train", "val") for n in range(5)}
    items = [Item(f"{name}/{n}", name) for name in splits for n in range(20)]
    centres = 0.6 * torch.randn(15, 200)
    centres[10:] = 3 * torch.eye(5, 200)
    rows = centres.repeat_interleave(20, 0) + torch.randn(300, 200)
    rows[200:, :5] = centres[10:, :5].repeat_interleave(20, 0) + 0.1 * torch.randn(100, 5)
    dataset = Dataset("made up", items, splits, given_splits=True)
    table = FeatureTable(dataset, rows.__getitem__, False)
    monkeypatch.setattr(FeatureTable, "of", lambda *_: table)
    grid = [Mask("top", 0.03), Mask("top", 0.99)]

    def best_on(split):
        bench = Bench(table, FEW.but(split=split))
        return finish(try_masks(bench, Method("prototype"), grid)).best()

    assert best_on("test") != best_on("val") == grid[0]
    plain, chosen = tuned(dataset, load_encoder("pixels"), FEW, "prototype", grid)
    assert chosen.summary.mask == "top:0.03"
    assert chosen.summary.tested_classes == tuple(dataset.classes("test"))
    assert chosen.summary.accuracy < plain.summary.accuracy


def test_a_sweep_of_masks_goes_on_from_an_earlier_estimate(tiles):
    bench = Bench(FeatureTable.of(tiles, load_encoder("pixels")), FEW)
    method, grid = Method("prototype"), mask_grid(Mask())[:2]
    whole = finish(try_masks(bench, method, grid))
    start = Trial(whole.episodes[:7], 20, {mask: p[:7] for mask, p in whole.predicted.items()})
    resumed = finish(try_masks(bench, method, grid, start))
    assert all(np.array_equal(resumed.predicted[mask], whole.predicted[mask]) for mask in grid)
    assert not list(try_masks(bench, method, grid, whole))


def test_wilson_interval():
    assert wilson(18, 20) == pytest.approx((69.9, 97.2), abs=0.1)


def test_tsne_is_seeded_and_keeps_clusters():
    rng = np.random.default_rng(0)
    features = np.repeat(5 * rng.normal(size=(3, 20)), 15, 0) + rng.normal(size=(45, 20))
    first, again, other = (list(tsne(features, seed))[-1] for seed in (0, 0, 1))
    nearest = np.linalg.norm(first[:, None] - first, axis=-1).argsort(1)[:, 1]
    assert (first == again).all()
    assert (first != other).any()
    assert (nearest // 15 == np.arange(45) // 15).all()
    assert np.isfinite(list(tsne(np.ones((8, 3))))[-1]).all()
