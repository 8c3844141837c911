import io
import os
import shutil
import sys

import pytest

from helagui.cli.terminal import answer
from helagui.core import fit_classifier, open_dataset
from helagui.core.export import image_folders
from helagui.core.projects.project import Project


@pytest.fixture
def predict(cli, tmp_path, write_classes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_classes(tmp_path / "examples", ["cat", "dog"], 4)
    (write_classes(tmp_path, ["cat"], 3, seed=1) / "cat").rename("photos")

    def predict(*arguments, **options):
        return cli("predict", "examples", *arguments, "--encoder", "pixels", "--json", **options)

    return predict


def test_sorting_twice_below_the_queries(predict, cli):
    predict("photos", "--sort-into", "photos/first")
    assert len(predict("photos", "--sort-into", "photos/second")["predictions"]) == 3
    assert "skipped, as it holds sorted copies" in cli.stderr


def test_the_table_can_go_in_the_sorted_folder(predict, tmp_path):
    predict("photos", "--sort-into", "r", "--out", "r/p.csv")
    assert len(list(tmp_path.glob("r/*/*.png"))) == 3
    assert len((tmp_path / "r/p.csv").read_text().splitlines()) == 4
    assert "both" in predict("photos", "--sort-into", "p.csv", "--out", "p.csv", fails=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("table", ["p.csv", "p.xlsx", "p.json", "p.md", "p.tex"])
def test_odd_names_are_predicted_and_sorted(predict, tmp_path, table):
    os.rename("photos/00.png", os.fsdecode(b"photos/caf\xe9.png"))
    os.rename("photos/01.png", "photos/x.npy#3")
    rows = predict("photos", "--sort-into", "r", "--out", table)["predictions"]
    assert [os.path.exists(row["file"]) for row in rows] == [True] * 3
    names = sorted(path.name for path in tmp_path.glob("r/*/*"))
    assert names == ["02.png", "caf%e9.png", "x.npy#3"]
    if table == "p.csv":
        shutil.rmtree("r")
        assert len(open_dataset(table).items) == 3


def test_a_file_that_vanishes_is_told(predict, cli, tmp_path, monkeypatch):
    sort = image_folders.sort_into_folders

    def sort_too_late(*arguments):
        os.remove("photos/01.png")
        return sort(*arguments)

    monkeypatch.setattr(image_folders, "sort_into_folders", sort_too_late)
    found = predict("photos", "--sort-into", "r")
    assert [bool(row["sorted_as"]) for row in found["predictions"]] == [True, False, True]
    assert [row["file"] for row in found["skipped"]] == [str(tmp_path / "photos/01.png")]
    assert "01.png: the file is missing" in cli.stderr


def test_an_answer_reaches_a_pipe_that_lacks_its_letters(monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    answer(False, {}, "é猫")
    pipe.seek(0)
    assert pipe.read() == "é\\u732b\n"


def test_sorting_can_keep_subfolders(predict, tmp_path, write_classes):
    for day in ("monday", "tuesday"):
        write_classes(tmp_path / "week" / day, ["cat"], 1, seed=len(day))
    assert "needs --sort-into" in predict("week", "--keep-subfolders", fails=True)
    predict("week", "--sort-into", "sorted", "--keep-subfolders", "--keep", 1)
    assert (tmp_path / "sorted/cat/tuesday/cat/00.png").is_file()


def test_a_project_brings_its_doubtful_cut_and_its_blind_answers(cli, tmp_path, write_classes):
    examples = open_dataset(write_classes(tmp_path / "examples", ["cat", "dog"], 4, noise=150))
    refs = open_dataset(write_classes(tmp_path / "photos", ["cat"], 6, 1, noise=150)).refs["cat"]
    project = Project.new("test")
    project.choose(encoder="pixels", keep=1)
    project.add(
        {name: list(project.copy_in(own)[0].values()) for name, own in examples.refs.items()}
    )
    project.add_queries(refs)
    project.answer(refs[0], "dog")
    project.reject(refs[1:2])
    for cut, is_any_doubtful in ((0, False), (1, True)):
        project.set_review(doubtful_below=cut)
        rows = cli("predict", project.folder, *refs, "--json")["predictions"]
        said = fit_classifier(project.folder).predict(refs)
        assert [row["sorted_as"] for row in rows] == said.sorted_as
        assert (said.doubtful_below, "_doubtful" in said.sorted_as) == (cut, is_any_doubtful)
    assert [row["file"] for row in rows if row["blind"]] == refs[:1]
    project.close()


def test_classes_that_look_like_formulas_reopen_from_the_table(cli, tmp_path, write_classes):
    examples = write_classes(tmp_path / "examples", ["+ve", "-ve", "'tis"], 4)
    table = tmp_path / "said.csv"
    cli("predict", examples, examples, "--encoder", "pixels", "--keep", 1, "--out", table)
    assert "'+ve" in table.read_text()
    assert list(open_dataset(table).members) == ["'tis", "+ve", "-ve"]
