"""helagui deletes and replaces only what it wrote."""

import pytest

from helagui.core import UserError, open_dataset
from helagui.core.base import cache
from helagui.core.base.files import free_name, remove, require_free
from helagui.core.base.home import prefer, preferences


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_clearing_the_cache_spares_a_users_files_in_it(home):
    theirs = {home / "cache" / name for name in ("notes/a.txt", f"packs/{'0' * 32}/rows.npy")}
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    assert cache.cache_bytes() == 0
    open_dataset("digits")
    assert cache.cache_bytes() > 100_000
    cache.trim_cache(limit=0, spare_seconds=0)
    assert files_in(home / "cache/notes") | files_in(home / "cache/packs") == theirs


def test_the_systems_cache_folder_is_helaguis_own(home, monkeypatch):
    monkeypatch.setattr(cache, "system_cache_folder", lambda: home / "cache")
    (earlier := cache.entry("packs", "new").with_name("earlier")).write_text("x")
    cache.trim_cache(limit=0, spare_seconds=0)
    assert not earlier.exists()


def test_removing_a_link_removes_the_link_alone(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.png").touch()
    for name, target in (("link", "photos"), ("broken", "nowhere")):
        (tmp_path / name).symlink_to(target)
        remove(tmp_path / name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.png", "photos"]


def test_a_link_to_a_disk_that_is_away_is_not_a_free_name(tmp_path):
    (tmp_path / "p.csv").symlink_to("away/p.csv")
    assert free_name(tmp_path / "p.csv").name == "p-2.csv"
    with pytest.raises(UserError, match="already exists"):
        require_free(tmp_path / "p.csv")


def test_preferences_that_cannot_be_read_are_kept(home):
    (home / "config").mkdir(parents=True)
    (home / "config/preferences.json").write_text("another program's")
    prefer(theme="dark")
    assert preferences().theme == "dark"
    assert (home / "config/preferences-unread.json").read_text() == "another program's"
