import errno
import os
import shutil
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helagui.core import UserError
from helagui.core.data.imports import gather_images
from helagui.core.data.layouts.recognition import read_layout
from helagui.core.images.identity import digests
from helagui.core.projects.contents import Contents
from helagui.core.projects.moved import find_moved
from helagui.core.projects.project import Project
from helagui.core.projects.starting import start_from_paths
from helagui.core.projects.state import State
from helagui.core.projects.unopened import project_folder

NAME, IMAGE = st.sampled_from(["a", "b", "c"]), st.integers(0, 5)
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["add", "rename", "drop", "remove", "unlist", "reject", "query", "answer"]),
        NAME,
        NAME,
        IMAGE,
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
                    project.remove_examples([project.resolve(copies[refs[image]].file)])
                elif action == "unlist":
                    project.remove_queries([refs[image]])
                elif action == "reject":
                    project.reject([refs[image]])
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
    project.remove_examples(project.support["dog"])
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
        ('{"format": 3}', "newer helagui"),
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


def label(project, name, *refs):
    project.add({name: list(project.copy_in(refs)[0].values())})


def test_a_copy_of_an_answered_query_stays_out_too(project, tmp_path):
    project.answer(project.queries[0], "cat")
    twin, other = str(shutil.copy(project.queries[0], tmp_path / "twin.png")), project.queries[1]
    with pytest.raises(UserError, match="stay out"):
        label(project, "cat", twin)
    assert project.to_add({"cat": [twin, other]})[0] == {"cat": [other]}


def test_labelling_a_twin_leaves_the_first_labelled(project, tmp_path):
    first = project.listed_queries[0]
    project.add_queries([twin := str(shutil.copy(first, tmp_path / "twin.png"))])
    label(project, "cat", twin)
    assert {ref: given.label for ref, given in project.given.items()} == {first: "cat", twin: "cat"}
    assert len(project.support["cat"]) == 1


def test_answers_outlast_their_queries_but_not_their_class(project):
    first, second = project.queries
    project.answer(first, "cat")
    project.answer(second, "")
    project.remove_queries(project.listed_queries)
    assert (project.answers, project.to_sort()) == ({first: "cat", second: ""}, ([], {}))
    project.remove_class("cat")
    assert project.answers == {second: ""}


def test_a_new_class_reopens_the_answers_that_were_in_none(project):
    first, second = project.queries
    project.answer(first, "")
    label(project, "dog", second)
    assert not project.answers


def test_only_a_query_that_had_a_prediction_counts_as_picked(project):
    first, second = project.queries
    label(project, "dog", first)
    label(project, "dog", second)
    assert project.picked == {project.support["dog"][1]}


def test_a_new_query_rewrites_only_the_end_of_the_list(project):
    project.add_queries([f"/photos/{number}.jpg" for number in range(12_000)])
    before = set(project.folder.glob("queries/*"))
    project.add_queries(["/photos/new.jpg"])
    (written,) = set(project.folder.glob("queries/*")) - before
    assert written.stat().st_size < 1000
    project.remove_queries(["/photos/7000.jpg"])
    project.tidy()
    assert len(list(project.folder.glob("queries/*"))) == 4
    assert Contents(project.folder).listed_queries == list(project.listed_queries)
    assert len(project.listed_queries) == 12_003


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8_are_kept(project, tmp_path, write_classes):
    files = sorted(write_classes(tmp_path / "odd", ["z"], 3).glob("z/*"))
    refs = [str(f.rename(f.with_stem(os.fsdecode(b"caf\xe9") + f.stem))) for f in files]
    project.add_queries(refs)
    label(project, "cat", refs[0])
    project.answer(refs[1], "cat", drawn=True)
    project.reject(refs[2:])
    given = Contents(project.folder).given
    assert [given[ref].label for ref in refs] == ["cat", "cat", ""]


def test_tidying_deletes_its_own_copies_and_nothing_else(project, tmp_path):
    """The first release made a project of any folder, whatever it held."""
    label(project, "cat", *project.queries)
    kept, edited, unused = map(Path, project.support["cat"])
    project.remove_examples([str(edited), str(unused)])
    edited.write_bytes(b"retouched")
    names = [
        "0123456789abcdef" * 2 + ".jpg",
        "0123456789abcdef/a.jpg",
        f"{unused.parent.name}/b.txt",
    ]
    mine = [project.folder / "images" / name for name in names]
    mine.append(project.folder / "queries/0123456789abcdef.json")
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text('{"format": 1, "files": []}')
    project.tidy()
    assert [file for file in (*mine, kept, edited, unused) if not file.exists()] == [unused]


def test_a_folder_of_other_files_is_not_taken_over(tmp_path, write_classes, cli, monkeypatch):
    monkeypatch.chdir(write_classes(tmp_path / "mine", ["a", "b"], 3))
    options = "--encoder pixels --shots 1 --queries 1 --episodes 2 --project ."
    cli("evaluate", ".", *options.split())
    assert sorted(os.listdir()) == ["a", "b", "results"]
    assert len(cli("results", "--project", ".", "--json")["rows"]) == 1
    with pytest.raises(UserError, match="folder of its own"):
        Project(Path.cwd())


def test_another_program_s_project_file_is_not_ours(tmp_path, write_classes, home, monkeypatch):
    folder = write_classes(tmp_path / "mine", ["a", "b"], 3)
    (folder / "project.json").write_text('{"name": "web"}')
    monkeypatch.chdir(folder)
    assert project_folder(None).name == "Default"
    with closing(start_from_paths([str(folder)]).project) as project:
        assert project.folder != folder


def test_commands_do_not_write_into_a_newer_project(tmp_path, cli):
    (tmp_path / "project.json").write_text('{"format": 3}')
    said = cli("evaluate", "digits", "--encoder", "pixels", "--project", tmp_path, fails=True)
    assert ("newer helagui" in said, os.listdir(tmp_path)) == (True, ["project.json"])


def test_queries_that_are_copies_of_examples_take_none_away_and_all_count(project, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    twins = [
        str(shutil.copy(project.support["cat"][0], scratch / name)) for name in ("0.png", "z.png")
    ]
    for _ in range(2):
        project.add_queries(project.lasting(twins, str(scratch)))
        assert (len(project.support["cat"]), len(project.listed_queries)) == (1, 5)
    project.add_queries(project.support["cat"], dragged=project.support["cat"])
    assert not project.support["cat"]


@pytest.mark.parametrize("action", ["answer", "reject", "label"])
def test_a_new_picture_under_an_old_name_takes_a_label_of_its_own(
    project, tmp_path, write_classes, action
):
    _, answered, _ = refs = list(project.listed_queries)
    project.answer(answered, "cat")
    write_classes(tmp_path / "images", ["a"], 3, seed=7)
    if action == "answer":
        for ref in refs:
            project.answer(ref, "")
    elif action == "reject":
        project.reject(refs)
    else:
        label(project, "dog", *project.to_add({"dog": refs})[0]["dog"])
    expected = ("dog" if action == "label" else "", True)
    for ref, digest in zip(refs, digests(refs), strict=True):
        assert (project.given[ref].label, project.given[ref].is_of(digest)) == expected
    assert len(project.support["cat"]) == 1


def test_an_answer_waits_while_its_class_has_no_examples(project):
    answered, other = project.queries
    project.answer(answered, "cat")
    project.remove_examples(project.support["cat"])
    assert not project.given
    label(project, "cat", other)
    assert project.given[answered].label == "cat"


def test_one_replaced_file_does_not_keep_a_moved_folder_from_being_found(project, tmp_path):
    first, second = project.queries
    project.reject([first, second])
    shutil.copy(first, second)
    assert len(find_moved(project, (tmp_path / "images").rename(tmp_path / "moved"))) == 3


def test_zipped_queries_keep_their_folders_until_they_are_unused(project, tmp_path, write_classes):
    def unzipped(seed):
        images = write_classes(tmp_path / f"{seed}/week", ["p1", "p2"], 1, seed)
        refs = gather_images(shutil.make_archive(images, "zip", images))
        return [project.stored(ref) for ref in project.lasting(refs, "scratch")]

    assert unzipped(1) == unzipped(1) == [f"unzipped/week/{p}/00.png" for p in ("p1", "p2")]
    others = unzipped(2)
    assert others == [f"unzipped/week-2/{p}/00.png" for p in ("p1", "p2")]
    project.add_queries([project.resolve(others[0])])
    project.tidy()
    left = {project.stored(str(path)) for path in project.folder.glob("unzipped/**/*")}
    assert left == {"unzipped/week-2", "unzipped/week-2/p1", others[0]}


def test_a_read_only_project_opens_and_writes_nothing(project, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    project.close()
    before = (project.folder / "project.json").read_bytes()
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    locked = Project(project.folder)
    locked.tidy()
    locked.choose(keep=0.5)
    assert (locked.support, locked.choices.keep) == (project.support, 0.5)
    for change in (lambda: locked.remove_class("cat"), lambda: locked.copy_in(locked.queries)):
        with pytest.raises(UserError, match="read-only"):
            change()
    assert (project.folder / "project.json").read_bytes() == before
