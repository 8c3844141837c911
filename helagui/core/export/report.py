"""The evidence for a pile's counts, as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Mapping, Sequence
from datetime import date
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.base.files import require_free, valid_text, write
from helagui.core.base.progress import report
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.scene import Scene
from helagui.core.evaluation.census import Census
from helagui.core.evaluation.class_scores import class_scores, overall
from helagui.core.evaluation.counts import Counts
from helagui.core.evaluation.tsne import tsne
from helagui.core.export.count_table import TOP_FOLDER, basis
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.loading import display_name
from helagui.core.images.thumbnails import thumbnails

NO_CLASS, GREY = "No class", "#9aa1ab"
MOST_EXAMPLES, MOST_POINTS, MOST_GROUPS = 12, 2000, 200
THUMBNAIL, MAP_SIDE = 128, 600


class Picture(NamedTuple):
    name: str
    jpeg: str
    """In base 64."""


class Shelf(NamedTuple):
    """A class's examples."""

    size: int
    pictures: list[Picture]


class Dot(NamedTuple):
    x: float
    y: float
    label: int
    file: str


def check_report_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise UserError(f"{path} cannot be the report. Give a file name that ends in .html.")
    require_free(path, overwrite)


def save_report(
    path: Path,
    title: str,
    scene: Scene,
    census: Census,
    groups: Mapping[str, Counts],
    colours: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> None:
    """`colours` are the classes' own, as in CSS."""
    import jinja2

    check_report_target(path, overwrite)
    classes, total, confusion = census.classes, census.total, census.confusion
    counts = [*total.classes.values(), total.no_class]
    dots = _dots(census, scene.features)
    template = (resources.files("helagui.resources") / "report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=title,
        today=date.today().isoformat(),
        version=__version__,
        classifier=scene.classifier,
        skipped=[(display_name(file), reason) for file, reason in scene.skipped.items()],
        names=[*classes, NO_CLASS],
        colours=[*_colours(classes, colours or {}), GREY],
        total=total,
        basis=basis(total),
        counts=counts,
        longest=max(count.high or count.estimate for count in counts) or 1,
        errors=census.errors_left,
        groups={name or TOP_FOLDER: groups[name] for name in list(groups)[:MOST_GROUPS]},
        group_count=len(groups),
        accuracy=overall(confusion),
        scores=class_scores(confusion),
        confusion=confusion.tolist(),
        in_sample=np.flatnonzero(confusion.sum(0) + confusion.sum(1)).tolist(),
        dots=dots,
        shelves=_shelves(scene.classifier),
    )
    write(path, valid_text(page))


def _colours(classes: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """By default the hues are a golden angle apart, which keeps any number of them distinct."""
    return [
        chosen.get(name, f"hsl({(210 + 137.5 * n) % 360:.0f} 65% {(42, 56, 34)[n % 3]}%)")
        for n, name in enumerate(classes)
    ]


def _shelves(classifier: Classifier) -> list[Shelf]:
    """None for an exported classifier, which keeps no examples."""
    if (examples := classifier.examples) is None:
        return []
    shelves = []
    for label in range(len(examples.classes)):
        report("Writing the report", label, len(examples.classes))
        refs = [examples.refs[place] for place in np.flatnonzero(examples.labels == label)]
        shelves.append(Shelf(len(refs), _pictures(refs[:MOST_EXAMPLES])))
    return shelves


def _pictures(refs: Sequence[str]) -> list[Picture]:
    pictures = []
    for ref, image in thumbnails(refs).items():
        if image:
            image.thumbnail((THUMBNAIL, THUMBNAIL))
            image.save(file := io.BytesIO(), "JPEG", quality=85)
            pictures.append(Picture(display_name(ref), base64.b64encode(file.getvalue()).decode()))
    return pictures


def _dots(census: Census, features: FeatureMatrix) -> list[Dot]:
    """A t-SNE map of a random part of the pile."""
    encoded = np.flatnonzero(features.has(census.files))
    chosen = np.random.default_rng(0).permutation(encoded)[:MOST_POINTS]
    if len(chosen) < 2:
        return []
    files = census.files[chosen]
    *_, plane = tsne(features[files].numpy())
    plane = MAP_SIDE * (plane - plane.min(0)) / np.ptp(plane, axis=0).max()
    parts = zip(plane.round(1).tolist(), census.images.labels[chosen].tolist(), files, strict=True)
    return [Dot(x, y, label, display_name(file)) for (x, y), label, file in parts]
