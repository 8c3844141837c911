"""What the window knows about an open project, apart from any widget."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from helagui.core.base.crashes import describe_failure
from helagui.core.base.errors import UserError
from helagui.core.classify.heads import HEADS
from helagui.core.classify.heads.declaration import Head
from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.labelling import Labelling, UnclearColumns
from helagui.core.data.layouts.recognition import Unlabelled
from helagui.core.data.sources import Source
from helagui.core.features.names import DEFAULT_ENCODER, ENCODERS
from helagui.core.projects.project import Project
from helagui.gui.state import computing, torch_loading
from helagui.gui.state.image_sets import ImageSet, SupportSurvey, looks_of
from helagui.gui.state.pipeline import Pipeline
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.evaluation.feature_table import FeatureTable
    from helagui.core.features.encoder import Encoder

NO_DATA = "The data set did not open."
NO_ENCODER = "The encoder did not load. Choose another at the top of the window."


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
    classifier_dropped = Signal(object)
    labelling_wanted = Signal(object, object)
    """Carries a question about some files' classes, and a function that takes the answer."""
    images_changed = Signal()
    """The brightness scale or the channels of either set."""

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.dataset: Dataset | None = None
        self.glimpse: list[str] = []
        """Its first images, while the rest are being listed."""
        self.encoder: Encoder | None = None
        """As it was loaded. Those in the pipelines are prepared for their images."""
        self.support_survey = SupportSurvey(project, lambda new: self.choose(images=new), self)
        self.support_survey.measured.connect(self._follow_images)
        self.support_survey.failed.connect(self.failed)
        self._for_data: Encoder | None = None
        self.encoder_titles: dict[str, str] = {}
        """Of those that can be chosen by name."""
        self._heads: dict[str, Head] = {}
        self._own_heads: dict[str, Head] = {}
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
        self.data_worker.failed.connect(lambda _, error: self.ask_columns(error))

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
    def examples(self) -> ImageSet | None:
        return self.support_survey.images

    @property
    def data_images(self) -> ImageSet | None:
        if not ((dataset := self.checked_dataset) and (source := self.project.choices.data)):
            return None
        return ImageSet(
            dataset.name,
            [refs[0] for refs in dataset.refs.values()],
            dataset.survey,
            source.images,
            lambda options: self.choose(data=source.but(images=options)),
            self.encoder,
        )

    @property
    def pipeline(self) -> Pipeline | None:
        """For the examples and queries, or for the data set while there are no examples."""
        pipeline, encoder = self.data_pipeline, self.support_survey.encoder
        if pipeline is None or not any(self.project.labels.classes.values()):
            return pipeline
        if encoder is None:
            return None
        on_own_scale = encoder.preparation != pipeline.encoder.preparation
        return replace(pipeline, encoder=encoder, on_own_scale=on_own_scale)

    @property
    def data_pipeline(self) -> Pipeline | None:
        """For the data set's episodes."""
        if self.encoder is None:
            return None
        if self._table is None and self.checked_dataset:
            dataset = self.checked_dataset
            self._for_data = self.encoder.prepared(dataset.survey, dataset.image_options)
            self._table = computing.FeatureTable.of(dataset, self.encoder)
        encoder = self._for_data if self._table and self._for_data else self.encoder
        head = "" if self._chosen_head_is_unfit else self.project.choices.head
        return Pipeline(encoder, self._table, head, self.project.choices.mask)

    @property
    def heads(self) -> dict[str, Head]:
        """Those that the encoder can take."""
        if self.encoder and self.encoder.family.needs_own_head:
            return self._own_heads
        usual = {name: head for name, head in self._heads.items() if not head.needs_run}
        return usual | self._own_heads

    @property
    def declared(self) -> Head | None:
        """What the head in use says of itself, once that is known."""
        return self.heads.get(self.head.partition(":")[0])

    @property
    def why_no_mask(self) -> str:
        return self.declared.why_no_mask if self.declared else ""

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
        elif after.images != before.images:
            self._follow_images()
        elif (after.head, after.mask) != (before.head, before.mask):
            self.pipeline_changed.emit()
        self.choices_changed.emit()
        self._drop_unfit_mask()

    def use_run(self, run: Path) -> None:
        self.choose(encoder=self.project.stored(str(run)))

    def edit(self, change: Callable[[Project], object]) -> bool:
        """Whether anything changed."""
        before = self.project.labels
        self._attempt(lambda: change(self.project))
        if changed := self.project.labels is not before:
            if self.project.labels.classes != before.classes:
                self._survey_examples()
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

    def ask_columns(self, error: Exception | None) -> None:
        """If the data set failed to open for want of them."""
        if table := unclear_table(error):
            self.labelling_wanted.emit(table, self._relabel)

    def ask_depth(self) -> None:
        if self.dataset and self.dataset.nesting:
            self.labelling_wanted.emit(self.dataset.nesting, self._relabel)

    def load_encoder(self) -> None:
        name = self.project.choices.within(self.project.folder).encoder or DEFAULT_ENCODER
        self.encoder_worker.submit(lambda: _load(name), lambda loaded: self._set_encoder(*loaded))
        self._set_encoder(None, {})

    def _drop_unfit_mask(self) -> None:
        if self.why_no_mask and Mask.parse(self.project.choices.mask):
            self.choose(mask="none")
            self.announced.emit(f"The mask is now off. {self.why_no_mask}")

    def _relabel(self, labelling: Labelling) -> None:
        if source := self.project.choices.data:
            self.choose(data=source.but(**labelling.model_dump(exclude_defaults=True), moved={}))

    def _follow_images(self) -> None:
        self._survey_examples()
        self.pipeline_changed.emit()

    def _survey_examples(self) -> None:
        self.support_survey.update(self.encoder)
        self._show_images()

    def _show_images(self) -> None:
        self.thumbnails.show_as(looks_of(self.examples, self.data_images, self.dataset))
        self.images_changed.emit()

    def _set_choices(self, listed: tuple[dict[str, str], dict[str, Head]]) -> None:
        self.encoder_titles, self._heads = listed
        self.choices_changed.emit()
        if self.encoder and self._chosen_head_is_unfit:
            self.pipeline_changed.emit()
        self._drop_unfit_mask()

    def _set_data(self, found: Dataset | list[str] | None) -> None:
        is_new = self.dataset is None
        self.dataset = found if isinstance(found, Dataset) else None
        self.glimpse = found if isinstance(found, list) else []
        self._table = None
        self._show_images()
        self.data_changed.emit()
        self.pipeline_changed.emit()
        if is_new:
            self.ask_depth()

    def _set_encoder(self, encoder: "Encoder | None", own_heads: dict[str, Head]) -> None:
        self.encoder, self._table, self._own_heads = encoder, None, own_heads
        self._survey_examples()
        self.choices_changed.emit()
        self.pipeline_changed.emit()
        self._drop_unfit_mask()

    def _attempt(self, change: Callable[[], object]) -> bool:
        try:
            change()
        except (UserError, OSError) as error:
            self.failed.emit(describe_failure(error))
            return False
        return True


def unclear_table(error: Exception | None) -> UnclearColumns | None:
    """The table whose columns the user could pick to mend a failure, if there is one."""
    if isinstance(error, Unlabelled):
        return error.table
    return error if isinstance(error, UnclearColumns) else None


def _load(name: str) -> tuple["Encoder", dict[str, Head]]:
    encoder = computing.load_encoder(name)
    return encoder, computing.own_heads(encoder)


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
