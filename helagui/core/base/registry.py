"""Registries of things chosen by name: backbones, losses, heads and encoder families."""

import os
import pkgutil
import runpy
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from helagui.core.base.errors import UserError

T = TypeVar("T")

_plugins: set[str] = set()
"""Those that have run or are running, since a plug-in may itself look in a registry."""
_running_plugin = threading.RLock()


class Registry(Generic[T]):
    """Built-in entries are 'module:name' strings, so that listing them imports no torch."""

    def __init__(self, kind: str, package: str, entries: dict[str, str]) -> None:
        self.kind = kind
        self._entries: dict[str, str | T] = {n: f"{package}.{e}" for n, e in entries.items()}

    def register(self, name: str) -> Callable[[T], T]:
        """A decorator that adds an entry."""

        def add(entry: T) -> T:
            self._entries[name] = entry
            return entry

        return add

    def names(self) -> list[str]:
        for path in filter(None, os.environ.get("HELAGUI_PLUGINS", "").split(os.pathsep)):
            _run_plugin(path)
        return list(self._entries)

    def is_built_in(self, name: str) -> bool:
        return isinstance(self._entries.get(name), str)

    def require(self, name: str) -> None:
        if name not in self.names():
            known = ", ".join(self.names())
            raise UserError(f"There is no {self.kind} named {name!r}. Choose from: {known}.")

    def __getitem__(self, name: str) -> T:
        self.require(name)
        entry = self._entries[name]
        return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry


def _run_plugin(path: str) -> None:
    """Only the user's own environment names plug-ins: no project or model file can."""
    with _running_plugin:
        if path in _plugins:
            return
        _plugins.add(path)
        try:
            runpy.run_path(path)
        except BaseException:
            _plugins.remove(path)
            raise
