"""The Masks pane: does weighting features by mutual information help on this data?"""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from helagui.core.classify.masks import PARAMETERS, Mask
from helagui.core.runs.titles import encoder_title
from helagui.gui.panes.common.episode_browser import EpisodeBrowser
from helagui.gui.panes.common.protocol_controls import SPLIT_TITLES
from helagui.gui.panes.masks.feature_view import FeatureView
from helagui.gui.panes.masks.plots import AccuracyPlots, InformationPlot
from helagui.gui.state.mask_trials import MaskTrials
from helagui.gui.widgets.basics import Button, ChoiceBox, label, plain_tooltip, slider
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice, Placeholder

KINDS = {
    "none": "No mask",
    "boolean": "Boolean",
    "exponential": "Exponential",
    "top": "Top fraction",
}
# In hundredths: the lowest, the first and the highest value of each slider.
RANGES = {
    "none": (0, 0, 0),
    "boolean": (0, 10, 150),
    "exponential": (0, 50, 300),
    "top": (1, 50, 100),
}
VERDICTS = {
    "helps": "The mask helps",
    "hurts": "The mask hurts",
    "no clear difference": "No clear difference",
}
FLATTERY = "The best value found by sliding flatters itself. Auto-tune does not."
NO_KIND = "Choose a type of mask first."
NOT_READY = "The images are not ready yet."
UNFINISHED = "It has not all been measured yet."
QUERIES_TOO = "Weight the queries as well as the prototypes. The study weights prototypes alone."


class MasksPane(QWidget):
    def __init__(self, trials: MaskTrials) -> None:
        super().__init__()
        self.trials, self.session = trials, trials.session
        self.scope = ChoiceBox("What to try masks on", {}, self._set_scope)
        self.kind = ChoiceBox("Type of mask", KINDS, self.set_kind)
        self.slider = slider(
            "The mask's parameter", 0, 100, 0, lambda n: self.change(value=n / 100)
        )
        self.value = label()
        self.value.setMinimumWidth(56)
        self.source = ChoiceBox(
            "Where the information is estimated",
            {False: "From support", True: "From base classes"},
            lambda base: self.change(base=base),
        )
        self.queries_too = QCheckBox("Queries too")
        self.queries_too.clicked.connect(lambda both: self.change(prototypes_only=not both))
        self.tune = Button(
            "Auto-tune",
            trials.tune,
            "auto-fix",
            "primary",
            "Choose a mask, or none, on other images than those that measure it",
        )
        controls = row(
            self.scope,
            self.kind,
            self.slider,
            self.value,
            self.source,
            self.queries_too,
            self.tune,
            grow=self.slider,
        )

        self.verdict, self._has_verdict = label(role="figure"), False
        self.detail = label(role="muted", wrap=True)
        self.notice = Notice()
        self.verdict.setMinimumWidth(200)
        self.detail.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.information = InformationPlot(self.drag_threshold, self.show_feature)
        self.accuracy = AccuracyPlots()
        self.feature = FeatureView(self.session)
        self.browser = EpisodeBrowser(trials.episodes, compact=True)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.browser, "Episode")
        self.tabs.addTab(self.feature, "Feature")
        plots = split("mask plots", {self.information: 370, self.accuracy: 520})
        body = split("masks", {plots: 220, self.tabs: 300}, vertical=True)
        content = column(
            controls, row(self.verdict, self.detail, grow=self.detail), self.notice, body, grow=body
        )
        self.placeholder = Placeholder(boxed(content), "filter-variant")
        self.setLayout(column(self.placeholder, margin=10))
        for plot in (self.information, self.feature.values):
            plot.why_unfinished = lambda: "" if trials.ranking else UNFINISHED
        self.information.describe = self._describe_ranking
        self.feature.values.describe = lambda: (
            f"{self._describe_ranking()}. {self.feature.title.text()}"
        )
        self.accuracy.describe = self._describe_curves
        self.accuracy.why_unfinished = lambda: (
            "" if trials.curves and trials.curves.finished else UNFINISHED
        )
        trials.changed.connect(self.refresh)
        trials.curves_changed.connect(lambda: self.accuracy.show_trial(trials.curves))
        trials.said.connect(self.notice.say)
        self.session.readiness_changed.connect(self.refresh)
        trials.sorting.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.trials.active = True
        self._offer_scopes()
        self._set_scope(self.scope.key)

    def hideEvent(self, event: QHideEvent) -> None:
        self.trials.active = False
        self.trials.refresh()

    def change(self, **changes: Any) -> None:
        self.notice.say()
        self.session.choose(mask=str(replace(self.trials.mask, **changes)))

    def set_kind(self, kind: str) -> None:
        one_shot = self.trials.episodes.protocol.shots == 1 and not self.trials.on_support
        self.change(kind=kind, value=RANGES[kind][1] / 100, base=self.trials.mask.base or one_shot)

    def drag_threshold(self, nats: float) -> None:
        if self.trials.mask.kind == "top" and (ranking := self.trials.ranking):
            self.change(value=max(0.01, round(float((ranking.information > nats).mean()), 2)))
        else:
            self.change(kind="boolean", value=round(nats, 2))

    def show_feature(self, rank: int) -> None:
        self.feature.rank.setValue(rank + 1)
        self.tabs.setCurrentWidget(self.feature)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        trials, mask = self.trials, self.trials.mask
        self._offer_scopes()
        self.kind.show_key(mask.kind)
        self.source.show_key(mask.base)
        with QSignalBlocker(self.slider):
            self.slider.setRange(RANGES[mask.kind][0], RANGES[mask.kind][2])
            self.slider.setValue(round(100 * mask.value))
        fixed = trials.why_not or ("" if mask else NO_KIND)
        self.kind.disable_because(trials.why_not)
        self.source.disable_because(fixed)
        self.slider.setEnabled(not fixed)
        self._show_query_weighting(mask, fixed)
        self._offer_splits()
        self.slider.setToolTip(plain_tooltip(fixed or FLATTERY))
        self.value.setText(f"{PARAMETERS[mask.kind]} = {mask.value:g}" if mask else "")
        ready = (
            trials.sorting.scene
            if trials.on_support
            else self.session.checked_dataset and self.session.encoder
        )
        self.tune.disable_because(trials.why_not or ("" if ready else NOT_READY))
        self.information.show_ranking(trials.ranking, mask)
        self.feature.show_ranking(trials.ranking)
        self.accuracy.mark(mask)
        self._show_verdict(mask)

    def _describe_ranking(self) -> str:
        episodes = self.trials.episodes
        if self.trials.mask.base and episodes.dataset:
            images = f"{episodes.dataset.name}, training classes"
        elif self.trials.on_support:
            images = f"The examples of {self.session.project.folder.name}"
        else:
            images = f"The support set of {episodes.about}"
        return f"{images}. {self._encoder_title()}"

    def _describe_curves(self) -> str:
        episodes = self.trials.episodes
        data, protocol = episodes.dataset.name if episodes.dataset else "", episodes.protocol
        method = f"{self._encoder_title()}, head {self.session.head}"
        return f"{data}, {protocol}, {protocol.episodes:,} episodes. {method}"

    def _encoder_title(self) -> str:
        encoder = self.session.encoder
        return encoder_title(encoder.name, encoder.card.title) if encoder else ""

    def _show_query_weighting(self, mask: Mask, reason: str) -> None:
        head = self.session.declared
        if head and not (head.weights_prototypes_alone or mask.prototypes_only):
            reason = reason or f"The head {head.title} always weights the queries too."
        self.queries_too.setChecked(not mask.prototypes_only)
        self.queries_too.setEnabled(not reason)
        self.queries_too.setToolTip(plain_tooltip(reason or QUERIES_TOO))

    def _offer_splits(self) -> None:
        episodes, chooser = self.trials.episodes, self.browser.controls.split
        chooser.offer({split: SPLIT_TITLES[split] for split in episodes.tuning_splits})
        chooser.show_key(episodes.protocol.split)

    def _show_verdict(self, mask: Mask) -> None:
        trial, protocol = self.trials.trial, self.trials.episodes.protocol
        trial = trial if trial and mask in trial.predicted else None
        if self.trials.on_support:
            self._has_verdict = False
            self.verdict.setText("Your support set")
            self.detail.setEnabled(True)
            self.detail.setText(
                self.trials.why_not
                or self.trials.sorting.problem
                or self.trials.sorting.waiting_for
                or "The mask applies to the predictions in Support. It is made from these images, "
                "so they cannot also measure it: use “How good is it?” there."
            )
            return
        self.verdict.setEnabled(bool(trial and trial.finished))
        self.detail.setEnabled(trial is not None)
        if reason := self.trials.episodes.waiting_for or self.trials.problem:
            self._has_verdict = False
            self.verdict.setText("No verdict")
            self.detail.setEnabled(True)
            self.detail.setText(reason)
            return
        if trial is None:  # The last verdict stays, greyed, while a slider moves.
            if not self._has_verdict:
                self.verdict.setText("Measuring…")
                self.detail.clear()
            return
        self._has_verdict = True
        count = f"{len(trial.episodes):,}" + ("" if trial.finished else f" of {trial.planned:,}")
        where = f"{count} episodes, {protocol}"
        if mask:
            gain = trial.gain(mask)
            self.verdict.setText(VERDICTS[gain.verdict] if trial.finished else "Measuring…")
            self.detail.setText(
                f"{trial.accuracy(mask)}% against {trial.accuracy(Mask())}% with no mask: {gain} "
                f"points, resampling classes and images. {where}."
            )
        else:
            self.verdict.setText(f"{trial.accuracy(mask)}%")
            self.detail.setText(
                f"With no mask, over {where}. Dashed below, with bands for 95% intervals over "
                "episodes."
            )

    def _offer_scopes(self) -> None:
        project = self.session.project
        scopes = {"data": "Data set"} if project.choices.data else {}
        self.scope.offer(scopes | ({"support": "My support set"} if project.labels.classes else {}))
        self.scope.setVisible(self.scope.count() > 1)
        session = self.session
        support = {"Go to Support": lambda: session.pane_wanted.emit("Support")}
        if not self.scope.count():
            words = "Masks are tried on a data set's episodes, or on your own support set."
            self.placeholder.say(words, {**session.data_remedies, **support})
        elif session.why_no_mask:
            remedy = {"Use prototypes": lambda: session.choose(head="prototype")}
            self.placeholder.say(
                session.why_no_mask, remedy if "prototype" in session.heads else {}
            )
        else:
            self.placeholder.say()

    def _set_scope(self, scope: str | None) -> None:
        self.trials.on_support = scope == "support"
        self.accuracy.setVisible(scope != "support")
        self.tabs.setTabVisible(0, scope != "support")
        self.notice.say()
        self.trials.refresh()
        self.session.pane_wanted.emit("Masks")
