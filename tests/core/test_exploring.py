import shutil
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
import tifffile
import torch
from PIL import Image
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from helagui.core import (
    FAMILIES,
    Blueprint,
    Card,
    Family,
    UserError,
    cluster,
    examples_from_names,
    fit_classifier,
    load_encoder,
    search,
    similar,
)
from helagui.core.classify import clusters
from helagui.core.classify.words import WordSearch
from helagui.core.features.text_tower import TextTower
from helagui.core.images.refs import RefTable

HUES = {"red": (1, -1, -1), "green": (-1, 1, -1), "blue": (-1, -1, 1)}


def kinds(files):
    return {Path(file).parent.name for file in files}


@pytest.mark.parametrize("sample", [1500, 40])
def test_clusters_find_the_classes(tmp_path, write_classes, cli, monkeypatch, sample):
    monkeypatch.setattr(clusters, "SAMPLE", sample)
    for name, size in {"ant": 12, "bee": 40, "cow": 20}.items():
        write_classes(tmp_path, [name], size, seed=size)
    (tmp_path / "ant/broken.png").write_text("")
    said = cli("cluster", tmp_path, "--count", "3", "--encoder", "pixels", "--json")
    assert [kinds(own) for own in said["clusters"]] == [{"bee"}, {"cow"}, {"ant"}]
    assert (sum(map(len, said["clusters"])), len(said["skipped"])) == (72, 1)
    assert cluster(tmp_path, 3, "pixels").clusters == said["clusters"]
    suggested = cluster(tmp_path, encoder="pixels").clusters
    assert 3 <= len(suggested) <= 7
    assert all(len(kinds(own)) == 1 for own in suggested)


def test_the_most_typical_image_comes_first_and_then_varied_ones(tmp_path, write_classes):
    write_classes(tmp_path / "noisy", ["ant", "bee"], 10, noise=45)
    write_classes(tmp_path / "clear", ["ant", "bee"], 4, seed=1, noise=5)
    for own in cluster(tmp_path, 2, "pixels").clusters:
        assert [Path(file).parts[-3] for file in own[:5]] == ["clear", *["noisy"] * 4]
        assert len(set(own)) == 14


def test_tiny_piles_and_copies(tmp_path, write_classes, cli):
    files = sorted(write_classes(tmp_path, ["ant"], 3).glob("*/*"))
    assert [len(cluster(files[:n], 5, "pixels").clusters) for n in (1, 2, 3)] == [1, 2, 3]
    copies = [shutil.copy(files[0], tmp_path / f"{n}.png") for n in range(9)]
    assert [len(cluster(copies, n, "pixels").clusters) for n in (None, 3)] == [1, 1]
    assert "Ask for 1 to" in cli("cluster", tmp_path, "--count", "0", fails=True)
    files[0].write_text("")
    assert "None of the" in cli("cluster", files[0], "--encoder", "pixels", fails=True)


def test_a_deep_pile_is_read_on_one_scale(tmp_path):
    rng = np.random.default_rng(0)
    for name, level in {"dim": 850, "bright": 3400}.items():
        (tmp_path / name).mkdir()
        for number in range(12):
            values = rng.normal(level, 40, (16, 16)).astype(np.uint16)
            tifffile.imwrite(tmp_path / name / f"{number}.tif", values)
    assert [len(kinds(own)) for own in cluster(tmp_path, 2, "pixels").clusters] == [1, 1]
    assert len(cluster(tmp_path, 2, "pixels", scale="0:100").clusters) == 1  # All are white.


def test_similar_images_come_first_without_the_image_itself(tmp_path, write_classes):
    write_classes(tmp_path, ["ant", "bee"], 5)
    matches = similar(tmp_path / "bee/00.png", tmp_path, encoder="pixels").matches
    assert (len(matches), kinds(match.file for match in matches[:4])) == (9, {"bee"})
    assert similar(tmp_path / "bee/00.png", tmp_path, 3, "pixels").matches == matches[:3]


class Hues(Family):
    """One pixel, and three words."""

    network = "helagui.core.features.network:Pixels"
    has_text_tower = True
    encoders: ClassVar = {"siglip": Card(title="Hues", blueprint=Blueprint(kind="siglip", size=1))}

    def text_tower(self):
        return lambda texts: torch.tensor([HUES[text.split()[-1]] for text in texts]).float()


@pytest.fixture
def swatches(tmp_path, monkeypatch):
    monkeypatch.setitem(FAMILIES._entries, "siglip", Hues)
    for name in ("red", "green"):
        (tmp_path / name).mkdir()
        for number in range(7):  # The first is the purest.
            colour = (128 + 60 * np.array(HUES[name]) + [0, 0, 8 * number]).tolist()
            Image.new("RGB", (8, 8), tuple(colour)).save(tmp_path / name / f"{number}.png")
    return tmp_path


def test_a_search_gives_the_best_first(swatches, cli):
    matches = cli("search", "green", swatches, "--json")["matches"]
    assert [m["file"] for m in matches[:7]] == sorted(map(str, swatches.glob("green/*")))
    assert matches[0]["score"] == pytest.approx(1, abs=0.01)
    assert [match._asdict() for match in search("green", swatches, 2).matches] == matches[:2]
    assert "Give some words" in cli("search", " ?", swatches, fails=True)
    with pytest.raises(UserError, match="cannot search by words"):
        WordSearch(load_encoder("pixels"), RefTable())


def test_a_search_covers_the_images_that_are_ready(swatches):
    refs = RefTable().add(sorted(map(str, swatches.glob("*/*"))))
    finder = WordSearch(load_encoder("siglip"), refs.table)
    assert not finder.search("red", refs).files
    list(finder.features.encode(refs[5:9]))
    assert list(finder.search("red", refs).files) == [refs[7], refs[8], refs[5], refs[6]]


def test_a_class_starts_from_its_name_for_any_encoder(swatches, caplog):
    own = [str(swatches / "green/6.png")]
    support = examples_from_names({"red": [], "green": own, "blue": []}, swatches)
    assert (support["green"], support["blue"], kinds(support["red"])) == (own, [], {"red"})
    assert "blue" in caplog.text
    said = fit_classifier(examples_from_names(["red", "green"], swatches), "pixels")
    assert said.predict(swatches).labels == ["green"] * 7 + ["red"] * 7


def test_the_text_tower_is_a_pre_norm_transformer_read_at_its_last_token(tmp_path):
    """Against torch's own layer, whose attention names its weights as open_clip's does."""
    torch.manual_seed(0)
    nn, width = torch.nn, 128
    layer = nn.TransformerEncoderLayer(width, 2, 4 * width, 0, "gelu", 1e-6, True, True)
    parts = {
        "token_embedding": nn.Embedding(5, width),
        "ln_final": nn.LayerNorm(width, 1e-6),
        "text_projection": nn.Linear(width, width),
    }
    block = {"attn": layer.self_attn, "ln_1": layer.norm1, "ln_2": layer.norm2}
    block |= {"mlp.c_fc": layer.linear1, "mlp.c_proj": layer.linear2}
    named = parts | {f"transformer.resblocks.0.{name}": part for name, part in block.items()}
    state = {f"text.{n}.{k}": v for n, part in named.items() for k, v in part.state_dict().items()}
    places = state["text.positional_embedding"] = torch.randn(64, width)
    save_file(state | {"visual.other": torch.ones(1)}, tmp_path / "towers.safetensors")
    words = Tokenizer(models.WordLevel({"?": 0, "</s>": 1, "red": 2, "apple": 3}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.save(str(tmp_path / "tokenizer.json"))

    tower = TextTower.load(tmp_path / "towers.safetensors", tmp_path / "tokenizer.json")
    tokens = torch.tensor([[2, 3, *[1] * 62], [*[2] * 63, 1]])
    hidden = layer(parts["token_embedding"](tokens) + places)[:, -1]
    expected = parts["text_projection"](parts["ln_final"](hidden))
    torch.testing.assert_close(tower(["Red_Apple!", "red " * 99]), expected, atol=1e-4, rtol=0)
