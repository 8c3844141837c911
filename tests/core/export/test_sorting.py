import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from helagui.core import UserError, open_dataset
from helagui.core.base.files import UniqueNames
from helagui.core.base.progress import listening
from helagui.core.classify.predictions import Predictions
from helagui.core.data.imports import gather_images
from helagui.core.export import sheets
from helagui.core.export.image_folders import sort_into_folders, write_class_folders
from helagui.core.export.image_tables import prediction_table


@pytest.fixture
def photos(tmp_path, write_classes):
    return write_classes(tmp_path, ["photos"], 8) / "photos"


def sure_of(photos, classes=("a", "b")):
    """The classes in turn, so that sorting makes no _unknown or _doubtful."""
    files = gather_images(photos)
    shares = np.eye(len(classes))[np.arange(len(files)) % len(classes)]
    return Predictions(list(classes), files, shares, np.ones(len(files), bool))


def copies(folder):
    return {path.name: path.parent.name for path in folder.glob("[!.]*/*")}


def test_sorting_below_the_queries_does_not_double_them(photos):
    originals = gather_images(photos)
    sort_into_folders(sure_of(photos), photos / "sorted")
    (photos / "sorted").rename(photos / "last week")
    assert gather_images(photos) == originals
    assert len(gather_images(shutil.make_archive(photos, "zip", photos))) == 8
    assert len(gather_images(photos / "last week")) == 8
    assert open_dataset(photos / "last week").classes() == ["a", "b"]


def test_a_sorted_folder_without_the_mark_is_known_by_its_unsorted_images(photos, write_classes):
    originals = gather_images(photos)
    write_classes(photos / "sorted", ["a", "_unknown"])
    assert gather_images(photos) == originals


def test_a_sorted_folder_opens_through_a_wrapper(photos, tmp_path):
    sort_into_folders(sure_of(photos), tmp_path / "outer/sorted")
    assert open_dataset(tmp_path / "outer").classes() == ["a", "b"]


def test_sorting_into_the_examples_adds_no_classes(photos, tmp_path, write_classes):
    examples = write_classes(tmp_path / "examples", "ab", 2)
    sort_into_folders(sure_of(photos), examples / "sorted")
    dataset = open_dataset(examples)
    assert (dataset.classes(), len(dataset.items)) == (["a", "b"], 4)
    assert [remark.file for remark in dataset.skipped] == [str(examples / "sorted")]


def test_the_table_names_each_images_folder(photos, tmp_path):
    classes = ["a/b", "a_b", "Cat", "cat", "/unknown", "_doubtful", "Thumbs.db"]
    predictions = sure_of(photos, classes)
    predictions.known[-1] = False
    sort_into_folders(predictions, tmp_path / "sorted")
    rows = prediction_table(predictions).records()
    assert {Path(row["file"]).name: row["sorted_as"] for row in rows} == copies(tmp_path / "sorted")
    assert [row["sorted_as"] for row in rows] == [
        *("a_b-2", "a_b", "Cat", "cat-2", "_unknown-2", "_doubtful-2", "_Thumbs.db", "_unknown")
    ]


def test_a_file_that_vanishes_leaves_the_rest_sorted(photos, tmp_path):
    predictions = sure_of(photos)
    os.remove(gone := predictions.files[2])
    assert sort_into_folders(predictions, tmp_path / "r") == [(gone, "the file is missing")]
    assert len(copies(tmp_path / "r")) == 7
    assert write_class_folders({"a": predictions.files}, tmp_path / "c")[0].file == gone


def test_an_empty_folder_is_filled_rather_than_replaced(photos, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    sort_into_folders(sure_of(photos), tmp_path / "link")
    assert len(copies(tmp_path / "real")) == 8


def test_repeated_names_cost_one_try_each(monkeypatch):
    tries = []
    monkeypatch.setattr(UniqueNames, "_folded", staticmethod(lambda n: tries.append(n) or n))
    names = UniqueNames()
    assert len({names.take("a", ".png") for _ in range(200)}) == 200
    assert len(tries) < 1000


def test_repeated_names_are_all_kept(tmp_path, write_classes):
    write_classes(tmp_path / "cards", [f"{card}/DCIM" for card in "xyz"], 1)
    write_class_folders({"a": gather_images(tmp_path / "cards")}, tmp_path / "r")
    assert sorted(copies(tmp_path / "r")) == ["DCIM_00-2.png", "DCIM_00-3.png", "DCIM_00.png"]


KILLED = """
import os, sys
from pathlib import Path
from helagui.core.base.scratch import building
with building(Path(sys.argv[1])) as scratch:
    (scratch / "copy.png").touch()
    os.kill(os.getpid(), int(sys.argv[2]))
"""


@pytest.mark.parametrize("exists", [False, True])
def test_what_a_killed_sort_left_is_cleared_and_nothing_else(photos, tmp_path, spawn, exists):
    if exists:
        (tmp_path / "r").mkdir()
    spawn("-c", KILLED, tmp_path / "r", int(signal.SIGTERM)).wait()
    assert list(tmp_path.rglob("copy.png"))
    lookalike = shutil.copytree(photos, tmp_path / ".helagui-0123456789ab.part")
    (lookalike / "owner").write_text("me")
    sort_into_folders(sure_of(photos), tmp_path / "r")
    assert list(tmp_path.rglob("*.part")) == [lookalike]
    assert len(list(lookalike.iterdir())) == 9


def test_a_sort_that_is_still_going_is_left_alone(photos, tmp_path):
    predictions = sure_of(photos)

    def sort_again(stage, done, total):
        if done == 4:
            with listening(None):
                sort_into_folders(predictions, tmp_path / "second")

    with listening(sort_again):
        sort_into_folders(predictions, tmp_path / "first")
    assert len(copies(tmp_path / "first")) == len(copies(tmp_path / "second")) == 8


def test_a_table_too_long_for_excel_is_refused_rather_than_cut(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "XLSX_ROWS", 8)
    with pytest.raises(UserError, match="too large"):
        prediction_table(sure_of(photos)).save(tmp_path / "p.xlsx")
