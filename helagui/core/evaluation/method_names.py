"""The names that a user has given to methods. They lie beside the results, which never change."""

from collections.abc import Iterable
from pathlib import Path

from helagui.core.base.records import Record
from helagui.core.runs.records import GivenName

FILE = "names.json"


class MethodNames(Record):
    names: dict[str, GivenName]
    """By `Summary.method_key`."""


def read_names(folder: Path) -> dict[str, GivenName]:
    try:
        return MethodNames.read(folder / FILE).names
    except FileNotFoundError:
        return {}


def add_names(folder: Path, keys: Iterable[str], name: GivenName) -> None:
    MethodNames(names=read_names(folder) | dict.fromkeys(keys, name)).save(folder / FILE)
