import os
import shutil
import sys
import unicodedata
import zipfile
import zlib

import pytest
from PIL import Image

from helagui.core import UserError, open_dataset
from helagui.core.data.imports import with_more_pages
from helagui.core.data.layouts import archives, folders
from helagui.core.data.support_sets import gather_support


def counts(path, **options):
    return {name: len(refs) for name, refs in open_dataset(path, **options).refs.items()}


@pytest.fixture
def pets(tmp_path, write_classes):
    return write_classes(tmp_path / "pets", ["cat", "dog"], 3)


def test_clutter_is_neither_an_image_nor_a_class(pets, write_classes):
    write_classes(pets, [".ipynb_checkpoints", "__MACOSX/cat", "cat/.hidden"], 1)
    (pets / "empty").mkdir()
    for name in ("Thumbs.db", ".DS_Store", "._00.png", "notes.txt", "README"):
        (pets / "cat" / name).write_text("x")
    assert counts(pets) == {"cat": 3, "dog": 3}
    assert not open_dataset(pets).skipped


def test_what_sorting_left_unsorted_is_not_a_class(pets, write_classes):
    write_classes(pets, ["_unknown", "_doubtful"], 2, seed=1)
    assert counts(pets) == {"cat": 3, "dog": 3}
    assert len(open_dataset(pets).skipped) == 4
    shutil.rmtree(pets / "dog")
    for dropped in ([pets], sorted(pets.iterdir())):
        support = gather_support(dropped, "spare")
        assert {name: len(refs) for name, refs in support.classes.items()} == {"cat": 3}
        assert len(support.skipped) == 4


def test_unreadable_files_are_listed_and_the_rest_go_on(pets):
    (pets / "cat/bad.jpg").write_text("<html>")
    (pets / "dog/gone.png").symlink_to("nowhere")
    (pets / "dog/00.png").rename(pets / "dog/no extension")
    dataset = open_dataset(pets)
    assert len(dataset.items) == 6
    assert dict(dataset.skipped) == {
        str(pets / "cat/bad.jpg"): "it is not an image in a known format",
        str(pets / "dog/gone.png"): "the file is missing",
    }


def test_links_are_followed_and_loops_end(pets, tmp_path, write_classes):
    (pets / "fox").symlink_to(write_classes(tmp_path / "elsewhere", ["fox"], 2) / "fox")
    (pets / "cat/up").symlink_to(pets)
    (pets / "dog/further up").symlink_to(tmp_path)
    (pets / "dog/itself").symlink_to("itself")
    assert counts(pets) == {"cat": 3, "dog": 3, "fox": 2}


def test_a_wrapper_and_a_zip_open_like_the_folder(pets, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "pets")
    shutil.copytree(pets, tmp_path / "outer/inner")
    prints = {open_dataset(path).fingerprint for path in (pets, archive, tmp_path / "outer")}
    assert len(prints) == 1


def test_an_unpacked_zip_that_lost_a_file_is_unpacked_again(pets, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", pets)
    os.remove(open_dataset(archive).items[0].ref)
    assert counts(archive) == {"cat": 3, "dog": 3}


def test_a_zip_cannot_write_outside_the_cache(pets, tmp_path, home):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("../../../../../cat/a.png", f"{tmp_path}/dog/b.png", "..\\..\\cat\\c.png"):
            archive.writestr(name, (pets / "cat/00.png").read_bytes())
    before = set(tmp_path.rglob("*"))
    assert len(open_dataset(tmp_path / "a.zip").items) == 3
    assert all(path.is_relative_to(home) for path in set(tmp_path.rglob("*")) - before)


def test_limits_are_refused(pets, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "packed", "zip", pets)
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(UserError, match="would unpack to"):
        open_dataset(archive)
    monkeypatch.setattr(folders, "MAX_FILES", 5)
    with pytest.raises(UserError, match="limit of 5 files"):
        open_dataset(pets)


def test_a_damaged_zip_says_so(tmp_path):
    (tmp_path / "a.zip").write_text("not a zip")
    with pytest.raises(UserError, match="damaged"):
        open_dataset(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "words",
    [
        ("Train", "valid", "TEST"),
        ("meta-train", "validation", "meta-test"),
        ("seg_train", "dev", "Test set"),
    ],
)
def test_split_folders(tmp_path, write_classes, words):
    write_classes(tmp_path, [f"{word}/{name}" for word, name in zip(words, "abc", strict=True)])
    dataset = open_dataset(tmp_path)
    assert dataset.splits == {"a": "train", "b": "val", "c": "test"}
    assert dataset.given_splits


def test_splits_that_share_classes_divide_images_not_classes(tmp_path, write_classes):
    write_classes(tmp_path, [f"{split}/{name}" for split in ("train", "test") for name in "abc"], 2)
    dataset = open_dataset(tmp_path)
    assert counts(tmp_path) == {"a": 4, "b": 4, "c": 4}
    assert sorted(dataset.splits.values()) == ["test", "train", "val"]
    assert "share classes" in dataset.warnings[0].reason


def test_nested_classes_and_a_class_called_train(tmp_path, write_classes):
    write_classes(tmp_path / "a", ["greek/alpha", "greek/beta", "latin/alpha"], 1)
    write_classes(tmp_path / "b", ["bus", "train"], 1)
    assert list(counts(tmp_path / "a")) == ["greek/alpha", "greek/beta", "latin/alpha"]
    assert list(counts(tmp_path / "b")) == ["bus", "train"]


def test_both_unicode_forms_name_one_class(tmp_path, write_classes):
    write_classes(
        tmp_path, ["train/café", unicodedata.normalize("NFD", "test/café"), "train/猫"], 2
    )
    assert counts(tmp_path) == {"café": 4, "猫": 2}


def test_copies_and_extra_pages_are_reported(pets):
    shutil.copy(pets / "cat/00.png", pets / "dog/copy.png")
    Image.new("L", (9, 9)).save(pets / "cat/pages.tif", append_images=[Image.new("L", (9, 9))])
    reasons = " ".join(reason for _, reason in open_dataset(pets).warnings)
    assert "which is labelled cat" in reasons
    assert "first of its 2 pages" in reasons


def test_the_seeded_split_can_be_changed(tiles):
    root = tiles.source.root
    assert [len(tiles.classes(split)) for split in ("train", "val", "test")] == [6, 5, 5]
    assert open_dataset(root).splits == tiles.splits != open_dataset(root, split_seed=1).splits
    name = tiles.classes("train")[0]
    assert open_dataset(root, moved={name: "test"}).splits == tiles.splits | {name: "test"}


def test_images_with_no_classes(pets):
    with pytest.raises(UserError, match="have no classes"):
        open_dataset(pets / "cat")


def test_samples():
    shapes, digits = open_dataset("shapes"), open_dataset("digits")
    assert (len(shapes.members), len(digits.items)) == (60, 1797)
    assert "synthetic" in shapes.name


def test_dropped_folders_keep_their_own_names(tmp_path, write_classes):
    write_classes(
        tmp_path, ["cats/images", "dogs", "dogs/old", "set/train/a", "set/train/b", "set/test"], 1
    )
    (tmp_path / "dogs/predictions.csv").write_text("file,prediction\n00.png,dog\n")
    paths = [tmp_path / name for name in ("cats", "dogs", "set", "dogs/00.png")]
    support = gather_support(paths, spare="new")
    assert {name: len(refs) for name, refs in support.classes.items()} == {
        "cats": 1,
        "dogs": 2,
        "a": 1,
        "b": 1,
        "new": 1,
    }
    assert [file for file, _ in support.skipped] == [str(tmp_path / "set/test/00.png")]


def test_split_tables_of_ones_own(tmp_path, write_classes):
    write_classes(tmp_path / "mine", ["images"], 3)
    for name, text in (
        ("train", "file,label\n00.png,0"),
        ("val", "file,label\n01.png,1"),
        ("test", "file\n02.png"),
    ):
        (tmp_path / f"mine/{name}.csv").write_text(text)
    dataset = open_dataset(tmp_path / "mine")
    assert (dataset.name, dataset.splits) == ("mine", {"0": "train", "1": "val"})


def test_split_folders_inside_the_classes(tmp_path, write_classes):
    write_classes(tmp_path, [f"{name}/{split}" for name in "ab" for split in ("train", "test")], 1)
    placed = {(item.label, item.split) for item in open_dataset(tmp_path).items}
    assert placed == {("a", "train"), ("a", "test"), ("b", "train"), ("b", "test")}


@pytest.mark.parametrize("folder", ["test/images", "test/test", "test/unknown"])
def test_a_wrapper_of_unlabelled_test_images_is_no_class(tmp_path, write_classes, folder):
    assert counts(write_classes(tmp_path, ["train/a", "train/b", folder], 1)) == {"a": 1, "b": 1}


def test_a_table_labels_the_images_in_bare_split_folders(tmp_path, write_classes):
    write_classes(tmp_path, ["train", "test"], 2)
    (tmp_path / "labels.csv").write_text("file,label\ntrain/00.png,a\ntrain/01.png,b")
    assert counts(tmp_path) == {"a": 1, "b": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_folders_that_are_not_named_in_utf_8_stay_apart(pets):
    for name, new in (("cat", "кот"), ("dog", "пёс")):
        (pets / name).rename(pets / os.fsdecode(new.encode("cp1251")))
    root = pets.rename(pets.with_name(os.fsdecode(b"b\xeates")))
    assert counts(root) == {"%ea%ee%f2": 3, "%ef%b8%f1": 3}
    assert open_dataset(root).name == "b%eates"


class WindowsEntry(zipfile.ZipInfo):
    """A name in the local code page, and in UTF-8 in the Unicode Path field."""

    def __init__(self, name):
        super().__init__(name)
        field = b"\1" + zlib.crc32(name.encode("cp866")).to_bytes(4, "little") + name.encode()
        self.extra = b"\xfe\xca\0\0up" + len(field).to_bytes(2, "little") + field

    def _encodeFilenameFlags(self):
        return self.filename.encode("cp866"), self.flag_bits


@pytest.mark.parametrize(
    ("entry", "names", "classes"),
    [(WindowsEntry, ["кот", "пёс"], ["кот", "пёс"]), (str, ["<5", ">5"], ["_5", "_5-2"])],
)
def test_the_folders_of_a_zip_keep_their_names_and_stay_apart(
    pets, tmp_path, entry, names, classes
):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(2):
            for name, pet in zip(names, ("cat", "dog"), strict=True):
                content = (pets / f"{pet}/0{number}.png").read_bytes()
                archive.writestr(entry(f"{name}/{number}.png"), content)
    assert counts(tmp_path / "a.zip") == dict.fromkeys(classes, 2)


def test_the_further_frames_of_a_query_are_told(tmp_path):
    frames = [Image.new("L", (9, 9), shade) for shade in (0, 255)]
    frames[0].save(tmp_path / "a.webp", save_all=True, append_images=frames[1:])
    assert "2 pages" in with_more_pages([str(tmp_path / "a.webp")])[0].reason
