"""Pictures of what is unlike the examples, for a classifier of one class."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from helagui.core.base.errors import UserError
from helagui.core.base.files import UniqueNames
from helagui.core.base.progress import report
from helagui.core.base.scratch import building
from helagui.core.classify.classifier import Classifier
from helagui.core.data.dataset import Remark
from helagui.core.export.image_folders import check_folder_target, mark_as_output
from helagui.core.images.heat import under_heat
from helagui.core.images.loading import UnreadableImage, copy_name, load_image

LONGEST_SIDE = 640


def require_heat_maps(classifier: Classifier) -> None:
    if not classifier.reads_files:
        raise UserError("Heat maps need one class, and an encoder with patches such as DINOv2.")


def write_heat_maps(classifier: Classifier, refs: Sequence[str], folder: Path) -> list[Remark]:
    """Returns the images that could no longer be read. All the others are written."""
    require_heat_maps(classifier)
    check_folder_target(folder)
    names, missing = UniqueNames(), []
    with building(folder.absolute()) as scratch:
        mark_as_output(scratch)
        for done, ref in enumerate(refs):
            report("Drawing heat maps", done, len(refs))
            try:
                heat = classifier.heat_map(ref, classifier.classes[0])
                picture = _picture(classifier, ref)
            except UnreadableImage as error:
                missing.append(Remark(ref, error.reason))
                continue
            assert heat is not None
            under_heat(picture, heat).save(scratch / names.take(copy_name(ref)[0], ".png"))
    return missing


def _picture(classifier: Classifier, ref: str) -> Image.Image:
    """In its own shape, with the classifier's brightness scale and channels."""
    preparation = classifier.encoder.preparation
    picture = load_image(ref, LONGEST_SIDE, preparation.planes)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if preparation.rendering:
        return Image.fromarray(preparation.but(size=LONGEST_SIDE).load(ref)).resize(picture.size)
    return picture
