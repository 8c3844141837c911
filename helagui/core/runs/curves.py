"""A run's event log, as curves to draw."""

import json
from array import array
from collections import defaultdict

import numpy as np

from helagui.core.runs.folder import Run

Curve = tuple[np.ndarray, np.ndarray]


class Curves:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._offset = 0
        self._points: dict[str, array[float]] = defaultdict(lambda: array("d"))

    def refresh(self) -> bool:
        """Read what has been logged since the last call, and say whether there was any."""
        try:
            with self.run.events.open("rb") as file:
                file.seek(self._offset)
                text = file.read()
        except FileNotFoundError:
            return False
        if not text.endswith(b"}"):  # The last line is still being written.
            text = text[: max(text.rfind(b"\n"), 0)]
        self._offset += len(text)
        for line in text.splitlines():
            try:
                self._add(json.loads(line))
            except ValueError:
                continue
        return bool(text)

    def _add(self, event: dict[str, float]) -> None:
        step = event.pop("step")
        if event.pop("resumed", False):  # What came after the checkpoint is about to be redone.
            for points in self._points.values():
                while points and points[-2] > step:
                    del points[-2:]
        for name, value in event.items():
            self._points[name].extend((step, value))

    def thinned(self, most: int = 120) -> dict[str, Curve]:
        """Each curve as (steps, values), averaged over `most` equal runs of steps."""
        curves = {}
        for name, points in self._points.items():
            if points:
                table = np.frombuffer(points).reshape(-1, 2)
                bins = np.ceil(table[:, 0] * most / max(table[-1, 0], 1))
                starts = np.flatnonzero(np.diff(bins, prepend=-1))
                means = np.add.reduceat(table, starts) / np.diff(starts, append=len(table))[:, None]
                curves[name] = (means[:, 0], means[:, 1])
        return curves
