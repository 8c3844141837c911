import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helagui.core import UserError
from helagui.core.data.imports import gather_images
from helagui.core.data.layouts.recognition import read_layout
from helagui.core.projects.moved import find_moved
from helagui.core.projects.project import Project
from helagui.core.projects.starting import start_from_paths
from helagui.core.projects.state import State

NAME, IMAGE = st.sampled_from(["a", "b", "c"]), st.integers(0, 5)
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["add", "rename", "drop", "remove", "query", "answer"]), NAME, NAME, IMAGE
    ),
    max_size=10,
)


@given(EDITS)
def test_undo_and_redo_retrace_every_edit(tiles, edits):
    refs = [item.ref for item in tiles.items[:6]]
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder))) as project:
        copies, history = project.copy_in(refs)[0], [project.labels]
        for action, name, other, image in edits:
            with suppress(UserError):
                if action == "add":
                    project.add({name: [copies[refs[image]]]})
                elif action == "rename":
                    project.rename(name, other)
                elif action == "drop":
                    project.remove_class(name)
                elif action == "remove":
                    project.remove_images([refs[image], project.resolve(copies[refs[image]].file)])
                elif action == "query":
                    project.add_queries([refs[image]])
                else:
                    project.answer(refs[image], name)
            files = [ref for own in project.support.values() for ref in own]
            assert len(files) == len(set(files))
            if project.labels != history[-1]:
                history.append(project.labels)
        for step, states in ((project.undo, history[-2::-1]), (project.redo, history[1:])):
            for labels in states:
                step()
                assert (
                    project.labels == labels == State.read(project.folder / "project.json").labels
                )


@pytest.fixture
def project(tmp_path, write_classes):
    refs = sorted(map(str, write_classes(tmp_path / "images", ["a"], 3).glob("a/*")))
    with closing(Project(tmp_path / "project")) as project:
        project.add_queries(refs)
        project.add({"cat": list(project.copy_in(refs[:1])[0].values())})
        yield project


def test_an_accepted_query_leaves_the_queries_and_can_return(project):
    assert len(project.queries) == 2
    project.add({"dog": list(project.copy_in(project.support["cat"])[0].values())})
    assert (len(project.queries), project.support["cat"]) == (2, [])
    project.remove_images(project.support["dog"])
    assert len(project.queries) == 3


def test_answered_queries_stay_out_of_the_support_set(project):
    project.answer(project.queries[0], "cat")
    with pytest.raises(UserError, match="stay out"):
        project.add({"cat": list(project.copy_in(project.queries[:1])[0].values())})


def test_a_moved_project_opens_with_its_images(project, tmp_path):
    project.close()
    shutil.rmtree(tmp_path / "images")
    with closing(Project(project.folder.rename(tmp_path / "moved"))) as moved:
        moved.tidy()
        assert Path(moved.support["cat"][0]).is_file()


def test_a_second_window_is_turned_away(project):
    with pytest.raises(UserError, match="another window"):
        Project(project.folder)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 2}', "newer helagui"),
        ('{"format": 1, "lab', "damaged"),
        ('{"format": 1, "labels": {"classes": {"a": [{"file": "../../x"}]}}}', "images folder"),
    ],
)
def test_a_project_that_cannot_be_opened_is_left_untouched(tmp_path, text, words):
    (tmp_path / "project.json").write_text(text)
    with pytest.raises(UserError, match=words):
        Project(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_what_is_opened_decides_how_it_is_used(tiles, tmp_path, home, write_classes):
    few = write_classes(tmp_path / "few", ["a", "b"], 3)
    starts = [start_from_paths([str(path)]) for path in (tiles.source.root, few, few / "a")]
    uses = [(bool(s.project.choices.data), bool(s.classes), bool(s.queries)) for s in starts]
    assert uses == [(True, False, False), (False, True, False), (False, False, True)]
    for start in starts:
        start.project.close()


def test_answers_are_not_moved_to_other_pictures_of_the_same_name(tmp_path, write_classes):
    project, photos = Project(tmp_path / "p"), write_classes(tmp_path / "photos", ["a"], 2)
    project.add_queries(map(str, sorted(photos.glob("a/*"))))
    project.answer(project.queries[0], "a")
    moved = photos.rename(tmp_path / "moved")
    with pytest.raises(UserError, match="another picture"):
        find_moved(project, write_classes(tmp_path / "other", ["a"], 2, seed=1))
    project.relink(find_moved(project, moved))
    assert project.answers == {str(moved / "a/00.png"): "a"}


def test_a_project_among_photos_is_not_taken_for_photos(tmp_path, write_classes):
    photos = write_classes(tmp_path / "photos", ["a", "b"], 2)
    originals = gather_images(photos)
    with closing(Project(photos / "project")) as project:
        project.add({"a": list(project.copy_in(originals[:2])[0].values())})
        project.add_queries(gather_images(photos))
        assert (len(project.support["a"]), project.queries) == (2, originals[2:])
    assert list(read_layout(photos).members) == ["a", "b"]
    with pytest.raises(UserError, match="is a helagui project"):
        gather_images(project.folder)
