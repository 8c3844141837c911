"""Saving a run's model, from the Train pane or from Results."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.pickers import pick_target


def export_model(parent: QWidget, session: Session, worker: Worker, model: Path) -> None:
    if path := pick_target(parent, model.stem, {".safetensors": "Model"}):

        def export() -> str:
            computing.export_encoder(computing.load_encoder(model), path, overwrite=True)
            return f"Saved {path}. It works as an encoder here and after --encoder."

        worker.enqueue(export, session.announced.emit)
