"""A set's scale and channels, from its examples to every use of the classifier."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tifffile
from PIL import Image

from helagui.core import (
    Protocol,
    evaluate,
    export_classifier,
    fit_classifier,
    load_classifier,
    load_encoder,
    open_dataset,
    train,
)
from helagui.core.export.onnx_file import onnx_input

EPISODES = Protocol(shots=3, queries=2, episodes=20)
RELEASED = Path(__file__).parents[1] / "fixtures/format-1/classifier.safetensors"


def write(root, levels, count=5):
    """`levels` gives each class the brightness of each of its channels."""
    random = np.random.default_rng(0)
    for name, means in levels.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            values = np.reshape(means, (-1, 1, 1)) * random.uniform(0.9, 1.1, (len(means), 16, 16))
            path = root / name / f"{number}.tif"
            tifffile.imwrite(path, values.astype("u2"), imagej=True, metadata={"axes": "CYX"})
    return root


@pytest.fixture
def brightness(tmp_path):
    return write(tmp_path / "set", {"dim": [850], "bright": [3400]})


def accuracy(root, **options):
    return evaluate(
        open_dataset(root, **options), load_encoder("pixels"), EPISODES
    ).summary.accuracy


def test_brightness_tells_classes_apart(brightness):
    assert accuracy(brightness) == 100


@pytest.mark.parametrize("count", [2, 4, 7])
def test_each_channel_reaches_the_classifier(tmp_path, count):
    root = write(tmp_path, {f"c{n}": 300 + 2000 * np.eye(count)[n] for n in range(count)})
    assert accuracy(root) == 100
    assert accuracy(root, channels="1") < 80 or count == 2


def test_channels_that_would_mix_to_one_colour_stay_apart(tmp_path):
    root = write(tmp_path, {"a": [2000, 0, 2000, 0], "b": [0, 0, 0, 2000]})
    assert accuracy(root) == 100
    assert accuracy(root, channels="1=red,2=green,3=blue,4=magenta") < 80


def test_a_saved_classifier_reads_a_lone_image_on_its_scale(brightness, tmp_path):
    export_classifier(fit_classifier(brightness, "pixels"), tmp_path / "c.safetensors")
    classifier = load_classifier(tmp_path / "c.safetensors")
    together = classifier.predict(brightness)
    for file, shares in zip(together.files, together.probabilities, strict=True):
        alone = classifier.predict(file)
        assert alone.labels == [Path(file).parent.name]
        assert alone.probabilities[0] == pytest.approx(shares, abs=1e-5)


def test_queries_and_test_images_have_no_say_in_the_scale(tmp_path):
    write(tmp_path / "train", {"a": [300], "b": [900]})
    write(tmp_path / "test", {"a": [301], "b": [40000]})
    (channel,) = fit_classifier(tmp_path, "pixels").encoder.preparation.rendering.channels
    assert channel.white == 1023


def test_a_query_with_other_channels_is_skipped(tmp_path):
    classifier = fit_classifier(write(tmp_path / "a", {"a": [9] * 4, "b": [900] * 4}), "pixels")
    said = classifier.predict(write(tmp_path / "b", {"a": [9, 9]}, 1))
    assert list(said.skipped.values()) == ["it has 2 channels, and the classifier's images have 4"]


def test_onnx_takes_raw_values_and_says_so(tmp_path):
    root = write(tmp_path / "set", {"a": [900, 50, 9, 9, 700], "b": [900, 50, 9, 9, 30000]})
    export_classifier(fit_classifier(root, "pixels"), tmp_path / "c.safetensors")
    classifier = load_classifier(tmp_path / "c.safetensors")
    export_classifier(classifier, tmp_path / "c.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "c.onnx")
    assert "float32, N x H x W x 5" in session.get_modelmeta().custom_metadata_map["input"]
    said = classifier.predict(root)
    values = np.stack([tifffile.imread(file).transpose(1, 2, 0) for file in said.files])
    assert np.array_equal(onnx_input(session, said.files[0]), values[:1])
    shares = session.run(None, {"image": values.astype("f4")})[0]
    assert shares == pytest.approx(said.probabilities, abs=1e-3)


def test_a_released_classifier_still_reads_the_first_page_on_its_own_scale(tmp_path):
    planes = np.random.default_rng(0).integers(1000, size=(3, 16, 16)).astype("u2")
    planes[2] += 3000
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "ZYX"})
    Image.fromarray((planes[0] * (255 / 1023) + 0.5).astype("u1")).save(tmp_path / "a.png")
    export_classifier(load_classifier(RELEASED), again := tmp_path / "again.safetensors")
    for file in (RELEASED, again):
        stack, picture = load_classifier(file).encoder.rows([str(p) for p in tmp_path.glob("a.*")])
        assert stack.allclose(picture, atol=1e-5)


def test_a_run_keeps_the_scale_of_its_training_classes(tmp_path, tiny):
    write(tmp_path / "set/train", {f"t{n}": [200 * n + 100, 50] for n in range(4)}, 8)
    write(tmp_path / "set/val", {f"v{n}": [200 * n + 150, 50] for n in range(2)}, 8)
    write(tmp_path / "set/test", {f"x{n}": [1000 * n + 500, 50] for n in range(2)}, 8)
    dataset = open_dataset(tmp_path / "set", channels="1")
    settings = {
        key: value for key, value in tiny.items() if key not in ("ways", "shots", "queries")
    }
    run = load_encoder(train(dataset, tmp_path / "run", **settings))
    assert run.preparation.rendering.colours == ["white", ""]
    assert run.preparation.rendering.channels[0].white == 1023
    for options in ({}, {"channels": "1"}):
        fitted = fit_classifier(tmp_path / "set/test", run, **options)
        assert fitted.encoder.preparation == run.preparation
    other = write(tmp_path / "other", {"a": [20000, 50], "b": [50000, 50]})
    assert fit_classifier(other, run).encoder.preparation.rendering.channels[0].white == 65535


def test_the_command_line_shows_and_takes_the_scale(cli, brightness, tmp_path):
    assert cli("data", brightness, "--json")["channels"][0]["white"] == 4095
    shutil.copy(brightness / "dim/0.tif", query := tmp_path / "query.tif")
    file = tmp_path / "c.safetensors"
    cli("export", brightness, "--encoder", "pixels", "--scale", "100:5000", "--out", file)
    assert cli("predict", file, query, "--json")["predictions"][0]["prediction"] == "dim"
    assert "black to white is 100 to 5000" in cli.stderr
    assert "its own" in cli("predict", file, query, "--scale", "0:9", fails=True)
    asked = ("evaluate", brightness, "--encoder", "pixels", "--shots", 3, "--queries", 2, "--json")
    usual, clipped = cli(*asked), cli(*asked, "--scale", "0:500")
    assert (usual["accuracy"], clipped["accuracy"]) == (100, 50)
    assert usual["id"] != clipped["id"]
