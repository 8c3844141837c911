"""The bar of choices that every pane follows: data set, encoder, head and mask."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QToolBar, QWidget

from helagui.core.classify.masks import ONE_CLASS
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.projects.choices import Choices
from helagui.gui.shell.head_dialog import HeadDialog
from helagui.gui.shell.images_dialog import ImagesDialog
from helagui.gui.shell.labelling_dialogs import ask_labelling
from helagui.gui.state.image_sets import ImageSet
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import Button, ChoiceBox, fill_menu
from helagui.gui.widgets.layouts import boxed, row
from helagui.gui.widgets.pickers import pick_file

OTHER, TIMM, MODEL_FILE, WEIGHTS_FILE = range(4)
MASKS = ("boolean:0.1", "exponential:0.5", "top:0.5")
IMAGES_HINT = "Brightness scale and channels"


class ChoicesBar(QToolBar):
    def __init__(self, sorting: Sorting, jobs: Jobs) -> None:
        super().__init__(movable=False)
        self.setObjectName("choices")
        session = self.session = sorting.session
        self.sorting, self.jobs, self._is_about_examples = sorting, jobs, False
        self.data = ChoiceBox("Data set", {}, self._pick_data)
        self.encoder = ChoiceBox("Encoder: turns images into features", {}, self._pick_encoder)
        self.head = ChoiceBox("Head: turns features into classes", {}, self._pick_head)
        self.parameters = Button(
            "", self._set_parameters, "tune-variant", "flat", "Set the head's parameters"
        )
        self.masks = ChoiceBox(
            "Mask: weights the features", {}, lambda mask: session.choose(mask=mask)
        )
        self.images = Button("", self._set_images, "contrast-box", "flat", IMAGES_HINT)
        for choice in (self.data, self.encoder, self.head):
            choice.setMaximumWidth(300)
        layout = row(
            "Data set",
            self.data,
            "   Encoder",
            self.encoder,
            "   Head",
            self.head,
            self.parameters,
            "   Mask",
            self.masks,
            "  ",
            self.images,
            None,
        )
        layout.setContentsMargins(8, 2, 8, 2)
        self.addWidget(boxed(layout))
        for signal in (session.choices_changed, session.data_changed, jobs.changed):
            signal.connect(self.refresh)
        session.labels_changed.connect(self._show_method)
        session.images_changed.connect(self._show_images)
        session.labelling_wanted.connect(partial(ask_labelling, self))
        self._show_images()
        self.refresh()

    def refresh(self) -> None:
        project = self.session.project
        choices = project.choices
        self.data.offer(_data_entries(choices) | {OTHER: "Open other data…"})
        if not self.data.view().isVisible():
            self.data.show_key("")

        current = choices.encoder or DEFAULT_ENCODER
        names = dict(self.session.encoder_titles)
        trained = self.jobs.trained
        names |= {project.stored(str(run.path)): f"Run: {self.jobs.titles[run]}" for run in trained}
        names.setdefault(current, Path(current).name)
        others = {
            TIMM: "A timm model…",
            WEIGHTS_FILE: "Pretrained weights in a file…",
            MODEL_FILE: "A helagui model file…",
        }
        self.encoder.offer(names | others)
        if not self.encoder.view().isVisible():
            self.encoder.show_key(current)

        self._show_method()

    def follow(self, is_about_examples: bool) -> None:
        """Whether the pane in sight shows the user's examples, and not the data set."""
        self._is_about_examples = is_about_examples
        self._show_method()

    @property
    def _image_sets(self) -> list[ImageSet]:
        sets = (self.session.examples, self.session.data_images)
        return [images for images in sets if images and images.survey.counts]

    def _show_images(self) -> None:
        """The button says the scale, for images that have one."""
        sets = self._image_sets
        found = {s.title: r for s in sets if (r := s.preparation(s.options).rendering)}
        self.images.setText(next(iter(found.values())).summary if found else "")
        lines = [f"For {title}: {rendering.describe()}" for title, rendering in found.items()]
        self.images.hint = "\n".join([IMAGES_HINT, *lines])
        self.images.disable_because("" if sets else f"{IMAGES_HINT}: add some images first.")

    def _set_images(self) -> None:
        sets = self._image_sets
        if len(sets) == 1:
            ImagesDialog(self, sets[0]).open()
            return
        entries = {f"For {s.title}…": lambda s=s: ImagesDialog(self, s).open() for s in sets}
        _pop_up(self.images, entries)

    def _show_method(self) -> None:
        session, choices = self.session, self.session.project.choices
        self._offer_heads()
        self.masks.offer({mask: mask for mask in (*MASKS, choices.mask)} | {"none": "Off"})
        if not self.masks.view().isVisible():
            self.masks.show_key(choices.mask)

        is_unused = self.sorting.is_one_class and (self._is_about_examples or not choices.data)
        reason = ONE_CLASS if is_unused else ""
        self.head.disable_because(reason)
        self.masks.disable_because(reason or session.why_no_mask)
        if session.declared is None:
            reason = reason or "Choose a head first."
        elif not session.declared.parameters:
            reason = reason or "This head has no parameters."
        self.parameters.disable_because(reason)

    def _offer_heads(self) -> None:
        """The everyday heads and the one in use. The rest are a step away."""
        heads = self.session.heads
        chosen, _, settings = self.session.head.partition(":")
        titles: dict[str | int, str] = {
            name: head.title
            for name, head in heads.items()
            if name == chosen or not head.for_research
        }
        titles.setdefault(chosen, chosen or "…")
        if settings:
            titles[chosen] += f" ({settings.replace(',', ', ')})"
        if any(head.for_research for head in heads.values()):
            titles[OTHER] = "Research heads…"
        self.head.offer(titles)
        if not self.head.view().isVisible():
            self.head.show_key(chosen)

    def _pick_head(self, key: str | int) -> None:
        """Picking the same one again keeps its parameters."""
        chosen = self.session.head.partition(":")[0]
        if key == OTHER:
            self.head.show_key(chosen)
            entries = {
                " — ".join(filter(None, [head.title, head.about])): partial(self._pick_head, name)
                for name, head in self.session.heads.items()
                if head.for_research
            }
            _pop_up(self.head, entries)
        elif key != chosen:
            self.session.choose(head=key)

    def _set_parameters(self) -> None:
        HeadDialog(self, self.session.head, lambda head: self.session.choose(head=head)).open()

    def _pick_data(self, key: object) -> None:
        self.data.show_key("")
        if key == OTHER:
            self.session.data_wanted.emit()
        for source in self.session.project.choices.earlier_data:
            if key == (source.name, source.root):
                self.session.choose(data=source)

    def _pick_encoder(self, key: str | int) -> None:
        name = key if isinstance(key, str) else ""
        if key == MODEL_FILE:
            name = str(pick_file(self, "A model file", "helagui models (*.safetensors)") or "")
        elif key == TIMM:
            name = self._ask_model("timm:resnet50.a1_in1k")
        elif key == WEIGHTS_FILE and (
            path := pick_file(self, "Weights", "Weights (*.safetensors *.pth *.pt *.bin)")
        ):
            model = self._ask_model(DEFAULT_ENCODER)
            name = model and f"{model}@{path}"
        if name:
            self.session.choose(encoder=name)
        self.refresh()

    def _ask_model(self, example: str) -> str:
        text, chosen = QInputDialog.getText(
            self, "Model", "The model's name, in timm or in helagui:", text=example
        )
        name = text.strip() if chosen else ""
        if not name or name in self.session.encoder_titles:
            return name
        return f"timm:{name.removeprefix('timm:')}"


def _pop_up(under: QWidget, entries: Mapping[str, Callable[..., object]]) -> None:
    menu = QMenu(under)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill_menu(menu, entries)
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))


def _data_entries(choices: Choices) -> dict[object, str]:
    """The open data set, then the earlier ones. Those of one name say where they are."""
    entries: dict[object, str] = {"": choices.data.title if choices.data else "None"}
    for source in choices.earlier_data:
        is_ambiguous = source.root and source.title in entries.values()
        place = f" ({Path(source.root).parent.name})" if is_ambiguous else ""
        entries[source.name, source.root] = source.title + place
    return entries
