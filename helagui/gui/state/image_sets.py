"""The brightness scale and channels of the examples and of the data set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.base.errors import UserError
from helagui.core.data.dataset import Dataset
from helagui.core.images.identity import check_images
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.preparation import Preparation
from helagui.core.images.ranges import Depth
from helagui.core.images.rasters import Planes
from helagui.core.images.survey import Survey
from helagui.core.images.thumbnails import AS_LOADED
from helagui.core.projects.contents import Contents
from helagui.gui.state.thumbnails import Looks
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.features.encoder import Encoder

Choose = Callable[[ImageOptions], object]


@dataclass(frozen=True)
class ImageSet:
    """The examples or the data set, each of which has a brightness scale and channels."""

    title: str
    refs: Sequence[str]
    survey: Survey
    options: ImageOptions
    choose: Choose
    encoder: "Encoder | None"

    def preparation(self, options: ImageOptions) -> Preparation:
        """How the images would be read with these options, at the size of a thumbnail."""
        if self.encoder:
            rendering = self.encoder.prepared(self.survey, options).preparation.rendering
        else:
            rendering = self.survey.rendering(options)
        return AS_LOADED.but(planes=options.planes, rendering=rendering)


def looks_of(examples: ImageSet | None, data: ImageSet | None, dataset: Dataset | None) -> Looks:
    """Thumbnails show each image as the encoder reads it."""
    usual, of_data = (
        images.preparation(images.options) if images else AS_LOADED for images in (examples, data)
    )
    return Looks(usual, of_data, dataset.labels if dataset else ())


class SupportSurvey(QObject):
    """A project's examples as a set of images, and the encoder prepared for them."""

    measured = Signal()
    """Examples that `update` did not know have been read, so call it again."""
    failed = Signal(str)

    def __init__(self, project: Contents, choose: Choose, parent: QObject) -> None:
        super().__init__(parent)
        self._project, self._choose = project, choose
        self.images: ImageSet | None = None
        """None if there are no examples, or while they are being read."""
        self.encoder: Encoder | None = None
        """It stays the same object for as long as it reads images in the same way."""
        self._loaded: Encoder | None = None
        self._depths: dict[tuple[str, Planes], Depth | None] = {}
        """None for an image that cannot be read. A project's copies never change."""
        self.worker = Worker(self, torch=False)
        self.worker.failed.connect(lambda message, _: self.failed.emit(message))

    def measure(self, refs: Sequence[str], planes: Planes) -> None:
        """On any thread. Before images become examples, this spares the wait for `measured`."""
        new = [ref for ref in refs if (ref, planes) not in self._depths]
        for ref, check in zip(new, check_images(new, planes), strict=True):
            self._depths[ref, planes] = None if check.problem else check.depth

    def update(self, loaded: "Encoder | None") -> None:
        before = self.encoder if loaded is self._loaded else None
        self.images, self.encoder, self._loaded = self._survey(loaded), None, loaded
        if self.images and loaded:
            self.encoder = loaded.prepared(self.images.survey, self.images.options)
            if before and before.preparation == self.encoder.preparation:
                self.encoder = before

    def _survey(self, loaded: "Encoder | None") -> ImageSet | None:
        refs = [ref for own in self._project.support.values() for ref in own]
        options = self._project.choices.images
        planes = options.planes
        if not refs:
            return None
        if any((ref, planes) not in self._depths for ref in refs):
            self.worker.submit(lambda: self.measure(refs, planes), lambda _: self.measured.emit())
            return None
        survey = Survey.of_depths([depth for ref in refs if (depth := self._depths[ref, planes])])
        try:
            survey.rendering(options)
        except UserError as error:  # Such as channels that were chosen for earlier examples.
            self.failed.emit(str(error))
            options = ImageOptions(projection=options.projection)
        return ImageSet("the examples", refs, survey, options, self._choose, loaded)
