import shutil
from pathlib import Path

import pytest

from helagui.core import UserError, open_dataset
from helagui.core.data.imports import gather_images
from helagui.core.data.support_sets import gather_support, support_set, without_lone_examples


@pytest.fixture
def write(tmp_path, write_classes):
    """Two images in each folder, all different."""

    def write(*folders, count=2):
        return write_classes(tmp_path / "in", folders, count)

    return write


def in_splits(*splits):
    return [f"{split}/{name}" for split in splits for name in ("cat", "dog")]


def splits_of(refs):
    return sorted({Path(ref).parent.parent.name for ref in refs})


def examples(support):
    return [ref for refs in support.classes.values() for ref in refs]


def opened(root, *queries):
    refs = without_lone_examples(gather_images(queries), queries, root)
    return support_set(open_dataset(root), refs)


WAYS = [
    opened,
    lambda root: gather_support([root], "spare"),
    lambda root: gather_support(sorted(root.iterdir()), "spare"),
]


@pytest.mark.parametrize("read", WAYS)
@pytest.mark.parametrize(
    ("learnt", "held_out"),
    [(["train", "valid"], "test"), (["train"], "valid"), (["train"], "test"), (["val"], "test")],
)
def test_held_out_images_are_no_examples(write, read, learnt, held_out):
    support = read(write(*in_splits(*learnt, held_out)))
    assert list(support.classes) == ["cat", "dog"]
    assert (splits_of(examples(support)), splits_of(support.tests)) == (learnt, [held_out])
    assert sorted(support.tests.values()) == ["cat", "cat", "dog", "dog"]
    assert not support.warnings


@pytest.mark.parametrize("read", WAYS)
def test_neither_a_copy_of_a_test_image_nor_a_class_of_them_is_learnt(write, read):
    root = write(*in_splits("train", "test"), "test/owl")
    copy = shutil.copy(root / "test/cat/00.png", root / "train/cat/copy.png")
    support = read(root)
    assert (len(examples(support)), len(support.tests)) == (4, 4)
    assert set(dict(support.skipped)) == {str(copy), *gather_images(root / "test/owl")}


@pytest.mark.parametrize("read", WAYS)
def test_splits_that_divide_classes_hold_nothing_out(write, read):
    support = read(write("train/cat", "train/dog", "test/owl"))
    assert (sorted(support.classes), support.tests) == (["cat", "dog", "owl"], {})


@pytest.mark.parametrize("read", WAYS)
def test_a_test_folder_without_classes_is_no_class(write, read):
    support = read(write(*in_splits("train"), "test"))
    assert (list(support.classes), len(support.skipped)) == (["cat", "dog"], 2)


@pytest.mark.parametrize("read", WAYS[:2])
def test_a_table_gives_tests_and_groups(write, read):
    root = write("images", count=4)
    rows = ["00,a,train,x", "01,a,test,y", "02,b,,z", "03,b,test,"]
    (root / "labels.csv").write_text("\n".join(["file,label,split,group", *rows]))
    support, refs = read(root / "labels.csv"), gather_images(root)
    assert support.classes == {"a": [refs[0]], "b": [refs[2]]}
    assert support.tests == {refs[1]: "a", refs[3]: "b"}
    assert support.groups == dict(zip(refs, "xyz", strict=False))


def test_validation_images_that_are_the_queries_are_no_examples(write):
    root = write(*in_splits("train", "valid", "test"))
    assert splits_of(examples(opened(root, root / "valid"))) == ["train"]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("wrapper", ["", "examples/", "train/"])
def test_the_folder_of_queries_is_no_class(write, wrapper, count):
    root = write(f"{wrapper}cat", f"{wrapper}dog", "new", count=count)
    support = opened(root, root / "../in/new")
    assert list(support.classes) == ["cat", "dog"]
    assert support.warnings[0].file == "new"


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("queries", ["", "cat/00.png"])
def test_examples_can_be_tried(write, queries, count):
    root = write("cat", "dog", "owl", count=count)
    assert len(examples(opened(root, root / queries))) == 3 * count


def test_queries_that_leave_one_class_are_refused(write):
    root = write("cat", "dog")
    with pytest.raises(UserError, match="cat holds the images to classify"):
        opened(root, root / "cat")


def test_a_class_that_a_table_names_stays_one(write):
    root = write("cat", "dog", count=2)
    (root / "labels.csv").write_text("file,label\ncat/00.png,cat\ndog/00.png,dog")
    assert list(opened(root / "labels.csv", root / "cat").classes) == ["cat", "dog"]
