import copy
import os
import shutil
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from helagui.core import UserError, load_encoder
from helagui.core.base.cache import cache_bytes, entry, trim_cache
from helagui.core.features import precision
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import family_of
from helagui.core.features.names import ENCODERS, find_card
from helagui.core.images.preparation import load_pixels


@pytest.fixture
def encoded(monkeypatch):
    """The size of every batch that goes through a network."""
    sizes, run = [], Encoder.run
    monkeypatch.setattr(
        Encoder, "run", lambda self, pixels: sizes.append(len(pixels)) or run(self, pixels)
    )
    return sizes


@pytest.fixture
def refs(tmp_path, home, write_classes):
    return sorted(map(str, write_classes(tmp_path / "images", ["a"], 4).glob("a/*")))


def test_no_image_is_encoded_twice_even_renamed_or_after_a_restart(refs, encoded):
    first = load_encoder("pixels").encode([*refs, refs[0]]).mean
    renamed = shutil.copy(refs[1], refs[1] + ".copy.png")
    again = load_encoder("pixels").encode([renamed, refs[0]]).mean
    assert sum(encoded) == 4
    assert again.equal(first[[1, 0]])


def test_a_stream_gives_each_readable_image_in_order(refs, tmp_path, write_classes, monkeypatch):
    monkeypatch.setattr("helagui.core.features.encoder.CACHED_A_PART", 25)
    encoder = load_encoder("pixels")
    encoder.encode(refs)
    new = sorted(map(str, write_classes(tmp_path / "more", ["b"], 40).glob("b/*")))
    readable, problems = [*refs, *new, refs[0]], {}
    parts = list(encoder.stream([*refs, gone := str(tmp_path / "gone"), *new, refs[0]], problems))
    assert [len(names) for names, _ in parts] == [19, 5, 16, 5]
    assert [name for names, _ in parts for name in names] == readable
    assert problems == {gone: "the file is missing"}
    expected = encoder.run(np.stack([load_pixels(ref, 12) for ref in readable]))
    assert torch.cat([features.mean for _, features in parts]).equal(expected)
    assert encoder.rows(readable).equal(expected)


def test_an_image_edited_in_place_is_encoded_again(refs, monkeypatch):
    monkeypatch.setattr("helagui.core.images.identity.SETTLING_NANOSECONDS", 0)
    encoder, before = load_encoder("pixels"), os.stat(refs[0])
    encoder.encode(refs)
    Image.new("RGB", (16, 16), "white").save(refs[0])
    os.utime(refs[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (encoder.encode(refs).mean[0] == 0.5).all()


@pytest.mark.parametrize("damage", ["garbage", "cut", "one value"])
def test_a_damaged_cache_rebuilds_itself(refs, home, damage):
    expected = load_encoder("pixels").encode(refs).mean
    for path in home.glob("cache/*/*.sqlite"):
        data = path.read_bytes()
        flipped = data.replace(expected[0].numpy().tobytes()[:16], bytes(16))
        assert flipped != data or path.parent.name != "features"
        path.write_bytes(
            {"garbage": b"x" * 999, "cut": data[:20_000], "one value": flipped}[damage]
        )
    assert load_encoder("pixels").encode(refs).mean.equal(expected)


def test_trimming_spares_what_is_in_use(home):
    old, new = entry("packs", "old"), entry("packs", "new")
    for path in (old, new):
        path.write_bytes(bytes(1000))
    os.utime(old, (0, 0))
    trim_cache(limit=0)
    assert (old.exists(), cache_bytes()) == (False, 1000)


def test_the_class_token_is_timms_own(refs, vit_weights):
    model = timm.create_model("vit_small_patch14_dinov2", img_size=224, checkpoint_path=vit_weights)
    image = torch.tensor(load_pixels(refs[0], 224)) / 255
    image = (image - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    features = load_encoder(f"dinov2-small@{vit_weights}").encode(refs[:1]).mean
    torch.testing.assert_close(features, model(image.permute(2, 0, 1)[None]), atol=1e-3, rtol=0)


def test_the_layers_read_out_and_its_heat_map(refs, vit_weights):
    encoder = load_encoder(f"dinov2-small-layers@{vit_weights}")
    features = encoder.encode(refs[:2]).mean
    assert features.shape == (2, 7 * 384)
    torch.testing.assert_close(features.norm(dim=1), torch.ones(2))
    lengths = features[0].view(7, 384).norm(dim=1)
    assert (lengths / lengths[0]).tolist() == pytest.approx([1, 0.8, 0.85, 0.85, 0.55, 2, 2.2])
    heat, opposite = (
        encoder.heat_map(refs[0], sign * (features[0] - features[1])) for sign in (1, -1)
    )
    assert (heat.shape, heat.min(), heat.max()) == ((16, 16), 0, pytest.approx(1))
    assert heat + opposite == pytest.approx(1, abs=1e-4)


class Operations(torch.overrides.TorchFunctionMode):
    """Notes each of torch's functions that is called, and the types that they give."""

    def __init__(self):
        self.names, self.types = [], set()

    def __torch_function__(self, function, types, arguments=(), options=None):
        output = function(*arguments, **options or {})
        self.names.append(function.__name__)
        self.types.add(getattr(output, "dtype", None))
        return output


@pytest.mark.parametrize("rounding", ["bfloat16", "int8"])
def test_the_fast_encoder_rounds_a_little_and_ignores_the_batch(
    refs, vit_weights, monkeypatch, rounding
):
    if rounding == "int8" and not torch.backends.mkl.is_available():
        pytest.skip("Only x86 processors multiply in bytes")
    monkeypatch.setattr(precision, "has_fast_bfloat16", lambda _: rounding == "bfloat16")
    names = ("dinov2-small-layers", "dinov2-small-fast")
    for name in names:  # Emulated bfloat16 takes seconds an image at the full size.
        small = ENCODERS[name].but(blueprint=ENCODERS[name].blueprint.but(size=56))
        monkeypatch.setitem(ENCODERS, name, small)
    pixels = np.stack([load_pixels(ref, 56) for ref in refs[:2]])
    exact, fast = (load_encoder(f"{name}@{vit_weights}") for name in names)
    for encoder, expected in ((exact, "float32"), (fast, rounding)):
        _ = encoder.network
        with Operations() as seen:
            encoder.run(pixels[:1])
        in_bytes = seen.names.count("qlinear_pointwise")
        assert in_bytes == (11 * 4 if expected == "int8" else 0)  # All blocks but the first.
        assert (torch.bfloat16 in seen.types) == (expected == "bfloat16")
        assert encoder.precision.layers == expected
    rounded = fast.run(pixels)
    errors = (rounded - exact.run(pixels)).norm(dim=1)
    assert 1e-3 < errors.min() <= errors.max() < 0.1
    assert (fast.run(pixels[:1]) - rounded[:1]).norm() < 0.01
    assert copy.deepcopy(fast.network).state_dict().keys() == fast.network.state_dict().keys()


def test_any_timm_model_with_local_weights(refs, tmp_path):
    model = timm.create_model("test_resnet")
    torch.save(model.state_dict(), tmp_path / "a.pth")
    encoder = load_encoder(f"timm:test_resnet@{tmp_path / 'a.pth'}")
    config = model.pretrained_cfg
    image = torch.tensor(load_pixels(refs[0], config["input_size"][-1])) / 255
    image = (image - torch.tensor(config["mean"])) / torch.tensor(config["std"])
    expected = model.eval().forward_head(model.forward_features(image.permute(2, 0, 1)[None]), True)
    torch.testing.assert_close(encoder.encode(refs).mean[:1], expected, atol=1e-4, rtol=0)
    with pytest.raises(UserError, match="does not hold weights for dinov2-small"):
        load_encoder(f"dinov2-small@{tmp_path / 'a.pth'}").encode(refs)


@pytest.mark.parametrize("name", ["nonsense", "timm:nonsense", "timm:resnet18.nonsense"])
def test_unknown_names(name):
    with pytest.raises(UserError, match=r"no (encoder|model) named"):
        load_encoder(name)


@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: data[:-4] + b"1234"])
def test_a_damaged_model_file_says_so(trained, tmp_path, damage):
    (tmp_path / "m.safetensors").write_bytes(damage((trained / "best.safetensors").read_bytes()))
    with pytest.raises(UserError, match="is damaged"):
        load_encoder(tmp_path / "m.safetensors")


DOWNLOAD = """
import sys
from helagui.core.base.progress import Cancelled, listening
from helagui.core.features.families import family_of
from helagui.core.features.names import find_card
from helagui.core.features.weights import HubFile

def attempt(repository, cancel=False):
    def listen(stage, done, total):
        if cancel and total and not done:
            print(total, 'MB')
        if cancel and done:
            raise Cancelled
    try:
        with listening(listen):
            print(HubFile(repository).fetch().stat().st_size)
    except BaseException as error:
        print(type(error).__name__, error)

attempt("timm/good", cancel=True)
attempt("timm/good")
attempt("timm/good")
attempt("timm/down")
attempt("timm/gated")
"""


def test_weights_download_once_and_can_be_cancelled(tmp_path, serve, spawn):
    size, fetched = 25 << 20, []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if "good" in self.path else 403)
            if "gated" in self.path:
                self.send_header("X-Error-Code", "GatedRepo")
            for header in (("Content-Length", size), ("ETag", '"1"'), ("X-Repo-Commit", "a" * 40)):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            fetched.append(self.path)
            self.do_HEAD()
            self.wfile.write(bytes(size))

    environment = os.environ | {
        "HF_ENDPOINT": serve(Hub),
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HOME": str(tmp_path),
    }
    lines = spawn("-c", DOWNLOAD, env=environment).communicate()[0].splitlines()
    assert lines[:4] == ["27 MB", "Cancelled ", str(size), str(size)]
    assert "Check the network" in lines[4]
    assert "timm/gated is gated" in lines[5]
    assert sum("good" in path for path in fetched) == 2


def test_what_would_be_downloaded_is_known_without_the_network_or_torch(tmp_path, spawn):
    code = (
        "import sys; from helagui.core.features.names import pending_download as pending;"
        "found = [pending(name) for name in ('siglip', 'dinov2-small', 'pixels', 'a/run')];"
        "print(*(file and file.megabytes for file in found), 'torch' in sys.modules)"
    )
    cached = tmp_path / "models--timm--vit_small_patch14_dinov2.lvd142m"
    for path, text in (("refs/main", "abc"), ("snapshots/abc/model.safetensors", "weights")):
        (cached / path).parent.mkdir(parents=True)
        (cached / path).write_text(text)
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    said = spawn("-c", code, env=environment).communicate()[0]
    assert said.split() == ["813", "None", "None", "None", "False"]


def test_a_timm_model_is_fetched_from_where_timm_says():
    family = family_of(find_card("timm:rdnet_small.nv_in1k").blueprint)
    assert family.checkpoint().repository == "naver-ai/rdnet_small.nv_in1k"


def test_hiera_has_a_heat_map():
    with torch.device("meta"):
        network = family_of(find_card("timm:hiera_tiny_224").blueprint).build()
        assert network.heat(torch.rand(1, 3, 224, 224), torch.rand(768)).shape == (1, 7, 7)
