"""Labels as other tools write them, folders of specimens, and a given split of images."""

import json
import shutil
from pathlib import Path

import pytest

from helagui.core import UserError, fit_classifier, open_dataset
from helagui.core.data.labelling import Labelling, UnclearColumns
from helagui.core.data.support_sets import gather_support

LABELS = {"00.png": "cat", "01.png": "dog"}


@pytest.fixture
def folder(tmp_path, write_classes):
    return write_classes(tmp_path, ["set"], 4) / "set"


def labels(dataset):
    return {Path(ref).name: label for ref, label in dataset.labels.items()}


def task(file, *choices, **more):
    results = [[{"from_name": "kind", "type": "choices", "value": {"choices": c}}] for c in choices]
    return {
        "id": 1,
        "data": {"photo": file},
        "annotations": [{"result": r} | more for r in results],
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "e.csv",
            "id,annotator,choice,image\n1,1,cat,/data/upload/3/8f2a1b90-00.png\n2,1,dog,01.png",
        ),
        (
            "e.csv",
            "annotation_id,annotator,id,lead_time,pic,animal\n"
            "1,1,1,2.5,/data/local-files/?d=my%20set/00.png,cat\n2,1,2,1,s3://b/01.png?key=1,dog",
        ),
        (
            "e.json",
            json.dumps([task(f"/data/upload/1/0a1b2c3d-{f}", [c]) for f, c in LABELS.items()]),
        ),
        (
            "e.json",
            json.dumps([{"image": f, "choice": c, "annotator": 1} for f, c in LABELS.items()]),
        ),
        (
            "_classes.csv",
            "filename, cat, dog, Unlabeled\n00.png, 1, 0, 0\n01.png, 0, 1, 0\n02.png,0,0,1",
        ),
        ("train.csv", "image_id,age,cat,dog\n00,31,1.0,0.0\n01,1,0.0,1.0"),
        ("metadata.csv", "file_name,label,blurred,cropped\n00.png,cat,1,0\n01.png,dog,0,1"),
        (
            "metadata.jsonl",
            '{"file_name": "00.png", "label": "cat"}\r\r{"label": ["dog"], "file_name": "01.png"}',
        ),
    ],
)
def test_exports_open_as_they_are(folder, name, text):
    (folder / name).write_text(text)
    (folder / "sample_submission.csv").write_text("image_id,label\n03,cat")
    (folder / "settings.json").write_text('{"a": ')
    assert labels(open_dataset(folder)) == labels(open_dataset(folder / name)) == LABELS


def test_only_a_clear_human_label_counts(folder):
    shutil.move(folder / "00.png", folder / "my cat (1).png")
    tasks = [
        task("/data/upload/1/0a1b2c3d-my_cat_1.png", ["cat"], ["cat"]),
        task("01.png", ["cat"], ["dog"]),
        task("02.png", ["cat", "dog"]),
        task("03.png", ["cat"], was_cancelled=True)
        | {"predictions": task("", ["dog"])["annotations"]},
    ]
    (folder / "e.json").write_text(json.dumps(tasks))
    dataset = open_dataset(folder)
    assert labels(dataset) == {"my cat (1).png": "cat"}
    reasons = {Path(file).name: reason for file, reason in dataset.skipped}
    assert "both cat and dog" in reasons["01.png"]
    assert "more than one label" in reasons["02.png"]
    assert "no label" in reasons["03.png"]


def test_a_table_in_each_split_gives_the_splits(tmp_path, write_classes):
    for split in ("train", "valid", "test"):
        write_classes(tmp_path, [split], 2)
        (tmp_path / split / "_classes.csv").write_text("filename,cat,dog\n00.png,1,0\n01.png,0,1")
    classifier = fit_classifier(tmp_path, "pixels")
    assert classifier.classes == ("cat", "dog")
    assert {Path(ref).parent.name for ref in classifier.tests} == {"test"}
    assert {Path(ref).parent.name for ref in classifier.examples.refs} == {"train", "valid"}


def test_metadata_overrules_folders_that_are_only_shards(tmp_path, write_classes):
    write_classes(tmp_path, "ab", 2)
    rows = [f"{shard}/{file},{label}" for shard in "ab" for file, label in LABELS.items()]
    (tmp_path / "metadata.csv").write_text("\n".join(["file_name,label", *rows]))
    assert open_dataset(tmp_path).classes() == ["cat", "dog"]


@pytest.mark.parametrize(
    ("text", "file", "label"),
    [
        ("Liste;;\nDatei;Art;Ort\n00.png;cat;x\n01.png;dog;y", "datei", "Art"),
        ("Datei;Art;Ort\n00.png;cat;x\n01.png;dog;y", "1", "2"),
        ("00.png,cat\n01.png,dog", "1", "2"),
        ("00.png,cat\n01.png,dog", "column 1", "column 2"),
        ("file,label,class\n00.png,x,cat\n01.png,y,dog", "", "class"),
    ],
)
def test_columns_can_be_picked(folder, text, file, label):
    (folder / "t.csv").write_text(text)
    with pytest.raises(UnclearColumns, match="--label-column"):
        open_dataset(folder / "t.csv")
    for data in (folder, folder / "t.csv"):
        assert labels(open_dataset(data, file_column=file, label_column=label)) == LABELS
        with pytest.raises(UserError, match="no column 'sort'"):
            open_dataset(data, file_column=file, label_column="sort")


@pytest.fixture
def specimens(tmp_path, write_classes):
    for name in ("cat", "dog"):
        write_classes(tmp_path / "set" / name, [f"{name}-{n}" for n in range(3)], 2)
    return tmp_path / "set"


def test_specimen_folders_are_told_and_become_groups(cli, specimens):
    (warning,) = cli("data", specimens, "--json")["warnings"]
    assert "2 classes of 3 specimens" in warning["reason"]
    assert not open_dataset(specimens, class_depth=2).warnings
    found = cli("data", specimens, "--class-depth", 1, "--json")
    assert (found["classes"], found["groups"]) == ({"cat": 6, "dog": 6}, 6)
    examples = fit_classifier(specimens, "pixels", class_depth=1).examples
    assert (examples.classes, len(set(examples.groups))) == (["cat", "dog"], 6)


def test_class_folders_of_specimens_that_come_together(specimens):
    paths = sorted(specimens.iterdir())
    assert gather_support(paths, "spare").nesting.levels[0] == ("cat", "dog")
    found = gather_support(paths, "spare", Labelling(class_depth=1))
    assert (list(found.classes), len(set(found.groups.values()))) == (["cat", "dog"], 6)
    each = gather_support(paths, "spare", Labelling(class_depth=2))
    assert (len(each.classes), each.nesting) == (6, None)


def test_evaluating_as_given(cli, tmp_path, write_classes):
    write_classes(tmp_path / "set/train", ["cat", "dog"], 3)
    write_classes(tmp_path / "set/test", ["cat", "dog"], 2, seed=1)
    shutil.move(tmp_path / "set/test/cat/00.png", tmp_path / "set/test/dog/wrong.png")
    found = cli("evaluate", tmp_path / "set", "--as-given", "--encoder", "pixels", "--json")
    assert (found["accuracy"], found["images"], found["examples"]) == (75, 4, 6)
    assert found["classes"]["dog"] == {"right": 2, "images": 3}
    arguments = (tmp_path / "set/train", "--as-given", "--encoder", "pixels")
    assert "no images aside" in cli("evaluate", *arguments, fails=True)
