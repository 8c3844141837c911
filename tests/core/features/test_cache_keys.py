"""Nothing is cached under the key of something else, even when files change while they are read."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from helagui.core import Preparation, UserError, load_encoder, open_dataset
from helagui.core.base.cache import Store
from helagui.core.base.files import file_digest
from helagui.core.features import precision
from helagui.core.features.families import family_of
from helagui.core.features.names import ENCODERS
from helagui.core.features.pretrained import Layers
from helagui.core.images import identity, preparation, thumbnails
from helagui.core.images.identity import check_images, digests
from helagui.core.model.resnet12 import Block
from helagui.core.runs.planning import plan_run
from helagui.core.training.inputs import feature_inputs, image_inputs
from helagui.core.training.preparation import Setup

CPU = torch.device("cpu")


@pytest.fixture(params=["new", "settled"])
def age(request, home, monkeypatch):
    """A file's times are trusted only once it has settled."""
    settling = {"new": 10**18, "settled": 0}[request.param]
    monkeypatch.setattr(identity, "SETTLING_NANOSECONDS", settling)


def paint(path, colour, side=16):
    Image.new("RGB", (side, side), colour).save(path)
    return str(path)


def once(monkeypatch, module, name, before=None, after=None):
    """Does something just before or after the next call of a function."""
    real = getattr(module, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(module, name, real)
        if before:
            before()
        value = real(*arguments, **options)
        if after:
            after()
        return value

    monkeypatch.setattr(module, name, interrupted)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_an_image_overwritten_as_it_is_decoded(tmp_path, age, monkeypatch, moment):
    ref, twin = paint(tmp_path / "a.bmp", "black"), paint(tmp_path / "twin.bmp", "black")
    encoder = load_encoder("pixels")
    once(monkeypatch, preparation, "load_image", **{moment: lambda: paint(ref, "white", 17)})
    assert encoder.rows([ref, twin]).mean(1).tolist() == [0.5, -0.5]
    again = [paint(tmp_path / "black.bmp", "black"), paint(tmp_path / "white.bmp", "white", 17)]
    assert encoder.rows(again).mean(1).tolist() == [-0.5, 0.5]


def test_an_image_that_vanishes_costs_its_twin_nothing(tmp_path, age, monkeypatch):
    refs = [paint(tmp_path / name, "black") for name in ("twin.bmp", "a.bmp")]
    once(monkeypatch, preparation, "load_image", before=lambda: os.remove(refs[1]))
    problems = {}
    ((readable, _),) = load_encoder("pixels").stream(refs, problems)
    assert (readable, problems) == (refs[:1], {refs[1]: "the file is missing"})


def test_an_image_that_keeps_changing_is_reported(tmp_path, age):
    ref, sides = paint(tmp_path / "a.bmp", "black"), iter(range(17, 99))
    with pytest.raises(UserError, match="still being written"):
        identity.read_with_digest(ref, lambda _: paint(ref, "black", next(sides)))


def test_a_check_describes_the_content_whose_hash_it_gives(tmp_path, age, monkeypatch):
    ref = paint(tmp_path / "a.bmp", "black")
    once(monkeypatch, identity, "decode", after=lambda: Path(ref).write_text("no image"))
    assert "not an image" in check_images([ref])[0].problem


def test_two_writes_in_one_tick_of_the_clock_have_two_hashes(tmp_path, home, monkeypatch):
    ref = paint(tmp_path / "a.bmp", "black")
    first = os.stat(ref)
    monkeypatch.setattr(identity, "os", SimpleNamespace(stat=lambda _: first))
    monkeypatch.setattr(
        identity, "time", SimpleNamespace(time_ns=lambda: first.st_ctime_ns + 10**9)
    )
    assert digests([ref]) == [check_images([ref])[0].digest] == [file_digest(ref)]
    paint(ref, "white")
    assert digests([ref]) == [check_images([ref])[0].digest] == [file_digest(ref)]


def test_a_settled_file_is_hashed_and_decoded_once(tmp_path, home, monkeypatch):
    monkeypatch.setattr(identity, "SETTLING_NANOSECONDS", 0)
    ref = paint(tmp_path / "a.bmp", "black")
    expected = digests([ref]), check_images([ref])
    for name in ("file_digest", "decode"):
        monkeypatch.delattr(identity, name)
    assert (digests([ref]), check_images([ref])) == expected


@pytest.mark.parametrize("look", [digests, lambda refs: thumbnails.thumbnails(refs)])
def test_a_folder_swapped_and_swapped_back_leaves_no_trace(tmp_path, home, monkeypatch, look):
    """Renaming a folder changes none of its files' times."""
    monkeypatch.setattr(identity, "SETTLING_NANOSECONDS", 0)
    for name, colour in (("here", "black"), ("there", "white")):
        (tmp_path / name).mkdir()
        paint(tmp_path / name / "a.bmp", colour, 200)

    def swap():
        for old, new in (("here", "aside"), ("there", "here"), ("aside", "there")):
            (tmp_path / old).rename(tmp_path / new)

    ref = str(tmp_path / "here/a.bmp")
    module, name = (identity, "file_digest") if look is digests else (thumbnails, "decode")
    once(monkeypatch, module, name, before=swap)
    look([ref])
    swap()
    assert digests([ref]) == [file_digest(ref)]
    assert thumbnails.thumbnails([ref])[ref].getpixel((0, 0)) == (0, 0, 0)


@pytest.mark.parametrize(
    "pack",
    [
        lambda dataset: image_inputs(dataset, Preparation(size=16), CPU),
        lambda dataset: feature_inputs(dataset, load_encoder("pixels"), CPU),
    ],
)
def test_a_training_pack_holds_the_images_that_its_key_names(tmp_path, age, write_classes, pack):
    dataset = open_dataset(write_classes(tmp_path / "data", "abcdef", 2))
    position = dataset.members[dataset.classes("train")[0]][0]
    file = Path(dataset.items[position].ref)
    original = file.read_bytes()
    paint(file, "white")
    with pytest.raises(UserError, match="has changed since the data set was opened"):
        pack(dataset)
    file.write_bytes(original)
    assert pack(dataset)[np.array([position])].std() > 0.1


def test_each_preparation_has_its_own_training_pack(tiles):
    cubic, linear = (
        image_inputs(tiles, Preparation(size=20, resampling=resampling), CPU).rows
        for resampling in ("bicubic", "bilinear")
    )
    assert (cubic != linear).any()


def test_weights_overwritten_before_or_after_loading(tmp_path, age):
    for seed, name in enumerate(("first", "second")):
        torch.manual_seed(seed)
        save_file(timm.create_model("test_resnet").state_dict(), tmp_path / f"{name}.safetensors")
    path = shutil.copy(tmp_path / "first.safetensors", tmp_path / "best.safetensors")
    unbuilt, built = (load_encoder(f"timm:test_resnet@{path}") for _ in range(2))
    ref = paint(tmp_path / "a.bmp", "red")
    expected = built.run(built.preparation.load(ref)[None])
    shutil.copy(tmp_path / "second.safetensors", path)
    with pytest.raises(UserError, match="has changed since it was chosen"):
        unbuilt.rows([ref])
    assert built.rows([ref]).equal(expected)


def test_a_run_adapts_the_weights_that_its_features_came_from(
    tiles, vit_weights, tmp_path, monkeypatch
):
    path = shutil.copy(vit_weights, tmp_path / "vit.safetensors")
    monkeypatch.setattr("helagui.core.training.preparation.feature_inputs", lambda *_: None)
    monkeypatch.setattr("helagui.core.training.preparation.Validation", lambda *_: None)
    settings = plan_run(tiles, "adapt", {"backbone": f"dinov2-small@{path}"}).settings
    setup = Setup(settings, tiles, CPU)
    with open(path, "r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"1234")
    with pytest.raises(UserError, match="has changed since it was chosen"):
        setup.network()


def test_what_the_first_release_cached_is_not_trusted(tmp_path, home):
    ref, encoder = paint(tmp_path / "a.bmp", "white"), load_encoder("pixels")
    Store("features", encoder.fingerprint).put({file_digest(ref): bytes(4 * 432)})
    assert encoder.rows([ref]).mean() == 0.5


def test_another_read_out_has_other_features(tmp_path, home, vit_weights, monkeypatch):
    ref, name = paint(tmp_path / "a.bmp", "red"), f"dinov2-small-layers@{vit_weights}"
    assert load_encoder(name).rows([ref]).shape == (1, 7 * 384)
    monkeypatch.setattr(Layers, "PARTS", Layers.PARTS[:2])
    assert load_encoder(name).rows([ref]).shape == (1, 2 * 384)


def test_a_runs_key_covers_the_code_of_its_backbone(trained, monkeypatch):
    before = load_encoder(trained).cache_key
    monkeypatch.setattr(Block, "forward", lambda self, maps: self.finish(self.residual(maps)))
    assert load_encoder(trained).cache_key != before


def test_each_precision_has_its_own_cache(vit_weights, monkeypatch):
    keys = {"layers": set(), "fast": set()}
    for bfloat16, x86 in ((True, True), (False, True), (False, False)):
        monkeypatch.setattr(precision, "has_fast_bfloat16", lambda _, answer=bfloat16: answer)
        monkeypatch.setattr(precision, "is_x86", lambda _, answer=x86: answer)
        for name, seen in keys.items():
            seen.add(load_encoder(f"dinov2-small-{name}@{vit_weights}").cache_key)
    assert [len(seen) for seen in keys.values()] == [1, 3]


def test_tf32_counts_as_another_precision(monkeypatch):
    family, gpu = family_of(ENCODERS["dinov2-small"].blueprint), torch.device("cuda")
    assert precision.precision_of(family, gpu) == ("float32", ("conv in tf32",))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    assert precision.precision_of(family, gpu) == precision.precision_of(family, CPU)
