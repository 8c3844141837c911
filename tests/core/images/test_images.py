import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from helagui.core import load_image
from helagui.core.images.loading import UnreadableImage
from helagui.core.images.preparation import load_pixels

Y, X = np.mgrid[:48, :64]
COLOUR = np.stack([X * 4, Y * 5, 255 - X * 2 - Y], axis=-1).astype(np.uint8)
GREY = (X * 255 / 63).astype(np.uint8)


def difference(path, expected):
    image = load_image(path)
    assert (image.mode, image.size) == ("RGB", expected.shape[1::-1])
    return np.abs(np.asarray(image, float) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.webp", "a.avif", "a.heic", "a.bmp", "a.tif"])
def test_formats(tmp_path, name):
    Image.fromarray(COLOUR).save(
        tmp_path / name, quality=95
    ) if name != "a.tif" else Image.fromarray(COLOUR).save(tmp_path / name)
    assert difference(tmp_path / name, COLOUR) < 3


def test_the_contents_decide_the_format_not_the_extension(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.jpg", "PNG")
    assert difference(tmp_path / "a.jpg", COLOUR) == 0


STORED = {
    2: np.fliplr(COLOUR),
    3: np.rot90(COLOUR, 2),
    4: np.flipud(COLOUR),
    5: COLOUR.swapaxes(0, 1),
    6: np.rot90(COLOUR),
    7: np.rot90(COLOUR, 2).swapaxes(0, 1),
    8: np.rot90(COLOUR, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "deep.tif"])
def test_photos_come_upright(tmp_path, orientation, name):
    if name == "deep.tif":
        tags = [(274, "H", 1, orientation)]
        tifffile.imwrite(tmp_path / name, STORED[orientation].astype("u2") * 257, extratags=tags)
    else:
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(STORED[orientation]).save(tmp_path / name, exif=exif)
    assert difference(tmp_path / name, COLOUR) < 3


@pytest.mark.parametrize(
    ("dtype", "white"),
    [("u2", 65535), ("u2", 4095), ("u2", 1023), ("i4", 10**6), ("f4", 1), ("f8", 1), ("f4", 900)],
)
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_deep_tiffs_are_scaled_not_clipped(tmp_path, pixels, dtype, white):
    values = (pixels / 255 * white).astype(dtype)
    kind = "rgb" if pixels.ndim == 3 else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", values, photometric=kind, compression="lzw")
    assert difference(tmp_path / "a.tif", pixels) < 1


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_twelve_bits_in_a_sixteen_bit_png(tmp_path, pixels):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels.astype("u2") * 16))
    assert difference(tmp_path / "a.png", pixels) < 1


def test_negative_values_and_gaps_in_a_float_image(tmp_path):
    values = (GREY / 255 * 8 - 4).astype("f4")
    values[0, :2] = np.nan, np.inf
    tifffile.imwrite(tmp_path / "a.tif", values)
    assert difference(tmp_path / "a.tif", GREY) < 1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_lies_on_white(tmp_path, mode):
    image = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 4, 8))
    image.convert(mode).save(tmp_path / "a.png")
    assert difference(tmp_path / "a.png", np.tile(np.repeat([0, 255], 4), (8, 1))) == 0


def test_cmyk(tmp_path):
    Image.fromarray(COLOUR).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    assert difference(tmp_path / "a.jpg", COLOUR) < 3


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    Image.fromarray(COLOUR[..., ::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    Image.fromarray(COLOUR).save(tmp_path / "b.png", icc_profile=b"nonsense")
    assert difference(tmp_path / "a.png", COLOUR) < 1
    assert difference(tmp_path / "b.png", COLOUR) == 0


def test_the_first_page_is_used_and_the_pages_counted(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.tif", append_images=[Image.new("RGB", (5, 5))])
    assert difference(tmp_path / "a.tif", COLOUR) == 0
    assert load_image(tmp_path / "a.tif").info["pages"] == 2


def test_reduced_decoding_gives_nearly_the_same_pixels(tmp_path):
    Image.fromarray(COLOUR).resize((1600, 1200)).save(tmp_path / "a.jpg")
    assert load_image(tmp_path / "a.jpg", at_least=100).size == (200, 150)
    whole = load_image(tmp_path / "a.jpg").resize((64, 64))
    assert np.abs(load_pixels(str(tmp_path / "a.jpg"), 64) - np.asarray(whole, float)).mean() < 1


@pytest.mark.parametrize(
    ("keep", "reason"), [(0, "empty"), (3, "not an image|cut short|damaged"), (900, "cut short")]
)
def test_broken_files_say_why(tmp_path, keep, reason):
    Image.effect_noise((64, 64), 80).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:keep])
    with pytest.raises(UnreadableImage, match=reason):
        load_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("side", [17_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side, depth):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, depth, 2, 0, 0, 0)
    chunks = [
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c))
        for c in (header, b"IDAT")
    ]
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    with pytest.raises(UnreadableImage, match="limit of 260 megapixels"):
        load_image(tmp_path / "a.png")


def test_a_200_megapixel_photo_loads(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    assert (load_pixels(str(tmp_path / "a.jpg"), 32) == 90).all()


def test_real_files_match_their_references(real_data):
    references = list(real_data.glob("image-files/*/reference.png"))
    files = [(file, ref) for ref in references for file in ref.parent.iterdir() if file != ref]
    assert len(files) >= 38
    for file, reference in files:
        assert difference(file, np.asarray(Image.open(reference).convert("RGB"))) <= 6, file
    for file in (real_data / "image-files/broken").iterdir():
        with pytest.raises(UnreadableImage, match=file.name):
            load_image(file)
