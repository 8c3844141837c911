"""Preferences: the device, the colours and the cache."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from helagui.core.base.cache import cache_bytes, trim_cache
from helagui.core.base.home import cache_folder, prefer, preferences
from helagui.gui.state import computing
from helagui.gui.state.workers import Worker, close_workers
from helagui.gui.widgets.basics import Button, ChoiceBox, NumberBox, label
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.theme import theme


class PreferencesDialog(QDialog):
    def __init__(self, parent: QWidget, clearable: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.device = ChoiceBox("Device", {"auto": "Automatic"}, lambda name: prefer(device=name))
        self.colours = ChoiceBox(
            "Colours",
            {"system": "Follow the system", "light": "Light", "dark": "Dark"},
            self._recolour,
        )
        self.colours.show_key(preferences().theme)
        self.limit = NumberBox(
            "The most that the cache keeps", 1, 10_000, lambda size: prefer(cache_gigabytes=size)
        )
        self.limit.setSuffix(" GB")
        self.limit.show_value(preferences().cache_gigabytes)
        self.used = label(role="muted", wrap=True)
        self.why = label(role="muted", wrap=True)
        self.notice = Notice()
        self.clear = Button(
            "Clear the cache",
            self._clear,
            "broom",
            hint="Everything in it is made again when needed",
        )
        self.clear.disable_because(
            "" if clearable else "Close the project first: it is using the cache."
        )
        form = QFormLayout()
        for name, field in (
            ("Colours", self.colours),
            ("Device", self.device),
            ("", self.why),
            ("Cache limit", self.limit),
            ("", self.used),
        ):
            form.addRow(name, field)
        self.setLayout(
            column(
                form,
                self.notice,
                None,
                row(self.clear, None, Button("Close", self.accept, role="primary")),
                margin=14,
            )
        )
        self.resize(480, 270)
        self.worker = self.notice.follow(Worker(self, torch=False))
        self.worker.submit(cache_bytes, self._show_use)
        Worker(self).submit(_devices, self._show_devices)
        self.finished.connect(lambda: close_workers(self))

    def _recolour(self, name: str) -> None:
        prefer(theme=name)
        theme().apply()

    def _clear(self) -> None:
        def clear() -> int:
            trim_cache(limit=0, spare_seconds=0)
            return cache_bytes()

        self.worker.submit(clear, self._show_use)

    def _show_use(self, size: int) -> None:
        self.used.setText(f"{size / 2**30:.2f} GB in {cache_folder()}")

    def _show_devices(self, found: tuple[dict[str, str], str]) -> None:
        self.device.offer({"auto": "Automatic"} | found[0])
        self.device.show_key(preferences().device)
        self.why.setText(
            found[1] or "A change applies to new runs, and to the next encoder chosen."
        )


def _devices() -> tuple[dict[str, str], str]:
    names = [*computing.available_devices(), "cpu"]
    titles = {name: computing.describe_device(computing.pick_device(name)) for name in names}
    return titles, computing.why_no_gpu()
