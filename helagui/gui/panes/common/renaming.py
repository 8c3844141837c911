"""Asking for a new name."""

from PySide6.QtWidgets import QInputDialog, QWidget


def ask_name(parent: QWidget, kind: str, current: str) -> str | None:
    """None if the user cancels, or changes nothing."""
    question = f"The {kind}'s name in tables and plots. Leave it empty for the usual one."
    name, accepted = QInputDialog.getText(parent, f"Rename the {kind}", question, text=current)
    return name if accepted and name != current else None
