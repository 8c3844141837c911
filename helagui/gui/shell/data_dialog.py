"""Choosing a data set: a sample, a benchmark, or the user's own files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from helagui.core.data.catalogue import CATALOGUE, SAMPLES
from helagui.core.data.downloads import download_benchmark
from helagui.core.data.sources import Source, known_root
from helagui.gui.shell.status_bar import Activity
from helagui.gui.state.workers import Worker, close_workers
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import pick_file, pick_folder

NAMES = list(CATALOGUE)


class DataDialog(QDialog):
    def __init__(self, parent: QWidget, chosen: Callable[[Source], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open a data set")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._chosen = chosen
        self.list = QListWidget()
        self.list.setMaximumWidth(190)
        self.list.setSpacing(2)
        self.list.setAccessibleName("Samples and benchmarks")
        self.list.addItems([entry.title for entry in CATALOGUE.values()])
        self.title = label(role="figure")
        self.about = label(wrap=True)
        self.notice = Notice()
        self.open_known = Button("Open", lambda: self._open(self._place()), role="primary")
        self.locate = Button("Choose its folder…", self._locate, "folder-open-outline")
        self.download = Button("Download", self._download, "download")
        self.worker = self.notice.follow(Worker(self, "Downloading", torch=False))
        details = column(
            self.title,
            self.about,
            row(self.open_known, self.locate, self.download, None),
            Activity(self),
            self.notice,
            None,
        )
        own_data = row(
            "Or your own:",
            Button("A folder…", lambda: self._open_own(pick_folder(self, "A folder of classes"))),
            Button(
                "A zip or label table…",
                lambda: self._open_own(
                    pick_file(
                        self,
                        "A zip or label table",
                        "Data (*.zip *.csv *.tsv *.xlsx *.json *.jsonl)",
                    )
                ),
            ),
            None,
            Button("Cancel", self.reject),
        )
        self.setLayout(column(row(self.list, details, grow=details), own_data, margin=14))
        self.resize(700, 400)
        self.list.currentRowChanged.connect(self.refresh)
        self.list.itemActivated.connect(
            lambda: (self.open_known if self.open_known.isVisible() else self.locate).click()
        )
        self.list.setCurrentRow(NAMES.index("cifar-fs"))
        self.finished.connect(lambda: close_workers(self))

    @property
    def name(self) -> str:
        return NAMES[self.list.currentRow()]

    def refresh(self) -> None:
        entry, place = CATALOGUE[self.name], self._place()
        sample = self.name in SAMPLES
        how = (
            f"Found in {place}."
            if place
            else "If you have it, choose its folder: the usual layouts are recognised."
        )
        self.title.setText(entry.title)
        self.about.setText(
            "\n\n".join(filter(None, (f"{entry.about}.", "" if sample else how, entry.where)))
        )
        self.open_known.setVisible(sample or place is not None)
        self.locate.setVisible(not sample)
        self.download.setVisible(bool(entry.downloads) and place is None)

    def _place(self) -> Path | None:
        return None if self.name in SAMPLES else known_root(self.name)

    def _open(self, root: Path | None) -> None:
        self._finish(Source(name=self.name, root=str(root or "")))

    def _locate(self) -> None:
        if folder := pick_folder(self, f"Where is {CATALOGUE[self.name].title}?"):
            self._open(folder)

    def _download(self) -> None:
        name = self.name
        self.worker.submit(
            lambda: Source(name=name, root=str(download_benchmark(name))), self._finish
        )

    def _open_own(self, path: Path | None) -> None:
        if path:
            self._finish(Source(root=str(path)))

    def _finish(self, source: Source) -> None:
        self.accept()
        self._chosen(source)
