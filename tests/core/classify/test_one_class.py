import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from helagui.core import (
    UserError,
    count,
    export_classifier,
    fit_classifier,
    load_classifier,
    load_encoder,
)
from helagui.core.classify import one_class
from helagui.core.classify.flags import Kind
from helagui.core.classify.health import examine
from helagui.core.classify.nearest import Nearest
from helagui.core.data.imports import gather_images
from helagui.core.export import models
from helagui.core.export.onnx_file import run_onnx
from helagui.core.features import patches
from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import family_of


@pytest.fixture
def good(tmp_path, write_classes):
    return write_classes(tmp_path / "examples", ["ant"], 10) / "ant"


@pytest.fixture
def queries(tmp_path, write_classes):
    return write_classes(tmp_path / "queries", ["ant", "bee"], 40, seed=1)


@pytest.fixture(scope="module")
def vit(vit_weights):
    """8 by 8 patches, which is quick."""
    model = load_encoder(f"dinov2-small-layers@{vit_weights}").card.blueprint.model
    card = Card(title="Small", blueprint=Blueprint(kind="layers", model=model, size=112))
    return Encoder("small", card, "small", lambda: family_of(card.blueprint).build(vit_weights))


@pytest.fixture
def cloth(tmp_path):
    """Six good examples, and two good queries, and one with a spot at the top right."""
    rng = np.random.default_rng(0)
    for name in [*(f"good/{n}" for n in range(6)), "new/a", "new/b", "new/spot"]:
        pixels = rng.normal((90, 140, 90), 25, (112, 112, 3)).clip(0, 255).astype(np.uint8)
        if name == "new/spot":
            pixels[14:28, 84:98] = (250, 20, 200)
        (path := tmp_path / f"{name}.png").parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(path)
    return tmp_path / "good", gather_images(tmp_path / "new")


@pytest.fixture
def encoded(monkeypatch, home):
    """The size of each batch whose patches were computed, from an empty cache on."""
    sizes, forward = [], patches.Patches.forward
    monkeypatch.setattr(
        patches.Patches, "forward", lambda self, x: sizes.append(len(x)) or forward(self, x)
    )
    return sizes


def test_a_plain_folder_is_one_class_and_the_threshold_follows_keep(good, queries):
    classifier = fit_classifier(good, "pixels")
    assert (classifier.classes, classifier.calibrated) == (("ant",), True)
    assert classifier.predict(queries / "ant").known.mean() >= 0.9
    assert set(classifier.predict(queries / "bee").sorted_as) == {"_unknown"}
    assert 0.25 < classifier.keeping(0.5).predict(queries / "ant").known.mean() < 0.75
    assert classifier.keeping(1).predict(queries / "bee").known.all()


def test_near_duplicates_are_held_out_together(good):
    before = fit_classifier(good, "pixels")
    for path in list(good.iterdir()):
        brighter = np.asarray(Image.open(path)).clip(0, 253) + 2
        Image.fromarray(brighter).save(path.with_stem(f"{path.stem} again"))
    after = fit_classifier(good, "pixels")
    assert after.calibration.tested_on == 10
    assert after.threshold == pytest.approx(before.threshold, rel=0.1)


@pytest.mark.parametrize("copies", [1, 3])
def test_one_picture_gives_a_guess(good, queries, copies):
    refs = [shutil.copy(good / "00.png", good / f"copy {n}.png") for n in range(copies)]
    classifier = fit_classifier({"ant": refs}, "pixels")
    assert (classifier.calibration.tested_on, examine(classifier, None).verdicts) == (0, {})
    assert classifier.predict(queries / "ant").known.mean() > 0.5
    assert not classifier.predict(queries / "bee").known.any()


def test_a_stray_example_is_flagged_and_barely_moves_the_threshold(good, queries):
    before = fit_classifier(good, "pixels").threshold
    stray = shutil.copy(queries / "bee/00.png", good / "stray.png")
    classifier = fit_classifier(good, "pixels")
    flags = examine(classifier, None).flags
    assert {ref: flag.kind for ref, flag in flags.items()} == {str(stray): Kind.STRAY}
    assert classifier.threshold < 1.45 * before


def test_test_images_of_other_classes_should_be_unlike(tmp_path, write_classes):
    write_classes(tmp_path / "parts/train", ["good"], 10)
    write_classes(tmp_path / "parts/test", ["good", "cracked"], 3, seed=1)
    classifier = fit_classifier(tmp_path / "parts", "pixels")
    assert (classifier.test_score, classifier.keeping(1).test_score) == ((6, 6), (3, 6))


def test_counting(good, queries):
    classifier = fit_classifier(good, "pixels")
    counted = count(classifier, queries)
    assert counted.counts["ant"].estimate == classifier.predict(queries).known.sum()
    counted.save_report(good.parent / "report.html")


def test_patches_find_a_small_spot_and_where_it_is(vit, cloth):
    good, new = cloth
    classifier = fit_classifier(good, vit)
    said = classifier.predict([*new, shutil.copy(__file__, good.parent / "broken.png")])
    assert (said.known.tolist(), len(said.skipped)) == ([True, True, False], 1)
    heat = classifier.heat_map(new[2])
    assert (np.unravel_index(classifier.distance_map(new[2]).argmax(), (8, 8)), heat[1, 6]) == (
        (1, 6),
        1,
    )
    assert classifier.heat_map(new[0]).max() < 1


def test_a_new_example_encodes_only_itself(vit, cloth, encoded):
    good, new = cloth
    fit_classifier(good, vit).predict(new)
    Image.open(new[2]).rotate(90).save(good / "allowed.png")
    before, encoded[:] = fit_classifier({"good": good.glob("?.png")}, vit).predict(new), []
    after = fit_classifier(good, vit).predict(new)
    assert (encoded, after.novelty[2] < before.novelty[2] / 2) == ([1], True)


def test_a_long_pile_keeps_every_score_but_only_some_patches(vit, cloth, encoded, monkeypatch):
    good, new = cloth
    classifier = fit_classifier({"good": new[:2]}, vit)
    monkeypatch.setattr(patches, "CACHED", 4)
    monkeypatch.setattr(patches, "A_BATCH", 1)
    first, encoded[:] = replace(classifier).predict(good), []
    assert (replace(classifier).predict(good).novelty == first.novelty).all()
    assert not encoded
    replace(classifier, novelty=Nearest(classifier.novelty.bank[:, :9])).predict(good)
    assert sum(encoded) == 4


def test_many_examples_each_give_some_patches(vit, cloth, monkeypatch):
    monkeypatch.setattr(one_class, "MOST_PATCHES", 120)
    classifier = fit_classifier(cloth[0], vit)
    assert classifier.novelty.bank.shape[1] == 120
    assert classifier.predict(cloth[1]).known.tolist() == [True, True, False]


def test_every_channel_counts(vit, tmp_path):
    rng = np.random.default_rng(0)
    for name in ["good/0", "good/1", "good/2", "good/3", "plain", "spot"]:
        planes = rng.normal(1000, 200, (5, 112, 112)).astype(np.uint16)
        planes[:, :4, :4] = 4000
        if name == "spot":
            planes[4, 42:70, 42:70] = 4000
        (path := tmp_path / f"{name}.tif").parent.mkdir(exist_ok=True)
        tifffile.imwrite(path, planes, imagej=True, metadata={"axes": "CYX"})
    classifier = fit_classifier(tmp_path / "good", vit)
    said = classifier.predict([tmp_path / "plain.tif", tmp_path / "spot.tif"])
    assert (len(classifier.novelty.bank), said.known.tolist()) == (2, [True, False])
    export_classifier(classifier, tmp_path / "model.onnx", queries=said.files)


@pytest.mark.parametrize("with_patches", [False, True])
def test_both_exports_agree_with_the_app(vit, cloth, tmp_path, with_patches):
    import onnxruntime

    good, new = cloth
    classifier = fit_classifier(good, vit if with_patches else "pixels", keep=0.9)
    expected = classifier.predict(new)
    export_classifier(classifier, tmp_path / "model.safetensors")
    loaded = load_classifier(tmp_path / "model.safetensors")
    assert loaded.threshold == classifier.threshold
    np.testing.assert_allclose(loaded.predict(new).novelty, expected.novelty, atol=1e-4)
    export_classifier(loaded, tmp_path / "model.onnx")
    _, known, scores, distances = run_onnx(tmp_path / "model.onnx", new)
    assert known.tolist() == expected.known.tolist() == [True, True, False]
    np.testing.assert_allclose(scores, expected.novelty, atol=2e-3 if with_patches else 0.01)
    if with_patches:
        np.testing.assert_allclose(distances[2], classifier.distance_map(new[2]), atol=5e-3)
    metadata = onnxruntime.InferenceSession(tmp_path / "model.onnx").get_modelmeta()
    assert json.loads(metadata.custom_metadata_map["threshold"]) == classifier.threshold


def test_an_export_with_other_scores_is_refused(good, tmp_path, monkeypatch):
    def damaged(path):
        loaded = load_classifier(path)
        return replace(loaded, novelty=Nearest(loaded.novelty.bank.flip(-1)))

    monkeypatch.setattr(models, "load_classifier", damaged)
    with pytest.raises(UserError, match="did not match"):
        export_classifier(fit_classifier(good, "pixels", keep=1), tmp_path / "model.safetensors")


def test_the_command_line(cli, vit, cloth, tmp_path):
    good, new = cloth
    model, table, maps = (tmp_path / name for name in ("m.safetensors", "said.csv", "new/maps"))
    cli("export", good, "--encoder", "pixels", "--out", model)
    assert "with patches" in cli("predict", model, *new, "--heat-maps", maps, fails=True)
    export_classifier(fit_classifier(good, vit), model, overwrite=True, queries=new)
    assert "1  unlike these" in cli("predict", model, *new, "--out", table, "--heat-maps", maps)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [(row["prediction"], row["label"]) for row in rows[1:]] == [
        ("like these", "good"),
        ("unlike these", ""),
    ]
    assert float(rows[2]["unlikeness"]) > 2 * float(rows[1]["unlikeness"])
    assert [path.name for path in maps.glob("*.png")] == ["spot.png"]
    drawn = np.asarray(Image.open(maps / "spot.png"))
    assert drawn[21, 91, 1] > 80  # The spot has turned from magenta towards yellow.
    assert gather_images(Path(new[0]).parent) == new
