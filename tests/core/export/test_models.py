import json
from dataclasses import replace
from typing import get_args

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from helagui.core import UserError, export_classifier, fit_classifier, load_classifier, load_encoder
from helagui.core.base.progress import Cancelled, listening
from helagui.core.export import models, onnx_process
from helagui.core.export.image_folders import sort_into_folders
from helagui.core.export.onnx_file import prepare, run_onnx
from helagui.core.images.preparation import Preparation, Resampling

NAMES = ["ant", "bée", "cow"]


@pytest.fixture
def support(tmp_path, write_classes):
    return write_classes(tmp_path / "support", NAMES, 4, noise=50)


@pytest.fixture
def queries(tmp_path, write_classes):
    files = sorted(write_classes(tmp_path / "queries", [*NAMES, "odd"], 1, seed=1).glob("*/*"))
    for file, size in zip(files, [(16, 16), (500, 301), (9, 40), (33, 20)], strict=True):
        Image.open(file).resize(size).save(file)
    return list(map(str, files))


@pytest.mark.parametrize(
    ("encoder", "head", "mask"),
    [
        ("pixels", "prototype", "exponential:0.5"),
        ("run", "own", "top:0.5"),
        ("vit", "hellinger", "none"),
    ],
)
def test_both_formats_predict_as_the_app_does(
    support, queries, tmp_path, trained, vit_weights, encoder, head, mask
):
    name = {"run": trained, "vit": f"dinov2-small-layers@{vit_weights}"}.get(encoder, encoder)
    classifier = fit_classifier(support, name, head, mask)
    expected = classifier.predict(queries)
    assert np.ptp(expected.probabilities, axis=0).max() > 0.1  # Or a constant would agree.
    for suffix in ("safetensors", "onnx"):
        export_classifier(classifier, tmp_path / f"out/model.{suffix}", apart=encoder == "run")
    assert len(list((tmp_path / "out").iterdir())) == 2

    loaded = load_classifier(tmp_path / "out/model.safetensors").predict(queries)
    assert loaded.probabilities == pytest.approx(expected.probabilities, abs=1e-4)
    shares, known = run_onnx(tmp_path / "out/model.onnx", queries)
    # The app shrinks the second, large image as it decodes it, and the graph is given it whole.
    gaps = np.abs(shares - expected.probabilities).max(1)
    assert (gaps < [0.02, 0.1, 0.02, 0.02]).all()
    assert known.tolist() == loaded.known.tolist() == expected.known.tolist()
    session = onnxruntime.InferenceSession(tmp_path / "out/model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == NAMES
    size = {"pixels": 12, "run": 16, "vit": 224}[encoder]
    assert int(metadata["size"]) == json.loads(metadata["preparation"])["size"] == size
    assert [output.name for output in session.get_outputs()] == ["probabilities", "known"]
    assert session.run(None, {"image": np.zeros((3, 7, 5, 3), np.uint8)})[0].shape == (3, 3)
    assert b"onnx_file.py" not in (tmp_path / "out/model.onnx").read_bytes()


@pytest.mark.parametrize("resampling", get_args(Resampling))
@pytest.mark.parametrize("shape", [(9, 40), (61, 47)])
def test_the_graph_prepares_an_image_as_the_loader_does(tmp_path, resampling, shape):
    image = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    Image.fromarray(image).save(tmp_path / "noise.png")
    preparation = Preparation(size=24, resampling=resampling)
    in_graph = prepare(torch.from_numpy(image)[None], preparation)[0].permute(1, 2, 0).numpy()
    gaps = np.abs(in_graph - preparation.load(str(tmp_path / "noise.png")))
    assert gaps.max() <= 1
    assert gaps.mean() < 0.05


def test_an_export_that_disagrees_is_not_put_in_place(support, tmp_path, monkeypatch):
    target, write = tmp_path / "out/model.safetensors", models.write_classifier
    classifier = fit_classifier(support, "pixels")
    export_classifier(classifier, target)
    before = target.read_bytes()
    with pytest.raises(UserError, match="already exists"):
        export_classifier(classifier, target)
    wrong = fit_classifier(
        dict(reversed({n: list((support / n).iterdir()) for n in NAMES}.items())), "pixels"
    )
    monkeypatch.setattr(models, "write_classifier", lambda _, path: write(wrong, path))
    with pytest.raises(UserError, match="did not match"):
        export_classifier(classifier, target, overwrite=True)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [before]


def test_a_head_that_is_any_function_exports_only_to_onnx(support, queries, tmp_path):
    classifier = fit_classifier(support, "pixels")
    linear = classifier.scorer
    classifier = replace(classifier, scorer=lambda features: linear(features).tanh())
    with pytest.raises(UserError, match=r"Export to \.onnx"):
        export_classifier(classifier, tmp_path / "m.safetensors")
    export_classifier(classifier, tmp_path / "m.onnx", apart=True)
    shares, _ = run_onnx(tmp_path / "m.onnx", queries)
    assert shares == pytest.approx(classifier.predict(queries).probabilities, abs=0.02)


def test_a_conversion_apart_can_be_cancelled_and_reports_its_failure(
    support, tmp_path, monkeypatch
):
    def cancel(stage, _done, _total):
        if "ONNX" in stage:
            raise Cancelled

    classifier, target = fit_classifier(support, "pixels"), tmp_path / "out/m.onnx"
    with pytest.raises(Cancelled), listening(cancel):
        export_classifier(classifier, target, apart=True)
    monkeypatch.setattr(onnx_process, "write_classifier", lambda _, path: path.write_text("?"))
    with pytest.raises(UserError, match=r"classifier\.safetensors"):
        export_classifier(classifier, target, apart=True)
    assert list(target.parent.iterdir()) == []


def test_a_trained_model_describes_itself(trained, tmp_path):
    models.export_encoder(load_encoder(trained), tmp_path / "m.safetensors")
    assert load_encoder(tmp_path / "m.safetensors").card == load_encoder(trained).card
    assert load_encoder(tmp_path / "m.safetensors").fingerprint == load_encoder(trained).fingerprint
    with pytest.raises(UserError, match="no classes"):
        load_classifier(tmp_path / "m.safetensors")


def test_sorting_into_folders(queries, tmp_path):
    from helagui.core.classify.predictions import Predictions

    shares = np.array([[0.9, 0.1], [0.95, 0.05], [0.4, 0.6], [0.1, 0.9]])
    said = Predictions(["../up", "b"], queries, shares, np.array([True, True, True, False]))
    sort_into_folders(said, tmp_path / "sorted")
    found = sorted(
        path.relative_to(tmp_path / "sorted").as_posix() for path in tmp_path.glob("sorted/*/*")
    )
    assert found == ["_doubtful/00.png", "_unknown/00.png", "_up/ant_00.png", "_up/bée_00.png"]
    assert len(list(tmp_path.glob("queries/*/*"))) == 4
    with pytest.raises(UserError, match="not empty"):
        sort_into_folders(said, tmp_path / "sorted")


def test_an_export_encodes_nothing_that_its_original_has(
    tmp_path, write_classes, small_vits, home, monkeypatch
):
    images = write_classes(tmp_path / "images", ["ant", "bee"], 2)
    original = fit_classifier(images, small_vits[0])
    export_classifier(original, tmp_path / "c.safetensors")
    monkeypatch.setattr(type(original.encoder), "compute", None)
    said = load_classifier(tmp_path / "c.safetensors").predict(images)
    assert said.labels == ["ant", "ant", "bee", "bee"]
