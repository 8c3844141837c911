"""The Results pane: evaluate the current choices, and lay out, compare and export what is kept."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from helagui.core.data.episodes import Protocol, largest_fit, usual_tests
from helagui.core.evaluation.comparison import describe_comparison
from helagui.core.evaluation.leakage import SeenClasses
from helagui.core.evaluation.results import Result, read_results
from helagui.core.export.result_tables import LAYOUTS, matching, result_table
from helagui.core.runs.folder import Run
from helagui.gui.panes.model_export import export_model
from helagui.gui.panes.result_details import ResultDetails
from helagui.gui.session import Session
from helagui.gui.tasks import Worker
from helagui.gui.widgets.basics import Button, Choice, label, on_key, tip
from helagui.gui.widgets.episode_browser import ProtocolControls
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice, Placeholder, ask
from helagui.gui.widgets.pickers import TABLES, pick_target
from helagui.gui.widgets.tables import SheetView

HINT = "Ctrl+click two rows to compare them on the same episodes."


class ResultsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.protocol = session, Protocol()
        self.results: list[Result] = []
        self.shown: list[Result] = []
        self._fitted_to, self._wanted, self._newest = "", False, ""
        self._anyway: Callable[[], object] = self.evaluate
        self.controls = ProtocolControls(self._set_protocol, "episodes")
        self.run = Button(
            "Evaluate",
            self.evaluate,
            "play",
            "primary",
            "Measure the encoder, head and mask chosen above (Ctrl+Enter)",
        )
        self.run.setShortcut("Ctrl+Return")
        self.notice, self.line = Notice(), label(HINT, wrap=True)
        self.layout_choice = Choice("Layout", LAYOUTS, self._lay_out)
        self.filter = QLineEdit(placeholderText="Filter: quick -ablation", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the results")
        self.filter.textChanged.connect(self._lay_out)
        self.reported = QCheckBox("Paper's figures")
        self.reported.setToolTip(
            tip("In the paper and ablation tables, add what Lee et al. report, marked as such.")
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
        bar = row(
            self.layout_choice,
            self.filter,
            self.reported,
            self.export,
            self.export_model,
            self.remove,
            grow=self.filter,
        )
        top = boxed(column(bar, self.table, self.line, grow=self.table))
        self.placeholder = Placeholder(
            split("results", {top: 270, self.details: 310}, vertical=True), "table"
        )
        self.setLayout(
            column(
                row(self.controls, None, self.run),
                self.notice,
                self.placeholder,
                margin=10,
                grow=self.placeholder,
            )
        )

        self.evaluator = self.notice.follow(Worker(self, "Evaluating"))
        self.evaluator.failed.connect(self._offer_anyway)
        self._reader = Worker(self, torch=False)
        self._comparer = Worker(self, torch=False)
        self._comparer.failed.connect(lambda message, _: self.line.setText(message))
        self.details.worker.failed.connect(lambda message, _: self.notice.say(message))
        session.results_changed.connect(self.reload)
        session.readiness_changed.connect(self._follow_tools)
        self.evaluator.idle.connect(self._invite)
        self._follow_tools()
        self._lay_out()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        folders = [self.session.project.folder, *self.session.folders[1:]]
        self._reader.submit(lambda: read_results(*folders), self._loaded)

    def evaluate(self, allow_seen: bool = False) -> None:
        """Now, or as soon as the data and the encoder are ready."""
        tools, protocol, folder = self.session.tools, self.protocol, self.session.project.results
        self._wanted = not (tools and tools.table)

        def work() -> Result:
            from helagui.gui import computing

            assert tools
            assert tools.table
            dataset = tools.table.dataset
            result = computing.evaluate(
                dataset, tools.encoder, protocol, tools.head, tools.mask, allow_seen
            )
            return result.save(folder)

        self._anyway = lambda: self.evaluate(allow_seen=True)
        if not self._wanted:
            self.evaluator.enqueue(work, self._evaluated)
        self._invite()

    def evaluate_runs(self, runs: list[Run], allow_seen: bool = False) -> None:
        """As a paper would, whatever the controls say."""
        dataset, folder = self.session.checked, self.session.project.results

        def work() -> Iterator[Result]:
            from helagui.gui import computing

            assert dataset
            for run in runs:
                encoder = computing.load_encoder(run.path)
                for protocol in usual_tests(dataset):
                    yield computing.evaluate(
                        dataset, encoder, protocol, allow_seen=allow_seen
                    ).save(folder)

        self._anyway = lambda: self.evaluate_runs(runs, allow_seen=True)
        if dataset:
            self.evaluator.enqueue(work, self._evaluated)
        else:
            self.notice.say(self.session.awaiting_data)
        self._invite()

    def remove_selected(self) -> None:
        chosen = self._chosen()
        if chosen and ask(self, f"Remove the selected results ({len(chosen)})?", ["Remove"]):
            for result in chosen:
                result.delete()
            self.reload()

    def export_table(self) -> None:
        if path := pick_target(self, "results", TABLES):
            self.table.sheet.save(path, overwrite=True)
            self.session.said.emit(f"Saved {path}.")

    def _export_model(self) -> None:
        if self.session.encoder:
            export_model(self, self.session, self.evaluator, Path(self.session.encoder.name))

    def _set_protocol(self, **changes: Any) -> None:
        self.protocol = self.protocol.but(**changes)

    def _follow_tools(self) -> None:
        dataset = self.session.checked
        if dataset and dataset.fingerprint != self._fitted_to:
            self._fitted_to = dataset.fingerprint
            self.protocol = largest_fit(dataset, Protocol())
        self.controls.show_protocol(self.protocol)
        self.run.allow(self.session.awaiting_data)
        trained = self.session.encoder and self.session.encoder.card.training
        self.export_model.allow("" if trained else "Choose a run as the encoder first.")
        if self._wanted:
            self.evaluate()
        self._invite()

    def _offer_anyway(self, message: str, error: Exception) -> None:
        if isinstance(error, SeenClasses):
            self.notice.say(error.reason, {"Evaluate anyway, marked": self._anyway})

    def _evaluated(self, result: Result) -> None:
        self._newest = result.summary.id
        self.session.said.emit("The evaluation is kept in Results.")
        self.reload()

    def _loaded(self, found: tuple[list[Result], list[str]]) -> None:
        self.results, problems = found
        if problems:
            self.notice.say(problems[0])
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
        if self.results:
            self.placeholder.say()
        elif self.evaluator.busy or self._wanted:
            self.placeholder.say("Evaluating. The result will be listed here.")
        else:
            self.placeholder.say(
                "Every evaluation is kept here, with what it takes to repeat it.",
                {"Evaluate": self.run.click}
                if self.session.checked
                else self.session.data_remedies,
            )

    def _chosen(self) -> list[Result]:
        listed = self.layout_choice.key == "rows"
        return [self.shown[position] for position in self.table.chosen()] if listed else []

    def _select(self) -> None:
        self._comparer.cancel()
        chosen, among, sheet = self._chosen(), self.results, self.table.sheet
        self.remove.allow("" if chosen else "Select some rows of Every result first.")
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
