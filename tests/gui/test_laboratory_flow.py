import numpy as np
import pytest
import tifffile

from helagui.core import fit_classifier
from helagui.core.data.sources import Source
from helagui.gui.shell.images_dialog import ImagesDialog
from helagui.gui.shell.labelling_dialogs import ColumnsDialog, DepthDialog
from helagui.gui.state.dropped import Dropped


@pytest.fixture
def asked(window, wait):
    def asked(kind):
        wait(lambda: window.findChild(kind))
        return window.findChild(kind)

    return asked


def write_deep(root, seed=0):
    random = np.random.default_rng(seed)
    for name, level in (("dim", 850), ("bright", 3400)):
        (root / name).mkdir(parents=True)
        for number in range(3):
            values = level * random.uniform(0.9, 1.1, (16, 16))
            tifffile.imwrite(root / name / f"{number}.tif", values.astype("u2"))
    return root


def test_the_scale_is_shown_changed_and_kept(open_workspace, tmp_path, wait, click, asked, qtbot):
    space = open_workspace()
    sorting = space.sorting
    sorting.importing.add_classes(Dropped([str(write_deep(tmp_path / "examples"))]))
    sorting.importing.add_queries(Dropped([str(write_deep(tmp_path / "new", 1) / "dim")]))
    wait(lambda: sorting.is_complete and len(sorting.queries) == 3)
    assert sorting.scene.classifier.predict(tmp_path / "new/dim").labels == ["dim"] * 3
    assert space.choices.images.text() == "0 to 4095"

    click(space.choices.images)
    dialog = asked(ImagesDialog)
    dialog.rows[0].white.selectAll()
    qtbot.keyClicks(dialog.rows[0].white, "-5")
    assert "above black" in dialog.problem.text()
    dialog.rows[0].white.selectAll()
    qtbot.keyClicks(dialog.rows[0].white, "8000")
    click(dialog.apply)
    wait(lambda: sorting.is_complete)
    preparation = sorting.scene.classifier.encoder.preparation
    assert preparation.rendering.channels[0].white == 8000
    assert fit_classifier(space.session.project.folder).encoder.preparation == preparation


@pytest.mark.parametrize("as_data", [False, True])
def test_specimen_folders_are_asked_about(
    open_workspace, tmp_path, write_classes, wait, click, asked, as_data
):
    for name in ("cat", "dog"):
        write_classes(tmp_path / "set" / name, [f"{name}-{n}" for n in range(3)], 2)
    space = open_workspace(Source(root=str(tmp_path / "set")) if as_data else None)
    session = space.session
    if not as_data:
        space.sorting.importing.add_classes(Dropped([str(tmp_path / "set")]))
    click(asked(DepthDialog).apply)
    if as_data:
        wait(lambda: session.checked_dataset)
        assert session.dataset.classes() == ["cat", "dog"]
        assert session.dataset.grouped
    else:
        wait(lambda: session.project.support)
        assert list(session.project.support) == ["cat", "dog"]
        assert len(set(session.project.groups.values())) == 6


@pytest.mark.parametrize("as_data", [False, True])
def test_columns_are_picked(window, tmp_path, write_classes, wait, click, pick, asked, as_data):
    table = write_classes(tmp_path, ["set"], 2) / "set/t.csv"
    table.write_text("Ort;Datei;Art\nx;00.png;cat\nx;01.png;dog")
    if as_data:
        window.open_data(Source(root=str(table.parent)))
    else:
        window.open_dropped(Dropped([str(table)]))
    dialog, session = asked(ColumnsDialog), window.workspace.session
    session.choose(encoder="pixels")
    assert dialog.columns["file"].currentText() == "Datei"
    assert not dialog.apply.isEnabled()
    pick(dialog.columns["label"], 2)
    click(dialog.apply)
    wait(lambda: session.dataset or session.project.support)
    assert list(session.dataset.refs if as_data else session.project.support) == ["cat", "dog"]


def test_a_given_split_is_evaluated_as_given(open_workspace, tmp_path, wait, click):
    write_deep(tmp_path / "set/train")
    write_deep(tmp_path / "set/test", 1)
    given = open_workspace(Source(root=str(tmp_path / "set"))).pane("Data").given_split
    click(given.run)
    wait(lambda: "%" in given.result.text())
    assert given.result.text().startswith("100.00%")
    assert "6 test images of set, from 6 examples" in given.result.text()
