"""Words beside their cause: a problem with its remedy, or an empty pane with its next step."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QMessageBox, QStackedWidget, QWidget

from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, icon, label
from helagui.gui.widgets.layouts import boxed, column, row

Remedies = Mapping[str, Callable[[], object]]


class Remedy(QWidget):
    """A row of buttons that is replaced as a whole."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setLayout(row())
        self.buttons: list[Button] = []
        self._role = role

    def offer(self, remedies: Remedies) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.buttons = [
            Button(text, action, role="" if number else self._role)
            for number, (text, action) in enumerate(remedies.items())
        ]
        for button in self.buttons:
            self.layout().addWidget(button)  # type: ignore[union-attr]


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.text, self.remedy = label(wrap=True), Remedy()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = Button("", self.hide, "close", "flat", "Dismiss")
        self.setLayout(row(self.text, self.remedy, close, margin=6, grow=self.text))
        self.hide()

    def say(self, text: str = "", remedies: Remedies | None = None) -> None:
        """Of a problem, in the colour of a warning."""
        self._show(text, remedies, is_news=False)

    def tell(self, text: str, steps: Remedies | None = None) -> None:
        """Of something that went well, or that the user may like to do."""
        self._show(text, steps, is_news=True)

    def follow(self, worker: Worker) -> Worker:
        """Show the worker's failures, until it tries again."""
        worker.failed.connect(lambda message, _: self.say(message))
        worker.started.connect(self.hide)
        return worker

    def _show(self, text: str, remedies: Remedies | None, is_news: bool) -> None:
        self.text.setText(text)
        self.remedy.offer(remedies or {})
        if bool(self.property("news")) != is_news:
            self.setProperty("news", is_news)
            self.style().polish(self)
            self.update()
        self.setVisible(bool(text))


class Placeholder(QStackedWidget):
    """Some content, or in its place what to do to get some."""

    def __init__(self, content: QWidget, symbol: str) -> None:
        super().__init__()
        self._shown: tuple[str, list[str]] = ("", [])
        picture = QLabel(pixmap=icon(symbol, "faint").pixmap(44))
        self.text = label(role="muted", wrap=True)
        self.remedy = Remedy("primary")
        for part in (picture, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = column(None, picture, self.text, row(None, self.remedy, None), None, margin=16)
        self.addWidget(content)
        self.addWidget(boxed(parts))

    def say(self, text: str = "", remedies: Remedies | None = None) -> None:
        """With no text, the content shows."""
        if (text, list(remedies or {})) != self._shown:
            self._shown = (text, list(remedies or {}))
            self.text.setText(text)
            self.remedy.offer(remedies or {})
        self.setCurrentIndex(1 if text else 0)


def ask(parent: QWidget, question: str, answers: list[str]) -> str | None:
    """One of the answers, or None if the user cancels."""
    box = QMessageBox(
        QMessageBox.Icon.Question, "helagui", "", QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    for answer in answers:
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    clicked = box.clickedButton()
    return clicked.text() if clicked and clicked.text() in answers else None
