"""The bar of choices that every pane follows: data set, encoder, head and mask."""

from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QToolBar

from helagui.core.features.names import DEFAULT_ENCODER
from helagui.gui.shell.head_dialog import HeadDialog
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.session import Session
from helagui.gui.widgets.basics import Button, ChoiceBox
from helagui.gui.widgets.layouts import boxed, row
from helagui.gui.widgets.pickers import pick_file

OTHER, TIMM, MODEL_FILE, WEIGHTS_FILE = range(4)
MASKS = ("boolean:0.1", "exponential:0.5", "top:0.5")


class ChoicesBar(QToolBar):
    def __init__(self, session: Session, jobs: Jobs) -> None:
        super().__init__(movable=False)
        self.setObjectName("choices")
        self.session, self.jobs = session, jobs
        self.data = ChoiceBox("Data set", {}, self._pick_data)
        self.encoder = ChoiceBox("Encoder: turns images into features", {}, self._pick_encoder)
        self.head = ChoiceBox("Head: turns features into classes", {}, self._pick_head)
        self.parameters = Button(
            "", self._set_parameters, "tune-variant", "flat", "Set the head's parameters"
        )
        self.masks = ChoiceBox(
            "Mask: weights the features", {}, lambda mask: session.choose(mask=mask)
        )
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
            None,
        )
        layout.setContentsMargins(8, 2, 8, 2)
        self.addWidget(boxed(layout))
        for signal in (session.choices_changed, session.data_changed, jobs.changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        project = self.session.project
        choices = project.choices
        self.data.offer(
            {"": choices.data.title if choices.data else "None", OTHER: "Open other data…"}
        )
        self.data.show_key("")

        current = choices.encoder or DEFAULT_ENCODER
        names = dict(self.session.encoder_titles)
        trained = (run for run, status in self.jobs.statuses.items() if status.best is not None)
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

        self._show_head()
        self.masks.offer({mask: mask for mask in (*MASKS, choices.mask)} | {"none": "Off"})
        if not self.masks.view().isVisible():
            self.masks.show_key(choices.mask)

    def _show_head(self) -> None:
        heads = self.session.heads
        name, _, settings = self.session.head.partition(":")
        titles = {name: head.title for name, head in heads.items()}
        titles.setdefault(name, name or "…")
        if settings:
            titles[name] += f" ({settings.replace(',', ', ')})"
        self.head.offer(titles)
        if not self.head.view().isVisible():
            self.head.show_key(name)
        if name not in heads:
            self.parameters.disable_because("Choose a head first.")
        elif not heads[name].parameters:
            self.parameters.disable_because("This head has no parameters.")
        else:
            self.parameters.disable_because("")

    def _pick_head(self, name: str) -> None:
        """Picking the same one again keeps its parameters."""
        if name != self.session.head.partition(":")[0]:
            self.session.choose(head=name)

    def _set_parameters(self) -> None:
        HeadDialog(self, self.session.head, lambda head: self.session.choose(head=head)).open()

    def _pick_data(self, key: object) -> None:
        self.data.show_key("")
        if key == OTHER:
            self.session.data_wanted.emit()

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
