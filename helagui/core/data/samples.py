"""Two small data sets that need no network."""

import colorsys
from collections.abc import Iterator
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from helagui.core.base.slow_imports import importing_sklearn
from helagui.core.data.dataset import Dataset, Item
from helagui.core.images.packs import Chunk, cached_pack

SIDE, CANVAS, PER_CLASS = 48, 96, 60
HUES = {"warm": (-0.12, 0.16), "cool": (0.3, 0.72)}
PATTERNS = ("plain", "striped", "dotted")
# The corners of each outline, as distances from its centre at even angles.
OUTLINES = {
    "disc": [0.85] * 24,
    "triangle": [1.2] * 3,
    "square": [1.05] * 4,
    "diamond": [1.3, 0.65] * 2,
    "star": [1.2, 0.55] * 5,
    "spark": [1.3, 0.42] * 4,
    "sun": [1.1, 0.68] * 9,
    "trefoil": [1.1, 1.1, 0.95, 0.25, 0.95] * 3,
    "bow": [1.15, 1.15, 0.25] * 2,
    "wedge": [0.95] * 17 + [0.05] * 7,
}


def open_sample(name: str) -> Dataset:
    pack = cached_pack(f"sample-{name}-1", {"shapes": _shapes, "digits": _digits}[name])
    return Dataset(name, [Item(*pair) for pair in zip(pack.refs, pack.labels, strict=True)])


def _digits() -> Iterator[Chunk]:
    with importing_sklearn:
        from sklearn.datasets import load_digits

    digits = load_digits()
    ink = 255 - (digits.images * 255 / 16).round().astype(np.uint8)
    yield np.stack([ink] * 3, axis=-1), [str(digit) for digit in digits.target]


def _shapes() -> Iterator[Chunk]:
    """Every mix of pattern, colours and outline is a class; pose, light and clutter vary."""
    rng = np.random.default_rng(0)
    for names in product(PATTERNS, HUES, OUTLINES):
        images = [_draw_scene(rng, *names) for _ in range(PER_CLASS)]
        yield np.stack(images), [" ".join(names)] * PER_CLASS


def _colour(hue: float, saturation: float, value: float) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))


def _draw_scene(rng: np.random.Generator, pattern: str, colour: str, outline: str) -> np.ndarray:
    scene = Image.new("RGB", (CANVAS, CANVAS), _colour(*rng.uniform((0, 0, 0.3), (1, 0.45, 1))))
    pen = ImageDraw.Draw(scene)
    for x, y, radius, *hsv in rng.uniform((0, 0, 4, 0, 0.2, 0.4), (96, 96, 15, 1, 0.8, 1), (6, 6)):
        pen.circle((x, y), radius, fill=_colour(*hsv))

    hue = rng.uniform(*HUES[colour])
    fill = Image.new("RGB", scene.size, _colour(hue, *rng.uniform((0.65, 0.65), (1, 1))))
    pen, ink = ImageDraw.Draw(fill), _colour(hue, 0.15, 1)
    marks = np.arange(0, CANVAS, rng.uniform(11, 15))
    for x in marks if pattern == "striped" else ():
        pen.line((x, 0, x, CANVAS), ink, width=4)
    for centre in product(marks, marks) if pattern == "dotted" else ():
        pen.circle(centre, 3, ink)

    radii = np.array(OUTLINES[outline]) * rng.uniform(22, 34)
    corners = radii * np.exp(2j * np.pi * (np.arange(len(radii)) / len(radii) + rng.random()))
    corners += complex(*rng.uniform(34, 62, 2))
    mask = Image.new("L", scene.size)
    ImageDraw.Draw(mask).polygon([(corner.real, corner.imag) for corner in corners], fill=255)
    scene.paste(fill.rotate(rng.uniform(0, 180), fillcolor=ink), mask=mask)
    pixels = np.asarray(scene.reduce(CANVAS // SIDE)) + rng.normal(0, 5, (SIDE, SIDE, 3))
    return pixels.clip(0, 255).astype(np.uint8)
