import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from helagui.core import UserError, export_classifier, fit_classifier, load_classifier, load_encoder
from helagui.core.base.progress import Cancelled, listening
from helagui.core.export import models, onnx_process
from helagui.core.export.image_folders import sort_into_folders
from helagui.core.export.onnx_file import run_onnx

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
    for suffix in ("safetensors", "onnx"):
        export_classifier(classifier, tmp_path / f"out/model.{suffix}", apart=encoder == "run")
    assert len(list((tmp_path / "out").iterdir())) == 2

    loaded = load_classifier(tmp_path / "out/model.safetensors").predict(queries)
    for shares, known in (
        (loaded.probabilities, loaded.known),
        run_onnx(tmp_path / "out/model.onnx", queries),
    ):
        assert shares == pytest.approx(expected.probabilities, abs=0.02)
        assert (known == expected.known).all()
    session = onnxruntime.InferenceSession(tmp_path / "out/model.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == NAMES
    assert [output.name for output in session.get_outputs()] == ["probabilities", "known"]
    assert session.run(None, {"image": np.zeros((3, 7, 5, 3), np.uint8)})[0].shape == (3, 3)
    assert b"onnx_file.py" not in (tmp_path / "out/model.onnx").read_bytes()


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
