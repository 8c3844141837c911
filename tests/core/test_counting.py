import csv
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from helagui.core import UserError, count, export_classifier, fit_classifier, open_dataset
from helagui.core.classify.predictions import Given
from helagui.core.counting import CountedPile
from helagui.core.data.subfolders import subfolders
from helagui.core.export.image_folders import sort_into_folders
from helagui.core.export.image_tables import prediction_table
from helagui.core.projects.blind_sample import blind_sample
from helagui.core.projects.project import Project

PIXELS = ("--encoder", "pixels", "--keep", "1")


@pytest.fixture
def examples(tmp_path, write_classes):
    return write_classes(tmp_path / "examples", ["ant", "bee"], 4)


@pytest.fixture
def pile(tmp_path, write_classes):
    """Two patients, with 20 ants and 10 bees in all, and 10 wasps that are in no class."""
    for seed, (patient, names) in enumerate({"p1": ["ant", "bee"], "p2": ["ant", "wasp"]}.items()):
        for file in write_classes(tmp_path / f"made{seed}", names, 10, seed + 1).glob("*/*"):
            (tmp_path / "pile" / patient).mkdir(parents=True, exist_ok=True)
            file.rename(tmp_path / "pile" / patient / f"{file.parent.name}-{file.name}")
    return tmp_path / "pile"


def kind(file):
    return Path(file).name.partition("-")[0]


def checked_table(pile, files, label=kind):
    rows = [f"{file.relative_to(pile.parent)},{label(file)}" for file in files]
    (path := pile.parent / "checked.csv").write_text("\n".join(["file,label", *rows]))
    return path


def test_the_command_corrects_what_the_model_gets_wrong(examples, pile, cli, tmp_path, caplog):
    (pile / "p1/broken.png").write_text("")
    plain = cli("count", examples, pile, *PIXELS, "--json")
    assert (plain["is_corrected"], plain["counts"]["ant"]["low"]) == (False, None)
    assert (plain["images"], plain["no_class"]["estimate"], len(plain["skipped"])) == (40, 0, 1)
    assert "Uncorrected" in cli("count", examples, pile, *PIXELS)

    table = checked_table(pile, sorted(pile.glob("*/*-*"))[::2])
    out = tmp_path / "counts.csv"
    said = cli("count", examples, pile, *PIXELS, "--checked", table, "--out", out, "--json")
    assert "count as no class: wasp" in caplog.text
    for found, real in zip([*said["counts"].values(), said["no_class"]], (20, 10, 10), strict=True):
        assert found["low"] <= real <= found["high"] <= found["low"] + 12
    assert said["no_class"]["estimate"] > 7
    assert said["folders"]["p1"]["no_class"]["low"] == 0 < said["folders"]["p2"]["no_class"]["low"]
    rows = list(csv.DictReader(out.open()))
    assert [row["folder"] for row in rows] == ["(all)"] * 3 + ["p1"] * 3 + ["p2"] * 3
    library = count(fit_classifier(examples, "pixels", keep=1), pile, table)
    assert float(rows[0]["estimate"]) == library.counts["ant"].estimate
    assert library.counts["ant"]._asdict() == said["counts"]["ant"]


def test_an_image_counts_once_by_whatever_path(examples, pile):
    classifier = fit_classifier(examples, "pixels")
    assert count(classifier, [pile, pile / "p1/../p2"]).total.images == 40


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pile/p1/gone.png,ant", "not found"),
        ("pile/p1/ant-01.png,", "label it _unknown"),
        ("pile/p1/ant-01.png,Ant", "the class is 'ant'"),
        ("examples/ant/00.png,ant", "not among them"),
    ],
)
def test_no_checked_row_is_passed_over(examples, pile, cli, row, message):
    table = checked_table(pile, [pile / "p1/bee-00.png"])
    table.write_text(f"{table.read_text()}\n{row}")
    assert message in cli("count", examples, pile, *PIXELS, "--checked", table, fails=True)


def test_bad_input(examples, pile, cli, tmp_path):
    table = checked_table(pile, [pile / "p1/bee-00.png"], lambda _: "1")
    (tmp_path / "r.html").write_text("mine")
    for arguments, message in {
        (): "Give the images",
        (pile, "--checked", table): "None of the labels",
        (pile, "--checked", tmp_path / "gone.csv"): "not a label table",
        (pile, "--report", tmp_path / "r.pdf"): "ends in .html",
        (pile, "--report", tmp_path / "r.html"): "already exists",
    }.items():
        assert message in cli("count", examples, *arguments, *PIXELS, fails=True)
    with pytest.raises(UserError, match="at least 1"):
        count(fit_classifier(examples, "pixels"), pile, depth=0)


@pytest.fixture
def project(tmp_path, examples, pile):
    with closing(Project(tmp_path / "project")) as project:
        project.choose(encoder="pixels", keep=1)
        for folder in sorted(examples.iterdir()):
            copies = project.copy_in(sorted(map(str, folder.iterdir())))[0]
            project.add({folder.name: list(copies.values())})
        project.add_queries(sorted(map(str, pile.glob("*/*"))))
        yield project


def answer_blind(project, times):
    for _ in range(times):
        given = {ref: said.label for ref, said in project.given.items()}
        ref = blind_sample(project, given, ()).question
        project.answer(ref, kind(ref).replace("wasp", ""), drawn=True)


def test_a_project_brings_its_labels_and_only_its_random_answers(project, pile, write_classes):
    project.reject([str(pile / "p2/wasp-00.png")])
    total = count(project.folder).total
    assert (total.is_corrected, total.no_class.estimate) == (False, 1)
    answer_blind(project, 20)
    assert count(project.folder).total.answers == count(project.folder, pile).total.answers == 20
    assert 0 < count(project.folder, pile / "p1").total.answers < 20

    later = write_classes(pile / "p3", ["bee"], 60, seed=9)
    assert not count(project.folder, pile).total.is_corrected
    project.add_queries(sorted(map(str, later.glob("*/*"))))
    total = count(project.folder).total
    assert total.answers < 20
    assert (total.labelled, total.images) == (21, 100)


def test_the_window_counts_confirmed_pages_as_the_command_does(project):
    said = fit_classifier(project.folder).predict(list(project.queries))
    project.confirm(dict(zip(said.files, map(Given, said.labels), strict=True)))
    answer_blind(project, 20)
    counted = count(project.folder)
    given = {ref: said.label for ref, said in project.given.items()}
    assert CountedPile.of_project(counted.scene, project, given).counts == counted.counts
    assert (counted.total.labelled, counted.total.answers) == (20, 20)


def test_checked_images_that_had_labels_stand_for_no_others(project, pile):
    wasps = sorted(pile.glob("p2/wasp*"))
    project.reject(list(map(str, wasps)))
    table = checked_table(
        pile, sorted(pile.glob("*/*"))[::2], lambda f: kind(f).replace("wasp", "_unknown")
    )
    total = count(project.folder, pile, table).total
    assert (total.answers, total.no_class.estimate) == (15, 10)


def test_an_answer_that_became_an_example_is_still_a_mistake(examples, pile):
    """One bee looks like nothing else, and is got right only by a classifier that has seen it."""
    odd = pile / "p2/wasp-00.png"
    before = fit_classifier(examples, "pixels", keep=1).predict(odd).labels[0]
    other = ({"ant", "bee"} - {before}).pop()
    shutil.copy(odd, examples / other)
    classifier = fit_classifier(examples, "pixels", keep=1)
    assert classifier.predict(odd).labels == [other]
    assert count(classifier, pile).total.labelled == 1
    found = count(classifier, pile, checked_table(pile, [odd], lambda _: other))
    assert (found.census.confusion.sum(), found.census.confusion.trace()) == (1, 0)


def test_the_report_is_whole_in_itself_and_escapes_names(examples, pile, tmp_path):
    nasty = "<script>alert(1)</script>\"'{{ 7 * 7 }}"
    support = {nasty: examples / "ant", "bee": examples / "bee"}
    (pile / "p1").rename(pile / "a&b")
    files = sorted(pile.glob("*/bee*"))
    counted = count(fit_classifier(support, "pixels"), pile, checked_table(pile, files))
    counted.save_report(tmp_path / "r.html", title=nasty, colours={"bee": "#123456"})
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;&#34;&#39;{{ 7 * 7 }}" in page
    assert {link[:11] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}
    assert (page.count("<img"), page.count("<circle")) == (8, 40)
    right = counted.census.confusion.trace()
    for part in ("Raw pixels", f"with {right} of 10", "Confusion matrix", "a&amp;b", "#123456"):
        assert part in page


def test_a_report_from_an_exported_classifier_with_no_answers(examples, pile, tmp_path, cli):
    export_classifier(fit_classifier(examples, "pixels"), model := tmp_path / "m.safetensors")
    cli("count", model, pile / "p1/ant-00.png", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(part in page for part in ("Uncorrected", "Not measured", "keeps no examples"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_predictions_keep_both_answers_and_open_as_labels(examples, pile, tmp_path, suffix):
    ant, bee = str(pile / "p1/ant-00.png"), str(pile / "p1/bee-00.png")
    given = {ant: Given("bee"), bee: Given("")}
    said = replace(fit_classifier(examples, "pixels", keep=1), given=given).predict(pile)
    sheet = prediction_table(said, blind={ant})
    shown = sheet.only("folder", "label", "model_answer", "user_answer", "blind").rows
    assert shown[said.rows[ant]] == ["p1", "bee", "ant", "bee", True]
    assert shown[said.rows[bee]] == ["p1", "", "bee", "_unknown", False]
    assert shown[said.rows[str(pile / "p2/ant-00.png")]] == ["p2", "ant", "ant", "", False]
    sheet.save(path := tmp_path / f"elsewhere/predictions{suffix}")
    labels = {item.ref: item.label for item in open_dataset(path).items}
    assert labels == {f: n for f, n in zip(said.files, said.sorted_as, strict=True) if n[0] != "_"}


def test_sorting_can_keep_the_subfolders_and_sort_everything(examples, pile, tmp_path):
    (pile / "p2").rename(pile / "p1/con")
    said = fit_classifier(examples, "pixels", keep=1).predict(pile / "p1")
    assert set(replace(said, doubtful_below=1.1).sorted_as) == {"_doubtful"}
    sort_into_folders(replace(said, doubtful_below=0), tmp_path / "out", keep_subfolders=True)
    assert (tmp_path / "out/ant/ant-00.png").exists()
    assert (tmp_path / "out/ant/_con/ant-00.png").exists()
    assert len(list(tmp_path.glob("out/[ab]*/**/*.png"))) == 40


def test_subfolders_are_named_from_the_folder_that_holds_all(tmp_path):
    refs = [str(tmp_path / name) for name in ("p1/day/a.png", "p10/a.png", "a.png")]
    assert subfolders(refs) == ["p1/day", "p10", ""]
    assert subfolders(refs[:2], depth=1) == ["p1", "p10"]
    assert subfolders([str(tmp_path / "a.png")]) == [""]
    assert subfolders([]) == []
