"""Deep images, stacks, channels, DICOM, and files that are not read."""

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from helagui.core import Preparation, UserError, load_image, open_dataset
from helagui.core.data.imports import gather_images, with_more_pages
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.loading import UnreadableImage, load_raster
from helagui.core.images.survey import Survey
from helagui.core.images.thumbnails import thumbnails

RAMP = np.tile(np.linspace(0, 1, 16), (16, 1))


def tiff(path, values, **options):
    tifffile.imwrite(path, values, **options)
    return str(path)


def prepared(refs, **options):
    options = ImageOptions(**options)
    rendering = Survey.of(refs, options.planes).rendering(options)
    return Preparation(size=16, planes=options.planes, rendering=rendering)


def grey(ref):
    return np.asarray(load_image(ref), float)[..., 0]


@pytest.mark.parametrize(
    ("dtype", "dim", "bright"),
    [
        ("u2", (700, 1000), (2800, 4000)),
        ("u2", (5, 15), (40, 60)),
        ("u2", (30000, 30100), (30400, 30500)),
        ("i2", (-900, -800), (100, 300)),
        ("f4", (0.001, 0.002), (0.006, 0.007)),
        ("f4", (200, 300), (800, 900)),
    ],
)
def test_one_scale_keeps_dim_images_darker(tmp_path, dtype, dim, bright):
    refs = [
        tiff(tmp_path / f"{n}.tif", (low + RAMP * (high - low)).astype(dtype))
        for n, (low, high) in enumerate((dim, bright))
    ]
    darker, lighter = map(prepared(refs).load, refs)
    assert darker.max() + 60 < lighter.min()
    assert np.ptp(darker) > 10


def test_a_hot_pixel_and_a_gap_do_not_flatten_the_set(tmp_path):
    values = (RAMP * 1000).astype("f4")
    values[3, 3], values[:4, 8:] = 65535, -9999
    ref = tiff(tmp_path / "a.tif", values)
    assert np.ptp(prepared([ref]).load(ref)[8]) > 100


def test_very_dim_images_keep_their_detail_beside_bright_ones(tmp_path):
    tops = (200, 200, 60000)
    refs = [tiff(tmp_path / f"{n}.tif", (RAMP * top).astype("u2")) for n, top in enumerate(tops)]
    assert len(np.unique(prepared(refs).load(refs[0]))) > 10


def test_a_deep_photo_keeps_its_colours_and_transparency(tmp_path):
    values = np.zeros((16, 16, 4), "u2")
    values[:, :8] = (60000, 15000, 4000, 65535)
    ref = tiff(tmp_path / "a.tif", values, photometric="rgb", extrasamples=["unassalpha"])
    assert np.array_equal(prepared([ref]).load(ref), load_image(ref))
    assert load_image(ref).getpixel((15, 0)) == (255, 255, 255)


def test_thumbnails_of_dim_images_are_visible_and_still_dimmer(tmp_path):
    tops = (12, 60000)
    refs = [tiff(tmp_path / f"{n}.tif", (RAMP * top).astype("u2")) for n, top in enumerate(tops)]
    dim, bright = (np.asarray(image) for image in thumbnails(refs, prepared(refs)).values())
    assert 90 < dim.max() < bright.max() - 90
    assert np.asarray(thumbnails(refs[:1])[refs[0]]).max() > 90


WRITERS = {
    "imagej": lambda axes: {"imagej": True, "metadata": {"axes": axes}},
    "ome": lambda axes: {"ome": True, "photometric": "minisblack", "metadata": {"axes": axes}},
    "shaped": lambda axes: {"photometric": "minisblack", "metadata": {"axes": axes}},
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_axes_say_what_is_a_channel_and_what_is_projected(tmp_path, writer, dtype):
    values = np.random.default_rng(0).integers(200, size=(2, 3, 5, 8, 9)).astype(dtype)
    ref = tiff(tmp_path / "a.tif", values, **WRITERS[writer]("TZCYX"))
    raster = load_raster(ref, planes="max")
    assert np.array_equal(raster.values, values.max((0, 1)).transpose(1, 2, 0))
    assert raster.pages == 1
    assert not with_more_pages([ref])


@pytest.mark.parametrize("change", [500, -500], ids=["bright", "dark"])
@pytest.mark.parametrize("how", ["whole", "bare", "plane by plane"])
def test_every_plane_of_a_stack_counts(tmp_path, how, change):
    planes = np.full((5, 16, 16), 500, "i2")
    planes[3, :8] += change
    if how == "plane by plane":
        for plane in planes:
            tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    else:
        tiff(tmp_path / "a.tif", planes, metadata=None if how == "bare" else {})
    pixels = grey(tmp_path / "a.tif")
    assert np.sign(change) * (pixels[0, 0] - pixels[-1, 0]) > 10


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(("count", "kind"), [(2, "minisblack"), (4, "rgb"), (13, "minisblack")])
def test_samples_are_channels_even_if_one_is_called_alpha(tmp_path, planar, count, kind):
    values = np.random.default_rng(0).integers(3000, size=(16, 16, count)).astype("u2")
    stored = values if planar == "contig" else values.transpose(2, 0, 1)
    ref = tiff(tmp_path / "a.tif", stored, photometric=kind, planarconfig=planar)
    assert np.array_equal(load_raster(ref).values, values)


def test_channels_in_a_file_that_does_not_name_its_axes(tmp_path):
    values = np.random.default_rng(0).integers(3000, size=(20, 24, 5)).astype("u2")
    assert np.array_equal(load_raster(tiff(tmp_path / "a.tif", values)).values, values)
    pages = tiff(tmp_path / "b.tif", values.transpose(2, 0, 1))
    assert np.array_equal(load_raster(pages, planes="none").values, values)


def test_chosen_channels_take_their_colours_and_scales(tmp_path):
    values = np.full((4, 16, 16), np.reshape([100, 200, 300, 400], (4, 1, 1)), "u2")
    ref = tiff(tmp_path / "a.tif", values, **WRITERS["imagej"]("CYX"))
    pixels = prepared([ref], channels="4=blue,1=red", scale="0:400,0:500").load(ref)
    assert tuple(pixels[0, 0]) == (51, 0, 255)
    with pytest.raises(UserError, match="no channel 5"):
        prepared([ref], channels="5")


def test_a_channel_of_an_ordinary_picture_can_be_chosen(tmp_path):
    Image.new("RGB", (16, 16), (10, 99, 200)).save(ref := str(tmp_path / "a.png"))
    assert tuple(prepared([ref], channels="2").load(ref)[0, 0]) == (99, 99, 99)


@pytest.mark.parametrize(
    "options",
    [{"scale": "5:1"}, {"scale": "9"}, {"scale": "0:inf"}, {"channels": "0"}, {"channels": "1=x"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(UserError, match=next(iter(options))):
        ImageOptions.checked(options)


def scan_of(values, kind="MONOCHROME2", **tags):
    scan = pydicom.Dataset()
    scan.SOPClassUID = uid.SecondaryCaptureImageStorage
    scan.set_pixel_data(values, kind, 8 if values.itemsize == 1 else 12)
    scan.update(tags)
    return scan


def saved(scan, path):
    scan.save_as(path, enforce_file_format=True)
    return str(path)


STORED = (RAMP * 4095).astype("u2")
LUNG = {
    "RescaleSlope": 1,
    "RescaleIntercept": -1024,
    "WindowCenter": [0, 9],
    "WindowWidth": [2000, 9],
}


def test_dicom_is_rescaled_windowed_and_inverted(tmp_path):
    plain = saved(scan_of(STORED, **LUNG), tmp_path / "a.dcm")
    expected = ((STORED - 1024.0 + 1000) / 2000).clip(0, 1) * 255
    assert np.abs(grey(plain) - expected).max() <= 1
    assert np.array_equal(load_raster(plain).values[..., 0], STORED - 1024.0)
    inverted = saved(scan_of(STORED, "MONOCHROME1", **LUNG), tmp_path / "b.dcm")
    assert np.abs(grey(inverted) - (255 - expected)).max() <= 1
    bare = saved(scan_of(4095 - STORED, "MONOCHROME1"), tmp_path / "c.dcm")
    assert np.array_equal(load_raster(bare).values[..., 0], STORED)


def test_a_chosen_scale_replaces_the_window(tmp_path):
    ref = saved(scan_of(STORED, **LUNG), tmp_path / "a.dcm")
    pixels = prepared([ref], scale="-1024:3071").load(ref)[..., 0]
    assert np.abs(pixels - RAMP * 255).max() <= 1


ENCODERS = {
    uid.JPEGLosslessSV1: lambda v: imagecodecs.jpeg8_encode(v, lossless=True, bitspersample=12),
    uid.JPEGExtended12Bit: lambda v: imagecodecs.jpeg8_encode(v, 100, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda v: imagecodecs.jpeg2k_encode(
        v, codecformat="j2k", bitspersample=12, reversible=True
    ),
}


@pytest.mark.parametrize("syntax", [*ENCODERS, uid.RLELossless], ids=lambda syntax: syntax.keyword)
def test_compressed_dicom(tmp_path, syntax):
    scan = scan_of(STORED)
    if syntax in ENCODERS:
        scan.PixelData = encapsulate([bytes(ENCODERS[syntax](STORED))])
        scan["PixelData"].VR = "OB"
        scan.file_meta.TransferSyntaxUID = syntax
    else:
        scan.compress(syntax)
    values = load_raster(saved(scan, tmp_path / "a.dcm")).values[..., 0]
    assert np.abs(values.astype(int) - STORED).max() <= 2


def test_dicom_in_colour_or_in_frames_and_under_any_name(tmp_path):
    colour = np.full((16, 16, 3), (200, 30, 60), "u1")
    saved(scan_of(colour, "RGB"), tmp_path / "IM0001")
    saved(scan_of(np.stack([0 * STORED, STORED])), tmp_path / "1.2.840.1")
    frames, picture = gather_images(tmp_path)
    assert np.array_equal(load_image(picture), colour)
    assert np.array_equal(load_raster(frames, planes="max").values[..., 0], STORED)


@pytest.mark.parametrize("name", ["a.nef", "a.tif"])
def test_a_raw_file_is_never_read_as_its_preview(tmp_path, name):
    with tifffile.TiffWriter(tmp_path / name) as raw:
        raw.write(np.zeros((12, 16, 3), "u1"), subifds=1, subfiletype=1)
        raw.write(np.zeros((60, 80), "u2"), photometric=32803)
    with pytest.raises(UnreadableImage, match="RAW"):
        load_image(tmp_path / name)


def test_a_preview_before_the_image_is_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(np.zeros((12, 16, 3), "u1"), subfiletype=1, metadata=None)
        file.write(np.zeros((60, 80, 3), "u1"), metadata=None)
    assert load_image(tmp_path / "a.tif").size == (80, 60)


def test_what_looks_like_an_image_or_a_video_is_listed(tmp_path, write_classes):
    write_classes(tmp_path, "ab", 1)
    reasons = {"a/x.MOV": "video", "a/x.cr3": "RAW", "b/x.czi": "OME-TIFF", "clips/x.avi": "video"}
    for name in (*reasons, "a/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(bytes(200))
    dataset = open_dataset(tmp_path)
    assert dataset.classes() == ["a", "b"]
    skipped = dict(dataset.skipped)
    assert len(skipped) == len(reasons)
    for name, word in reasons.items():
        assert word in skipped[str(tmp_path / name)]
        with pytest.raises(UnreadableImage, match=word):
            load_image(tmp_path / name)
    assert skipped.keys() <= set(gather_images(tmp_path))
