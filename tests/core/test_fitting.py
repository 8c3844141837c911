import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from helagui.core import UserError, fit_classifier, load_classifier, load_image, open_dataset
from helagui.core.export.onnx_file import run_onnx
from helagui.core.fitting import predict_project
from helagui.core.projects.project import Project


@pytest.fixture
def examples(tmp_path, write_classes):
    return write_classes(tmp_path / "examples", ["ant", "bee"], 3, noise=90)


@pytest.fixture
def project(tmp_path, examples, write_classes):
    project = Project(tmp_path / "project")
    for name, refs in open_dataset(examples).refs.items():
        project.add({name: list(project.copy_in(refs)[0].values())})
    queries = write_classes(tmp_path / "queries", ["ant", "bee"], 9, seed=1, noise=90)
    project.add_queries(map(str, queries.glob("*/*")))
    project.choose(encoder="pixels", head="transductive")
    project.close()
    return project


def test_a_project_brings_its_classes_choices_and_queries(project, examples, cli, tmp_path):
    expected = fit_classifier(examples, "pixels", "transductive", queries=project.queries)
    cli("export", project.folder, "--out", tmp_path / "a.safetensors")
    for classifier in (fit_classifier(project.folder), load_classifier(tmp_path / "a.safetensors")):
        assert classifier.classes == ("ant", "bee")
        np.testing.assert_allclose(
            classifier.predict(project.queries).probabilities,
            expected.predict(project.queries).probabilities,
            atol=1e-5,
        )


def test_a_project_is_not_taken_for_a_data_set(project):
    with pytest.raises(UserError, match="is a helagui project"):
        open_dataset(project.folder)


def test_a_class_is_a_folder_or_any_iterable_of_files(examples):
    classes = {"z": examples / "ant", "y": (examples / "bee").glob("*"), "x": []}
    classifier = fit_classifier(classes, "pixels")
    assert (classifier.classes, len(classifier.examples.refs)) == (("z", "y"), 6)
    assert [remark.file for remark in classifier.skipped] == ["the class x"]
    with pytest.raises(UserError, match="given by their paths"):
        classifier.predict(load_image(examples / "ant/00.png"))


def test_a_class_with_nothing_readable_is_named(examples, cli, tmp_path):
    (examples / "cow").mkdir()
    (examples / "cow/a.jpg").write_text("")
    out = tmp_path / "a.safetensors"
    said = cli("export", examples, "--encoder", "pixels", "--out", out, "--json")
    assert (said["classes"], len(said["skipped"])) == (["ant", "bee"], 1)
    assert "cow: left out" in cli.stderr


def test_an_exported_classifier_converts_to_onnx(examples, cli, tmp_path):
    first, second = tmp_path / "a.safetensors", tmp_path / "a.onnx"
    cli("export", examples, "--encoder", "pixels", "--out", first)
    cli("export", first, "--out", second)
    said = load_classifier(first).predict(examples)
    np.testing.assert_allclose(run_onnx(second, said.files)[0], said.probabilities, atol=0.01)
    assert "runs in onnxruntime" in cli("predict", second, examples, fails=True)


def test_a_project_s_own_labels_overrule_the_model_everywhere(
    project, cli, write_classes, tmp_path
):
    with closing(Project(project.folder)) as project:
        ant, rejected, answered, reused = sorted(project.queries)[:4]
        project.add({"bee": list(project.copy_in([ant, reused])[0].values())})
        project.reject([rejected])
        project.answer(answered, "bee")
    shutil.copy(write_classes(tmp_path / "next week", ["ant"], 1, seed=5) / "ant/00.png", reused)
    rows = cli("predict", project.folder, tmp_path / "queries/bee/..", "--json")["predictions"]
    by_user = [row["sorted_as"] for row in rows if row["decided_by"] == "user"]
    assert by_user == ["bee", "_unknown", "bee"]
    classifier = fit_classifier(project.folder)
    for said in (classifier.predict(tmp_path / "queries"), predict_project(classifier, project)):
        assert said.by_user == {ant, rejected, answered}
        assert sorted(said.sorted_as) == sorted(row["sorted_as"] for row in rows)


def test_test_images_are_no_examples_and_measure_the_accuracy(tmp_path, write_classes, cli):
    for seed, split in enumerate(("train", "valid", "test")):
        write_classes(tmp_path / "data" / split, ["ant", "bee"], 3, seed)
    (tmp_path / "data/test/ant/00.png").rename(tmp_path / "data/test/bee/wrong.png")
    refs = fit_classifier(tmp_path / "data", "pixels").examples.refs
    assert {Path(ref).parts[-3] for ref in refs} == {"train", "valid"}
    said = cli(
        "predict", tmp_path / "data", tmp_path / "data/test", "--encoder", "pixels", "--json"
    )
    assert said["test"] == {"accuracy": pytest.approx(500 / 6), "images": 6}
    assert "5 of 6 are right" in cli.stderr


def test_the_queries_folder_is_no_class(examples, write_classes, cli, tmp_path):
    (write_classes(tmp_path, ["ant"], 3, seed=1) / "ant").rename(examples / "new")
    said = cli("predict", examples, examples / "new", "--encoder", "pixels", "--json")
    assert [row["prediction"] for row in said["predictions"]] == ["ant"] * 3
    assert "p(new)" not in said["predictions"][0]
