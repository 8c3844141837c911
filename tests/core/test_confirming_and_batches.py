import shutil
from contextlib import closing
from pathlib import Path

import pytest

from helagui.core import fit_classifier
from helagui.core.classify.predictions import Given
from helagui.core.fitting import predict_project
from helagui.core.images.identity import digests
from helagui.core.projects.blind_sample import blind_sample
from helagui.core.projects.contents import Contents
from helagui.core.projects.project import Project


def files(folder):
    return sorted(map(str, folder.rglob("*.png")))


def add(project, name, refs):
    project.add({name: list(project.copy_in(refs)[0].values())})


def confirm(project, refs, name):
    project.confirm({ref: Given(name, key) for ref, key in zip(refs, digests(refs), strict=True)})


def labels(project):
    return {ref: given.label for ref, given in project.given.items()}


@pytest.fixture
def project(tmp_path, write_classes):
    with closing(Project(tmp_path / "project")) as project:
        for name in ("ant", "bee"):
            add(project, name, files(write_classes(tmp_path / name, [name], 3)))
        project.add_queries(files(write_classes(tmp_path / "monday", ["ant", "bee"], 15, seed=1)))
        yield project


def test_confirmed_queries_are_the_user_s_labels_but_no_examples(project):
    page, support = list(project.queries[:4]), project.support
    project.reject(page[:1])
    confirm(project, page, "bee")
    saved = Contents(project.folder)
    assert labels(saved) == {page[0]: "", **dict.fromkeys(page[1:], "bee")}
    assert (saved.support, saved.confirmed) == (support, set(page[1:]))
    said = predict_project(fit_classifier(project.folder, "pixels"), saved)
    assert (set(said.by_user), said.sorted_as[1:5]) == (set(page), ["bee"] * 3 + ["ant"])
    project.undo()
    assert list(project.given) == page[:1]


def test_confirming_leaves_the_blind_sample_as_it_was(project):
    for _ in range(8):
        project.answer(blind_sample(project, labels(project), ()).question, "ant", drawn=True)
    before = blind_sample(project, labels(project), ())
    confirm(project, list(project.queries), "bee")
    assert blind_sample(project, labels(project), ()) == before
    project.answer(before.question, "ant", drawn=True)
    assert labels(project)[before.question] == "ant"
    assert len(blind_sample(project, labels(project), ()).answers) == 9


def test_confirmations_follow_their_class_and_give_way_to_a_label(project, tmp_path):
    taught, rejected, removed, moved, kept = page = list(project.queries[:5])
    confirm(project, page, "ant")
    add(project, "bee", [taught])
    project.reject([rejected])
    project.remove_queries([removed])
    project.add_queries([removed])
    project.relink({moved: (moved := shutil.copy(moved, tmp_path))})
    project.rename("ant", "emu")
    assert labels(project) == {taught: "bee", rejected: "", moved: "emu", kept: "emu"}
    assert project.confirmed == {moved, kept}
    project.remove_class("emu")
    add(project, "emu", files(tmp_path / "ant"))
    assert set(project.given) == {taught, rejected}


def test_another_picture_under_a_confirmed_name_is_not_confirmed(project):
    ant, bee = project.queries[0], project.queries[-1]
    confirm(project, [ant], "ant")
    shutil.copy(bee, ant)
    said = predict_project(fit_classifier(project.folder, "pixels"), project)
    assert (said.labels[0], set(said.by_user)) == ("bee", set())
    confirm(project, [ant], "bee")
    assert labels(project) == {ant: "bee"}


def test_a_batch_waits_whole_while_another_is_open(project, tmp_path, write_classes):
    monday = list(project.queries)
    confirm(project, monday[:2], "ant")
    project.answer(monday[2], "ant", drawn=True)
    said = labels(project)
    project.start_batch()
    project.add_queries(tuesday := files(write_classes(tmp_path / "tuesday", ["bee"], 3, seed=2)))
    assert (list(project.queries), project.given) == (tuesday, {})
    project.answer(tuesday[0], "bee", drawn=True)
    project.forget_answers()
    project.tidy()
    project.close()
    with closing(Project(project.folder)) as reopened:
        reopened.open_batch(0)
        assert (list(reopened.queries), labels(reopened)) == (monday, said)
        reopened.start_batch()
        reopened.open_batch(1)
        assert (list(map(list, reopened.batches)), reopened.given) == ([monday, tuesday], {})


def test_folders_are_listed_with_those_below_them(project, tmp_path):
    project.start_batch()
    names = ["p1/a/1.png", "p1/b/1.png", "p10/1.png", "p10/2.png", "1.png"]
    project.add_queries(refs := [str(tmp_path / "pile" / name) for name in names])
    folders, queries = project.lists.folders, project.listed_queries
    listed = {Path(folder.title).as_posix(): folder.size for folder in folders.listing(queries)}
    assert listed == {"p1": 2, "p1/a": 1, "p1/b": 1, "p10": 2}
    assert list(folders.within(queries, str(tmp_path / "pile/p1"))) == refs[:2]
    assert (folders.are_several(queries), folders.are_several(queries[2:4])) == (True, False)
