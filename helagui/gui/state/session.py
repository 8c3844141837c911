"""What the window knows about an open project, apart from any widget."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from helagui.core.base.crashes import describe_failure
from helagui.core.base.errors import UserError
from helagui.core.classify.heads import HEADS
from helagui.core.classify.heads.declaration import Head
from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.sources import Source
from helagui.core.features.names import DEFAULT_ENCODER, ENCODERS
from helagui.core.projects.project import Project
from helagui.gui.state import computing, torch_loading
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.method import Method
    from helagui.core.evaluation.feature_table import FeatureTable
    from helagui.core.features.encoder import Encoder

NO_DATA = "The data set did not open."
NO_ENCODER = "The encoder did not load. Choose another at the top of the window."


@dataclass(frozen=True)
class Pipeline:
    """The user's choices at one moment, for a worker to use while they go on changing."""

    encoder: "Encoder"
    table: "FeatureTable | None"
    head: str
    mask: str

    def method(self) -> "Method":
        information = None
        if Mask.parse(self.mask).base:
            if self.table is None:
                raise UserError("A mask from the base classes needs a data set. Open one.")
            information = self.table.base_information
        return computing.Method.of(self.encoder, self.head, self.mask, information)


class Session(QObject):
    data_changed = Signal()
    """The data set was listed, checked, replaced or lost."""
    choices_changed = Signal()
    pipeline_changed = Signal()
    """Predictions made before this are stale."""
    readiness_changed = Signal()
    labels_changed = Signal()
    undone = Signal(object)
    """Carries the queries' labels as they were before."""
    results_changed = Signal()
    failed = Signal(str)
    announced = Signal(str)
    data_wanted = Signal()
    pane_wanted = Signal(str)
    examples_offered = Signal(object)
    queries_offered = Signal(object)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.dataset: Dataset | None = None
        self.glimpse: list[str] = []
        """Its first images, while the rest are being listed."""
        self.encoder: Encoder | None = None
        self.encoder_titles: dict[str, str] = {}
        """Of those that can be chosen by name."""
        self._heads: dict[str, Head] = {}
        self._lister = Worker(self, torch=False)
        self._lister.failed.connect(lambda message, _: self.failed.emit(message))
        self.selection = Selection(self)
        self.thumbnails = Thumbnails(self)
        self.data_worker = Worker(self, "Opening the data", torch=False)
        self.encoder_worker = Worker(self, "Loading the encoder")
        self._table: FeatureTable | None = None
        for worker in (self.data_worker, self.encoder_worker):
            worker.idle.connect(self.readiness_changed)
        self.pipeline_changed.connect(self.readiness_changed)

    def start(self) -> None:
        self._lister.submit(_list_choices, self._set_choices)
        self.open_data()
        self.load_encoder()

    @property
    def checked_dataset(self) -> Dataset | None:
        """The data set once every image in it has been read."""
        dataset, wanted = self.dataset, self.project.choices.data
        return dataset if dataset and dataset.checked and dataset.source == wanted else None

    @property
    def awaiting_data(self) -> str:
        """Why nothing can be done with a data set yet; empty once it can."""
        if self.checked_dataset:
            return ""
        if self.project.choices.data is None:
            return "Open a data set first."
        return "The images are being checked…" if self.data_worker.busy else NO_DATA

    @property
    def awaiting_encoder(self) -> str:
        if self.encoder:
            return ""
        return "Waiting for the encoder…" if self.encoder_worker.busy else NO_ENCODER

    @property
    def data_remedies(self) -> dict[str, Callable[[], object]]:
        """What to offer in place of anything that needs the data set."""
        if self.project.choices.data is None:
            return {"Open data…": self.data_wanted.emit}
        return {"Go to Data": lambda: self.pane_wanted.emit("Data")}

    @property
    def pipeline(self) -> Pipeline | None:
        if self.encoder is None:
            return None
        if self._table is None and self.checked_dataset:
            self._table = computing.FeatureTable.of(self.checked_dataset, self.encoder)
        head = "" if self._chosen_head_is_unfit else self.project.choices.head
        return Pipeline(self.encoder, self._table, head, self.project.choices.mask)

    @property
    def heads(self) -> dict[str, Head]:
        """Those that the encoder can take."""
        is_run = self.encoder is not None and self.encoder.family.has_own_head
        return {name: head for name, head in self._heads.items() if is_run or not head.needs_run}

    @property
    def head(self) -> str:
        """The one in use, with any parameters. By default it is the encoder's, once that loads."""
        chosen = self.project.choices.head
        if self.encoder and (not chosen or self._chosen_head_is_unfit):
            return self.encoder.card.head
        return chosen

    @property
    def _chosen_head_is_unfit(self) -> bool:
        name = self.project.choices.head.partition(":")[0]
        return name in self._heads and name not in self.heads

    @property
    def folders(self) -> list[Path]:
        """Where runs and results are looked for."""
        return [self.project.runs, *map(Path, self.project.choices.followed)]

    def choose(self, **changes: Any) -> None:
        before = self.project.choices
        if "encoder" in changes:
            changes = {"head": ""} | changes
        if not self._attempt(lambda: self.project.choose(**changes)):
            return
        after = self.project.choices
        if after.data != before.data:
            self.open_data()
        if "encoder" in changes:
            self.load_encoder()
        elif (after.head, after.mask) != (before.head, before.mask):
            self.pipeline_changed.emit()
        self.choices_changed.emit()

    def use_run(self, run: Path) -> None:
        self.choose(encoder=self.project.stored(str(run)))

    def edit(self, change: Callable[[Project], object]) -> bool:
        """Whether anything changed."""
        before = self.project.labels
        self._attempt(lambda: change(self.project))
        if changed := self.project.labels is not before:
            self.labels_changed.emit()
        return changed

    def undo(self) -> None:
        if self.project.undos:
            name, given = self.project.undos[-1].name, self.project.given
            if self.edit(Project.undo):
                self.announced.emit(f"Undone: {name}.")
                self.undone.emit(given)

    def redo(self) -> None:
        self.edit(Project.redo)

    def open_data(self) -> None:
        source = self.project.choices.data
        # Moving a class to another split changes no image, so the grid stays while it reopens.
        same = source and self.dataset and source.has_images_of(self.dataset.source)
        if source is None:
            self.data_worker.cancel()
        else:
            self.data_worker.submit(lambda: _read(source, list_first=not same), self._set_data)
        self._set_data(self.dataset if same else None)

    def load_encoder(self) -> None:
        name = self.project.choices.within(self.project.folder).encoder or DEFAULT_ENCODER
        self.encoder_worker.submit(lambda: computing.load_encoder(name), self._set_encoder)
        self._set_encoder(None)

    def _set_choices(self, listed: tuple[dict[str, str], dict[str, Head]]) -> None:
        self.encoder_titles, self._heads = listed
        self.choices_changed.emit()
        if self.encoder and self._chosen_head_is_unfit:
            self.pipeline_changed.emit()

    def _set_data(self, found: Dataset | list[str] | None) -> None:
        self.dataset = found if isinstance(found, Dataset) else None
        self.glimpse = found if isinstance(found, list) else []
        self._table = None
        self.data_changed.emit()
        self.pipeline_changed.emit()

    def _set_encoder(self, encoder: "Encoder | None") -> None:
        self.encoder, self._table = encoder, None
        self.choices_changed.emit()
        self.pipeline_changed.emit()

    def _attempt(self, change: Callable[[], object]) -> bool:
        try:
            change()
        except (UserError, OSError) as error:
            self.failed.emit(describe_failure(error))
            return False
        return True


def _list_choices() -> tuple[dict[str, str], dict[str, Head]]:
    """Listing runs the user's plug-ins, which may import torch."""
    with torch_loading.importing:
        heads = {name: HEADS[name] for name in HEADS.names()}
        return {name: card.title for name, card in ENCODERS.items()}, heads


def _read(source: Source, list_first: bool) -> Iterator[Dataset | list[str]]:
    if list_first and (glimpse := source.glimpse()):
        yield glimpse
    dataset = source.open()
    if list_first:
        yield dataset.indexed()
    source.remember()
    yield dataset.check().indexed()
