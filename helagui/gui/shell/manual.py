"""The manual's pages, which come with the program."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextTable
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

import helagui
from helagui.gui.widgets.basics import on_key
from helagui.gui.widgets.layouts import row

FIRST_PAGES = ["first-classifier", "counting", "improve", "one-class", "data"]


def pages() -> list[Path]:
    """They are inside an installed package, and beside it in a checkout."""
    package = Path(helagui.__file__).parent
    folder = package / "docs" if (package / "docs").is_dir() else package.parent / "docs"
    first = [folder / f"{name}.md" for name in FIRST_PAGES]
    return list(dict.fromkeys([*first, *sorted(folder.glob("*.md"))]))


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("helagui's manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages, self._shown = pages(), ""
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setSpacing(2)
        self.contents.setWordWrap(True)
        self.contents.setFixedWidth(200)
        self.contents.addItems([_title(page) for page in self._pages])
        self.page = QTextBrowser(openExternalLinks=True)
        self.page.setAccessibleName("The page")
        self.page.document().setDocumentMargin(14)
        self.setLayout(row(self.contents, self.page, margin=10, grow=self.page))
        self.resize(1000, 640)
        on_key(self, "Alt+Left", self.page.backward)
        self.page.sourceChanged.connect(self._follow_link)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.contents.setCurrentRow(0)

    def _turn_to(self, number: int) -> None:
        if self._shown != self._pages[number].name:
            self.page.setSource(QUrl.fromLocalFile(self._pages[number]))

    def _follow_link(self, link: QUrl) -> None:
        self._shown = link.fileName() or self._shown
        for table in self.page.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):  # Qt leaves no room around a cell's text.
                style = table.format()
                style.setCellPadding(4)
                table.setFormat(style)
        names = [page.name for page in self._pages]
        if self._shown in names:
            self.contents.setCurrentRow(names.index(self._shown))


def _title(page: Path) -> str:
    return page.read_text("utf-8").partition("\n")[0].lstrip("# ")
