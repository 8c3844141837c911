"""Encoder families from outside, added as a user would add them."""

import json
import os
import re
from pathlib import Path

import pytest
import torch

from helagui.core import (
    FAMILIES,
    HEADS,
    Protocol,
    UserError,
    evaluate,
    export_classifier,
    fit_classifier,
    load_classifier,
    load_encoder,
    train,
)
from helagui.core.export.onnx_file import run_onnx
from helagui.core.features.names import ENCODERS, find_card
from helagui.core.runs.settings import Settings
from helagui.core.training.preparation import is_frozen

MANUAL = (Path(__file__).parents[3] / "docs/library.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
(DOCUMENTED,) = (example for example in EXAMPLES if "FAMILIES" in example)
WITH_WEIGHTS = """
from pathlib import Path

import torch

from helagui.core import FAMILIES, Blueprint, Card, Family, Network

assert "pixels" in FAMILIES.names()
GAIN = 4


def centred(images):
    return GAIN * (images - 0.5)


class Filters(Network):
    features = patch_channels = 24

    def __init__(self, blueprint, weights):
        super().__init__(blueprint)
        self.filters = torch.nn.Conv2d(3, 24, 8, stride=4)
        if weights:
            self.filters.load_state_dict(torch.load(weights))

    def with_patches(self, images):
        patches = self.filters(centred(images))
        return patches.mean((2, 3)), patches

    def forward(self, images):
        return self.with_patches(images)[0]


@FAMILIES.register("filters")
class FilterFamily(Family):
    network = Filters
    has_patches = True
    encoders = {
        name: Card(title=name, blueprint=Blueprint(kind="filters", model=name, size=16))
        for name in ("filters", "chance")
    }

    def find_weights(self):
        if self.blueprint.model == "filters":
            return Path(__file__).with_name("filters.pt")
"""


@pytest.fixture
def install(tmp_path, monkeypatch, home):
    """Names a plug-in with this source in place of any other; with none, removes it."""
    built_in = dict(FAMILIES._entries)
    torch.manual_seed(1)
    torch.save(torch.nn.Conv2d(3, 24, 8).state_dict(), tmp_path / "filters.pt")

    def install(source=""):
        path = tmp_path / f"plugin{len(list(tmp_path.glob('*.py')))}.py"
        path.write_text(source)
        monkeypatch.setattr(FAMILIES, "_entries", dict(built_in))
        monkeypatch.setenv("HELAGUI_PLUGINS", str(path))

    return install


@pytest.fixture
def support(tmp_path, write_classes):
    return write_classes(tmp_path / "support", ["ant", "bee", "cow"], 4)


@pytest.fixture
def queries(tmp_path, write_classes):
    folder = write_classes(tmp_path / "queries", ["ant", "bee", "cow"], 1, seed=1)
    return sorted(map(str, folder.glob("*/*")))


@pytest.mark.parametrize(("source", "name"), [(DOCUMENTED, "colours"), (WITH_WEIGHTS, "filters")])
def test_a_family_from_outside_in_the_library(
    install, support, queries, tiles, tmp_path, source, name
):
    assert name not in ENCODERS
    install(source)
    assert list(ENCODERS)[:7] == [
        *(
            f"dinov2-{end}"
            for end in ("small-layers", "small-fast", "base-layers", "small", "base")
        ),
        "siglip",
        "pixels",
    ]
    assert name in list(ENCODERS)
    classifier = fit_classifier(support, name)
    expected = classifier.predict(queries)
    assert expected.labels == ["ant", "bee", "cow"]
    for suffix in ("safetensors", "onnx"):
        export_classifier(classifier, tmp_path / f"model.{suffix}")
    protocol = Protocol(shots=5, episodes=10)
    accuracy = evaluate(tiles, load_encoder(name), protocol).summary.accuracy

    (tmp_path / "filters.pt").unlink()
    loaded = load_classifier(tmp_path / "model.safetensors")
    assert loaded.predict(queries).probabilities == pytest.approx(expected.probabilities, abs=1e-4)
    assert evaluate(tiles, loaded.encoder, protocol).summary.accuracy == accuracy

    install()
    shares, _ = run_onnx(tmp_path / "model.onnx", queries)
    assert shares == pytest.approx(expected.probabilities, abs=0.01)
    with pytest.raises(UserError, match=f"model.safetensors.*family '{name}' is not installed"):
        load_classifier(tmp_path / "model.safetensors")


def test_a_family_from_outside_on_the_command_line(install, support, queries, tmp_path, cli, spawn):
    install(DOCUMENTED)
    model = tmp_path / "model.safetensors"
    for path in (model, tmp_path / "model.onnx"):
        cli("export", support, "--out", path, "--encoder", "colours")
    cli("predict", model, *queries, "--out", tmp_path / "said.csv")
    rows = (tmp_path / "said.csv").read_text().splitlines()[1:]
    assert [row.split(",")[1] for row in rows] == ["ant", "bee", "cow"]
    command = ["evaluate", "digits", "--episodes", "10", "--json", "--encoder"]
    by_name = cli(*command, "colours")
    from_file = json.loads(spawn("-m", "helagui", *command, model).communicate()[0])
    assert from_file["accuracy"] == by_name["accuracy"]
    install()
    assert "HELAGUI_PLUGINS" in cli("predict", model, *queries, fails=True)


def test_the_manuals_head_takes_its_parameter(install, support, queries, monkeypatch):
    monkeypatch.setattr(HEADS, "_entries", dict(HEADS._entries))
    (head,) = (example for example in EXAMPLES if "Parameter" in example)
    install(DOCUMENTED + head)
    usual, sharp = (fit_classifier(support, "colours", h) for h in ("soft", "soft:sharpness=20"))
    assert sharp.predict(queries).labels == ["ant", "bee", "cow"]
    torch.testing.assert_close(sharp.scorer.directions, 2 * usual.scorer.directions)


def test_a_family_with_patches_can_be_adapted(install, tiles, tiny, tmp_path, queries):
    install(WITH_WEIGHTS)
    run = train(tiles, tmp_path / "run", preset="adapt", backbone="filters", **tiny)
    encoder = load_encoder(run)
    assert encoder.encode(queries).variance.shape == (3, 24)
    saved = torch.load(tmp_path / "filters.pt")["weight"]
    assert encoder.network.frozen.encoder.filters.weight.equal(saved)
    install()
    with pytest.raises(UserError, match="family 'filters' is not installed"):
        load_encoder(run)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("GAIN = 4", "\n# A comment.\nGAIN = 4", True),
        ("GAIN = 4", "GAIN = 5", False),
        ("images - 0.5", "images + 0.5", False),
        ("stride=4", "stride=2", False),
        ("patches.mean(", "patches.amax(", False),
    ],
)
def test_editing_a_network_renews_its_cache(install, queries, old, new, same):
    install(WITH_WEIGHTS)
    before = load_encoder("filters")
    rows = before.rows(queries)
    install(WITH_WEIGHTS.replace(old, new))
    after = load_encoder("filters")
    assert after.rows(queries).equal(rows) == same
    assert (after.cache_key == before.cache_key) == same
    assert after.fingerprint == before.fingerprint


def test_weights_left_to_chance_are_the_same_each_time(install):
    install(WITH_WEIGHTS)
    weights = []
    for seed in (1, 2):
        torch.manual_seed(seed)
        weights.append(load_encoder("chance").network.filters.weight)
    assert weights[0].equal(weights[1])


def test_only_encoders_with_patches_are_adapted():
    names = ["dinov2-small", "dinov2-base-layers@a.pth", "pixels", "resnet12", "timm:resnet18"]
    assert [name for name in names if is_frozen(Settings(backbone=name))] == names[:2]


def test_any_dinov2_from_timm_is_read_at_224_pixels():
    assert find_card("timm:vit_large_patch14_reg4_dinov2").blueprint.size == 224


def test_listing_the_encoders_imports_no_torch(spawn):
    code = (
        "import sys; from helagui.core.features.names import ENCODERS;"
        "print(len(dict(ENCODERS)), 'torch' in sys.modules)"
    )
    assert spawn("-c", code).communicate()[0].split() == ["7", "False"]


def test_cache_keys_are_the_same_in_another_process(trained, vit_weights, spawn):
    names = [str(trained), f"dinov2-small-fast@{vit_weights}"]
    code = (
        "import sys; from helagui.core import load_encoder;"
        "print(*(load_encoder(name).cache_key for name in sys.argv[1:]), 'timm' in sys.modules)"
    )
    child = spawn("-c", code, *names, env=os.environ | {"PYTHONHASHSEED": "7"})
    keys = [load_encoder(name).cache_key for name in names]
    assert child.communicate()[0].split() == [*keys, "False"]
