"""Files saved in format 2, which every release must open whole. Never regenerate them."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch

from helagui.core import load_classifier, load_encoder
from helagui.core.classify.method import Method
from helagui.core.evaluation.results import read_results
from helagui.core.model.baselines import BASELINES
from helagui.core.projects.project import Project
from helagui.core.runs.folder import runs_below
from helagui.core.training import loop

SAVED = Path(__file__).parent / "fixtures/format-2"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.fixture
def project(tmp_path):
    with closing(Project(shutil.copytree(SAVED / "project", tmp_path / "project"))) as project:
        project.tidy()
        yield project


def names(labels):
    return {Path(ref).name: label for ref, label in labels.items()}


def test_the_project(project):
    assert {name: len(refs) for name, refs in project.support.items()} == {"ant": 4, "bée": 3}
    assert all(Path(ref).is_file() for ref in (*project.listed_queries, *project.tests))
    given = names({ref: said.label for ref, said in project.given.items()})
    assert given == {"bée8.png": "bée", "odd9.png": "", EXPECTED["answered"]: "ant"}
    assert (names(project.tests), names(project.groups)["ant2.png"]) == ({"ant20.png": "ant"}, "b")
    assert project.picked == {project.support["bée"][2]}
    assert (len(project.labels.drawn), len(project.labels.dismissed)) == (1, 1)
    assert (project.choices.head, project.choices.keep) == ("hellinger:ridge=0.3", 0.9)
    (result,), problems = read_results(project.folder)
    assert (result.scores.mean(), problems) == (pytest.approx(EXPECTED["accuracy"], abs=1e-3), [])


def test_the_run_opens_and_resumes(project):
    (run,) = runs_below(project.runs)
    assert run.status().state == "stopped"
    assert load_encoder(run.path).encode(project.queries).variance.shape == (5, 8)
    loop.train(run)
    assert (run.status().state, run.status().step) == ("finished", 8)


def test_the_exported_classifier_predicts_as_it_did(project):
    said = load_classifier(SAVED / "classifier.safetensors").predict(project.listed_queries)
    assert said.probabilities == pytest.approx(np.array(EXPECTED["probabilities"]), abs=1e-3)
    assert said.known.tolist() == EXPECTED["known"]


def test_the_improve_run_scores_as_it_did(project):
    (run,) = runs_below(SAVED / "improved")
    assert (run.improvement.recipe.encoder, list(run.material.classes)) == (
        "pixels",
        ["ant", "bée"],
    )
    scores = load_encoder(run.path).rows(list(project.listed_queries))[:, -2:].numpy()
    expected = json.loads((SAVED / "improved.json").read_text())
    assert scores == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("name", BASELINES.names())
def test_a_baseline_scores_as_it_did(project, name):
    encoder = load_encoder(SAVED / f"baselines/{name}.safetensors")
    features = encoder.encode(list(project.listed_queries))
    scorer = Method.of(encoder).fit(features[torch.arange(3)], torch.tensor([0, 0, 1]))
    expected = json.loads((SAVED / "baselines/expected.json").read_text())[name]
    assert scorer(features.mean).numpy() == pytest.approx(np.array(expected), abs=1e-3)
