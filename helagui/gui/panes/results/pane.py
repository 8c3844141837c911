"""The Results pane: lay out, compare and export the evaluations that are kept."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from helagui.core.evaluation.comparison import describe_comparison
from helagui.core.evaluation.results import Result, read_results
from helagui.core.export.result_tables import LAYOUTS, matching, result_table
from helagui.gui.panes.common.model_export import export_model
from helagui.gui.panes.results.details import ResultDetails
from helagui.gui.panes.results.evaluation_bar import EvaluationBar
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, ChoiceBox, label, on_key, plain_tooltip
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Placeholder, ask
from helagui.gui.widgets.pickers import TABLES, pick_target
from helagui.gui.widgets.tables import SheetView

HINT = "Ctrl+click two rows to compare them on the same episodes."


class ResultsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.results: list[Result] = []
        self.shown: list[Result] = []
        self._newest = ""
        self.bar, self.line = EvaluationBar(session), label(HINT, wrap=True)
        self.layout_choice = ChoiceBox("Layout", LAYOUTS, self._lay_out)
        self.filter = QLineEdit(placeholderText="Filter: quick -ablation", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the results")
        self.filter.textChanged.connect(self._lay_out)
        self.reported = QCheckBox("Paper's figures")
        self.reported.setToolTip(
            plain_tooltip(
                "In the paper and ablation tables, add what Lee et al. report, marked as such."
            )
        )
        self.reported.toggled.connect(self._lay_out)
        self.export = Button(
            "Export table…",
            self.export_table,
            "export-variant",
            hint="Save the table as shown: CSV, Excel, Markdown, LaTeX or JSON",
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
        on_key(self.table, "Delete", self.remove_selected)
        tools = row(
            self.layout_choice,
            self.filter,
            self.reported,
            self.export,
            self.export_model,
            self.remove,
            grow=self.filter,
        )
        top = boxed(column(tools, self.table, self.line, grow=self.table))
        self.placeholder = Placeholder(
            split("results", {top: 270, self.details: 310}, vertical=True), "table"
        )
        self.setLayout(column(self.bar, self.placeholder, margin=10, grow=self.placeholder))

        self._exporter = self.bar.notice.follow(Worker(self, "Exporting"))
        self._reader = Worker(self, torch=False)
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

    def export_table(self) -> None:
        if path := pick_target(self, "results", TABLES):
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
        ids = [result.summary.id for result in self.shown]
        if self._newest in ids and self.layout_choice.key == "rows":
            self.table.choose(ids.index(self._newest))
        self._newest = ""

    def _lay_out(self, *_: object) -> None:
        layout = self.layout_choice.key
        self.shown = matching(self.results, self.filter.text())
        self.table.show_sheet(result_table(self.shown, layout, self.reported.isChecked()))
        self.reported.setEnabled(layout != "rows")
        self.details.setVisible(layout == "rows")
        self._invite()
        self._select()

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
        listed = self.layout_choice.key == "rows"
        return [self.shown[position] for position in self.table.chosen()] if listed else []

    def _select(self) -> None:
        self._comparer.cancel()
        chosen, among, sheet = self._chosen(), self.results, self.table.sheet
        self.remove.disable_because("" if chosen else "Select some rows of Every result first.")
        self.details.show_result(chosen[0] if len(chosen) == 1 else None)
        if not self.shown:
            self.line.setText("No result matches the filter.")
        elif self.layout_choice.key != "rows":
            self.line.setText(
                " ".join(sheet.notes) if sheet.rows else "Ablation, in Train, fills this table."
            )
        else:
            self.line.setText(f"{chosen[0].summary.sentence} {HINT}" if len(chosen) == 1 else HINT)
        if len(chosen) == 2:
            self._comparer.submit(
                lambda: describe_comparison(chosen[0], chosen[1], among), self.line.setText
            )
