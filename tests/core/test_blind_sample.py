import shutil
from contextlib import closing

import numpy as np
import pytest

from helagui.core import improve
from helagui.core.projects.blind_sample import blind_sample
from helagui.core.projects.project import Project


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path / "project")) as project:
        project.add_queries([f"/old/{number}.jpg" for number in range(600)])
        yield project


def sample(project):
    return blind_sample(project, {ref: given.label for ref, given in project.given.items()}, ())


def answer(project, count):
    while len((now := sample(project)).answers) < count:
        project.answer(now.question, "", drawn=True)
    return now


@pytest.mark.parametrize("before", [0, 40])
def test_new_images_get_their_share_of_the_hard_ones(project, before):
    """A third of the queries are hard, and the user labels those in sight."""
    hard = set(project.queries[::3])
    answer(project, before)
    project.reject(sorted(hard - project.answers.keys()))
    drawn = answer(project, 80)
    assert np.mean([ref in hard for ref in drawn.answers | drawn.labelled]) == pytest.approx(
        1 / 3, abs=0.1
    )
    assert np.mean([ref in hard for ref in drawn.answers]) < 0.25


def test_answers_do_not_speak_for_queries_that_came_later(project):
    old = answer(project, 30).answers
    project.add_queries([f"/new/{number}.jpg" for number in range(600)])
    assert sample(project).waiting > 20
    drawn = answer(project, 70)
    assert (drawn.waiting, drawn.answers.keys() > old.keys()) == (0, True)
    assert sum(ref.startswith("/new") for ref in drawn.answers) == pytest.approx(35, abs=10)


def test_answers_to_removed_queries_are_kept_apart(project):
    old = answer(project, 20).answers
    project.remove_queries(project.queries)
    project.add_queries(["/new/1.jpg"])
    drawn = sample(project)
    assert (drawn.answers, drawn.earlier, drawn.question) == ({}, old, "/new/1.jpg")


def test_a_copy_of_an_example_is_never_asked_about(tiles, tmp_path):
    ref = tiles.items[0].ref
    twin = shutil.copy(ref, tmp_path)
    with closing(Project(tmp_path / "project")) as project:
        project.add({"cat": list(project.copy_in([ref])[0].values())})
        project.add_queries([str(twin)])
        assert sample(project).question == ""


def test_nor_is_a_former_example_that_improve_has_learnt(tiles, tmp_path):
    classes = dict(list(tiles.refs.items())[:2])
    former = next(iter(classes.values()))[0]
    with closing(Project(tmp_path / "project")) as project:
        project.add_queries([former])
        project.add({n: list(project.copy_in(refs[:2])[0].values()) for n, refs in classes.items()})
        run = improve(project.folder, encoder="pixels")
        project.remove_examples(next(iter(project.support.values()))[:1])
        assert sample(project).question == ""
        run.joinpath("learnt.safetensors").write_text("damaged")
        assert sample(project).question == former


def test_nor_do_answers_from_the_first_release(project):
    for ref in list(project.queries[:30]):
        project.answer(ref, "")
    assert len(sample(project).answers) == 30
    project.add_queries([f"/new/{number}.jpg" for number in range(600)])
    assert len(sample(project).answers) < 3
