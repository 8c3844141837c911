"""Where helagui keeps things, and the user's preferences."""

import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name
from helagui.core.base.records import Record


def _folder(name: str, default: Path) -> Path:
    home = os.environ.get("HELAGUI_HOME")
    return Path(home).absolute() / name if home else default


def system_cache_folder() -> Path:
    """The folder that the system sets aside for helagui alone."""
    return platformdirs.user_cache_path("helagui", appauthor=False)


def cache_folder() -> Path:
    return _folder("cache", system_cache_folder())


def config_folder() -> Path:
    return _folder("config", platformdirs.user_config_path("helagui", appauthor=False))


def downloads_folder() -> Path:
    return _folder("downloads", platformdirs.user_data_path("helagui", appauthor=False))


def projects_folder() -> Path:
    return _folder("projects", platformdirs.user_documents_path() / "helagui")


def log_file() -> Path:
    return _folder("logs", platformdirs.user_log_path("helagui", appauthor=False)) / "helagui.log"


class Preferences(Record):
    device: str = "auto"
    theme: Literal["system", "light", "dark"] = "system"
    cache_gigabytes: int = Field(20, ge=1)
    recent: tuple[str, ...] = ()
    last_folder: str = ""
    roots: dict[str, str] = Field(default_factory=dict)
    """Where each catalogue data set was last found."""


def preferences() -> Preferences:
    try:
        return Preferences.read(config_folder() / "preferences.json")
    except (OSError, UserError):
        return Preferences()


def prefer(**changes: object) -> None:
    """A file that cannot be read may be another program's, or a later release's: it is kept."""
    file = config_folder() / "preferences.json"
    try:
        current = Preferences.read(file)
    except FileNotFoundError:
        current = Preferences()
    except UserError:
        current = Preferences()
        file.rename(free_name(file.with_stem("preferences-unread")))
    current.but(**changes).save(file)
