"""Files saved in format 1, which every release must open whole. Never regenerate them."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from helagui.core import load_classifier, load_encoder
from helagui.core.evaluation.points import snapshot_points
from helagui.core.evaluation.results import read_results
from helagui.core.projects.project import Project
from helagui.core.runs.curves import Curves
from helagui.core.runs.folder import runs_below
from helagui.core.runs.snapshots import Snapshot
from helagui.core.training import loop

SAVED = Path(__file__).parent / "fixtures/format-1"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.fixture
def project(tmp_path):
    with closing(Project(shutil.copytree(SAVED / "project", tmp_path / "project"))) as project:
        project.tidy()
        yield project


def test_the_project(project):
    assert {name: len(refs) for name, refs in project.support.items()} == {"ant": 3, "bée": 3}
    assert all(Path(ref).is_file() for ref in (*project.support["bée"], *project.queries))
    assert project.answers == {project.queries[0]: "ant"}
    assert (project.choices.data.name, project.choices.mask) == ("digits", "top:0.75")
    (result,), problems = read_results(project.folder)
    assert (result.scores.mean(), problems) == (pytest.approx(EXPECTED["accuracy"], abs=1e-3), [])


def test_the_run_opens_and_resumes(project):
    (run,) = runs_below(project.runs)
    assert run.status().state == "stopped"
    assert Curves(run).refresh()
    assert "prototype" in snapshot_points(Snapshot.read(run.snapshots()[-1])).roles
    assert load_encoder(run.path).encode(project.queries).variance.shape == (3, 8)
    loop.train(run)
    assert (run.status().state, run.status().step) == ("finished", 8)


def test_the_exported_classifier_predicts_as_it_did(project):
    said = load_classifier(SAVED / "classifier.safetensors").predict(project.queries)
    assert said.probabilities == pytest.approx(np.array(EXPECTED["probabilities"]), abs=1e-3)
    assert said.known.tolist() == EXPECTED["known"]


def test_a_query_that_became_an_example_counts_as_picked_and_is_saved_so(tmp_path):
    folder = shutil.copytree(SAVED / "project", tmp_path / "project")
    saved = json.loads((folder / "project.json").read_text())
    query = "images/c59315bd464dd6a8/odd9.png"
    saved["labels"]["classes"]["ant"].append({"file": query, "origin": query})
    (folder / "project.json").write_text(text := json.dumps(saved))
    with closing(Project(folder)) as project:
        assert (folder / "project.json").read_text() == text  # Looking changes nothing.
        project.remove_queries(project.listed_queries)
    with closing(Project(folder)) as project:
        assert project.picked == {project.resolve(query)}
