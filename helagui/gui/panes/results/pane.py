"""The Results pane: lay out, compare and export the evaluations that are kept."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QStackedWidget, QWidget

from helagui.core.evaluation.comparison import describe_comparison
from helagui.core.evaluation.methods import MethodRow, find_method
from helagui.core.evaluation.results import Result, read_results
from helagui.core.evaluation.searching import matching
from helagui.core.evaluation.shots import Curves, shot_curves
from helagui.core.export.paper_sheet import MARKS, PaperSheet
from helagui.core.export.result_tables import LAYOUTS, result_table
from helagui.core.export.sheets import Sheet
from helagui.gui.panes.common.model_export import export_model
from helagui.gui.panes.common.renaming import ask_name
from helagui.gui.panes.results.details import ResultDetails
from helagui.gui.panes.results.evaluation_bar import EvaluationBar
from helagui.gui.panes.results.shots_view import ShotsView
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, ChoiceBox, label, on_key, plain_tooltip
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Placeholder, ask
from helagui.gui.widgets.pickers import TABLES, pick_target
from helagui.gui.widgets.tables import SheetView

HINT = "Ctrl+click two rows to compare them on the same episodes."
VIEWS = LAYOUTS | {"shots": "Accuracy against shots"}


class ResultsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.results: list[Result] = []
        self.shown: list[Result] = []
        self._sheet = Sheet([], [])
        self._newest = ""
        self.bar, self.line = EvaluationBar(session), label(HINT, wrap=True)
        self.layout_choice = ChoiceBox("Layout", VIEWS, self._lay_out)
        self.filter = QLineEdit(placeholderText="Filter: quick -ablation", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the results")
        self.filter.textChanged.connect(self._lay_out)
        self.reported = QCheckBox("Published")
        self.reported.setToolTip(
            plain_tooltip(
                "In the paper and ablation tables, add published figures, marked as reported."
            )
        )
        self.reported.toggled.connect(self._lay_out)
        self.export = Button(
            "Export…",
            self.export_table,
            "export-variant",
            hint="Save the table as CSV, Excel, Markdown, LaTeX or JSON, or the plot as a picture",
        )
        self.export_model = Button(
            "Export model…",
            self._export_model,
            hint="Save the run chosen as the encoder as one file",
        )
        self.table = SheetView("Results", self._select)
        self.details = ResultDetails(session)
        self.remove = Button(
            "", self.remove_selected, "delete-outline", hint="Remove the selected results (Delete)"
        )
        self.rename = Button(
            "", self.rename_selected, "pencil-outline", hint="Rename the selected method (F2)"
        )
        self.shots = ShotsView(self.bar)
        on_key(self.table, "Delete", self.remove_selected)
        on_key(self.table, "F2", self.rename_selected)
        tools = row(
            self.layout_choice,
            self.filter,
            self.reported,
            self.export,
            self.export_model,
            self.rename,
            self.remove,
            grow=self.filter,
        )
        self._views = QStackedWidget()
        for view in (self.table, self.shots):
            self._views.addWidget(view)
        top = boxed(column(tools, self._views, self.line, grow=self._views))
        self.placeholder = Placeholder(
            split("results", {top: 270, self.details: 310}, vertical=True), "table"
        )
        self.setLayout(column(self.bar, self.placeholder, margin=10, grow=self.placeholder))

        self._exporter = self.bar.notice.follow(Worker(self, "Exporting"))
        self._reader = Worker(self, torch=False)
        self._renamer = self.bar.notice.follow(Worker(self, torch=False))
        self._arranger = Worker(self, torch=False)
        self._arranger.failed.connect(self._failed)
        self._comparer = Worker(self, torch=False)
        self._comparer.failed.connect(lambda message, _: self.line.setText(message))
        self.details.worker.failed.connect(lambda message, _: self.bar.notice.say(message))
        session.results_changed.connect(self.reload)
        self.bar.evaluated.connect(self._evaluated)
        self.bar.changed.connect(self._invite)
        self._lay_out()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        folders = [self.session.project.folder, *self.session.folders[1:]]
        self._reader.submit(lambda: read_results(*folders), self._loaded)

    def remove_selected(self) -> None:
        chosen = self._chosen()
        if chosen and ask(self, f"Remove the selected results ({len(chosen)})?", ["Remove"]):
            for result in chosen:
                result.delete()
            self.reload()

    def rename_selected(self) -> None:
        method = self._chosen_method()
        if method and (name := ask_name(self, "method", method.name)) is not None:
            self._renamer.enqueue(partial(method.rename, name), lambda _: self.reload())

    def export_table(self) -> None:
        if self.layout_choice.key == "shots":
            self.shots.plot.save_as()
        elif path := pick_target(self, "results", TABLES):
            self.table.sheet.save(path, overwrite=True)
            self.session.announced.emit(f"Saved {path}.")

    def _export_model(self) -> None:
        if self.session.encoder:
            export_model(self, self.session, self._exporter, Path(self.session.encoder.name))

    def _evaluated(self, result: Result) -> None:
        self._newest = result.summary.id
        self.session.announced.emit("The evaluation is kept in Results.")
        self.reload()

    def _loaded(self, found: tuple[list[Result], list[str]]) -> None:
        self.results, problems = found
        if problems:
            self.bar.notice.say(problems[0])
        if self._newest and not matching(self.results, f"{self.filter.text()} {self._newest}"):
            self.filter.clear()
        self._lay_out()

    def _lay_out(self, *_: object) -> None:
        """Marking the best values reads every prediction."""
        results, view, words = self.results, self.layout_choice.key, self.filter.text()
        reported = self.reported.isChecked()

        def arrange() -> tuple[list[Result], Sheet | dict[str, Curves]]:
            shown = matching(results, words)
            if view == "shots":
                return shown, shot_curves(shown)
            return shown, result_table(results, view, reported, words)

        self.reported.setEnabled(view in ("paper", "ablation"))
        self.export.disable_because("The results are being laid out.")
        self._invite()
        self._arranger.submit(arrange, self._show)

    def _show(self, arranged: tuple[list[Result], Sheet | dict[str, Curves]]) -> None:
        self.shown, content = arranged
        is_listed = self.layout_choice.key == "rows"
        self._sheet = content if isinstance(content, Sheet) else Sheet([], [])
        self.table.show_sheet(self._sheet)
        if not isinstance(content, Sheet):
            self.shots.show_tasks(content)
        self._views.setCurrentWidget(self.table if isinstance(content, Sheet) else self.shots)
        self.details.setVisible(is_listed)
        self.export.disable_because("")
        self._select()
        ids = [result.summary.id for result in self.shown]
        if self._newest in ids:
            if is_listed:
                self.table.choose(ids.index(self._newest))
            self._newest = ""

    def _failed(self, message: str, _error: Exception) -> None:
        self._sheet = Sheet([], [])
        self.table.show_sheet(self._sheet)
        self.export.disable_because(message)
        self.bar.notice.say(message)

    def _invite(self) -> None:
        trained = self.session.encoder and self.session.encoder.card.training
        self.export_model.disable_because("" if trained else "Choose a run as the encoder first.")
        if self.results:
            self.placeholder.say()
        elif self.bar.busy:
            self.placeholder.say("Evaluating. The result will be listed here.")
        else:
            self.placeholder.say(
                "Every evaluation is kept here, with what it takes to repeat it.",
                {"Evaluate": self.bar.run.click}
                if self.session.checked_dataset
                else self.session.data_remedies,
            )

    def _chosen(self) -> list[Result]:
        is_listed = not isinstance(self._sheet, PaperSheet)
        return [self.shown[position] for position in self.table.chosen()] if is_listed else []

    def _chosen_method(self) -> MethodRow | None:
        if len(rows := self.table.chosen()) != 1:
            return None
        if isinstance(self._sheet, PaperSheet):
            return self._sheet.line(rows[0]).method
        return find_method(self.shown, self.shown[rows[0]].summary.id)

    def _explanation(self, chosen: list[Result]) -> str:
        sheet = self._sheet
        if isinstance(sheet, PaperSheet) and sheet.rows:
            return " ".join([*sheet.notes, MARKS] if sheet.has_marks else sheet.notes)
        if not self.shown:
            return "No result matches the filter."
        if isinstance(sheet, PaperSheet):
            return "Ablation, in Train, fills this table."
        if len(chosen) == 1:
            return f"{chosen[0].summary.sentence} {HINT}"
        return HINT if sheet.rows else ""

    def _select(self) -> None:
        self._comparer.cancel()
        chosen, among, rows = self._chosen(), self.results, self.table.chosen()
        self.remove.disable_because("" if chosen else "Select some rows of Every result first.")
        is_measured = len(rows) == 1 and (chosen or self._chosen_method())
        self.rename.disable_because("" if is_measured else "Select one measured row first.")
        self.details.show_result(chosen[0] if len(chosen) == 1 else None)
        self.line.setText(self._explanation(chosen))
        if len(chosen) == 2:
            self._comparer.submit(
                lambda: describe_comparison(chosen[0], chosen[1], among), self.line.setText
            )
