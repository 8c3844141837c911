import json
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import safe_open

from helagui.core import Preparation, export_classifier, fit_classifier, load_encoder
from helagui.core.features.model_files import Contents, save_model

RELEASED = Path(__file__).parents[2] / "fixtures/format-1"


def described(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["helagui"])


def test_a_runs_weights_stay_in_format_1_and_a_classifier_is_in_format_2(
    trained, tmp_path, write_classes
):
    classifier = fit_classifier(write_classes(tmp_path / "examples", ["a", "b"]), trained)
    export_classifier(classifier, tmp_path / "model.safetensors")
    weights = described(trained / "best.safetensors")
    released = described(RELEASED / "project/runs/digits/best.safetensors")
    assert weights["format"] == 1
    assert weights["encoder"].keys() == released["encoder"].keys()
    assert weights["encoder"]["blueprint"].keys() == released["encoder"]["blueprint"].keys()
    exported = described(tmp_path / "model.safetensors")
    assert exported["format"] == 2
    assert exported["encoder"]["preparation"] == {"version": 1, "size": 16, "resampling": "bicubic"}


def test_a_file_keeps_its_own_preparation(tmp_path, write_classes):
    ref = str(write_classes(tmp_path, ["a"], 1) / "a/00.png")
    encoders = []
    for resampling in ("bicubic", "bilinear"):
        pixels, path = load_encoder("pixels"), tmp_path / f"{resampling}.safetensors"
        card = pixels.card.but(preparation=Preparation(size=12, resampling=resampling))
        save_model(path, Contents(encoder=card), pixels.network)
        encoders.append(encoder := load_encoder(path))
        expected = Image.open(ref).resize((12, 12), Image.Resampling[resampling.upper()])
        assert encoder.rows([ref]).equal(pixels.run(np.asarray(expected)[None]))
    assert encoders[0].fingerprint != encoders[1].fingerprint


def test_encoders_keep_the_fingerprints_that_stored_results_name_them_by():
    assert load_encoder("pixels").fingerprint.startswith("16a895dd93")
    assert load_encoder(RELEASED / "project/runs/digits").fingerprint.startswith("6bead7a7d6")


def test_only_a_run_has_an_aggregation_and_gives_out_a_copy(trained):
    run = load_encoder(trained)
    learnt = run.network.model.aggregation.log_temperature.item()
    run.aggregation.log_temperature.zero_()
    assert run.aggregation.log_temperature.item() == learnt != 0
    assert load_encoder("pixels").aggregation is None
