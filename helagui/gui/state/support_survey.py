"""The channels and brightness of a project's examples, kept up with every change."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from helagui.core.images.identity import check_images
from helagui.core.images.ranges import Depth
from helagui.core.images.rasters import Planes
from helagui.core.images.survey import Survey
from helagui.gui.state.workers import Worker


class SupportSurvey(QObject):
    measured = Signal()
    """Examples that `of` did not know have been read."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._depths: dict[tuple[str, Planes], Depth | None] = {}
        """None for an image that cannot be read. A project's copies never change."""
        self.worker = Worker(self, torch=False)

    def measure(self, refs: Sequence[str], planes: Planes) -> None:
        """On any thread. Before images become examples, this spares the wait for `measured`."""
        new = [ref for ref in refs if (ref, planes) not in self._depths]
        for ref, check in zip(new, check_images(new, planes), strict=True):
            self._depths[ref, planes] = None if check.problem else check.depth

    def of(self, refs: Sequence[str], planes: Planes) -> Survey | None:
        """None until they have all been read."""
        if any((ref, planes) not in self._depths for ref in refs):
            self.worker.submit(lambda: self.measure(refs, planes), lambda _: self.measured.emit())
            return None
        return Survey.of_depths([depth for ref in refs if (depth := self._depths[ref, planes])])
