import shutil
from dataclasses import replace

import numpy as np
import pytest

from helagui.core import UserError, fit_classifier, open_dataset
from helagui.core.classify.explanation import explain_image
from helagui.core.classify.flags import Flag, Kind
from helagui.core.classify.health import examine
from helagui.core.classify.method import Method

NAMES = ["ant", "bee", "cow", "doe"]


@pytest.fixture
def support(tmp_path, write_classes):
    return write_classes(tmp_path / "support", NAMES, 6)


def test_known_images_are_classified_and_strangers_refused(support, tmp_path, write_classes):
    queries = write_classes(tmp_path / "queries", [*NAMES, "stranger"], 10, seed=1)
    (queries / "broken.png").write_text("")
    classifier = fit_classifier(support, "pixels")
    said = classifier.predict(queries)
    assert said.labels[:40] == np.repeat(NAMES, 10).tolist()
    assert said.known[:40].mean() >= 0.9
    assert not said.known[40:].any()
    assert said.skipped == {str(queries / "broken.png"): "the file is empty"}
    assert classifier.keeping(1).predict(queries).known.all()


def test_confidences_mean_what_they_say(tmp_path, write_classes):
    hard = open_dataset(write_classes(tmp_path, NAMES, 70, noise=230))
    said = fit_classifier({n: refs[:10] for n, refs in hard.refs.items()}, "pixels").predict(
        [ref for refs in hard.refs.values() for ref in refs[10:]]
    )
    right = np.mean(
        [hard.labels[file] == label for file, label in zip(said.files, said.labels, strict=True)]
    )
    assert 0.4 < right < 0.9
    assert said.confidence.mean() == pytest.approx(right, abs=0.12)


@pytest.mark.parametrize("sizes", [(1, 1), (1, 2), (1, 6, 3)])
def test_tiny_and_uneven_classes_work_and_admit_it(support, sizes):
    refs = open_dataset(support).refs
    classifier = fit_classifier(
        {n: refs[n][:size] for n, size in zip(NAMES, sizes, strict=False)}, "pixels"
    )
    said = classifier.predict(refs["ant"][1:])
    assert set(said.labels) == {"ant"}
    assert said.known.mean() >= 0.8
    assert not classifier.calibrated


def test_a_class_with_no_images_is_no_class(support):
    classifier = fit_classifier({"ant": [support / "ant/00.png"], "bee": []}, "pixels")
    assert classifier.classes == ("ant",)
    with pytest.raises(UserError, match="two classes"):
        fit_classifier({"ant": [support / "ant/00.png"], "bee": []}, "pixels", head="cosine")


def test_health_flags_a_wrong_label_and_a_copy(support):
    shutil.move(support / "ant/00.png", support / "bee/stray.png")
    shutil.copy(support / "cow/00.png", support / "cow/again.png")
    classifier = fit_classifier(support, "pixels")
    health = examine(classifier, Method("hellinger"))
    assert (health.right, health.tested, health.one_at_a_time) == (24, 25, True)
    assert health.cells[1, 0] == [str(support / "bee/stray.png")]
    assert {ref: str(flag) for ref, flag in health.flags.items()} == {
        str(support / "bee/stray.png"): "Looks more like ant",
        str(support / "cow/00.png"): "A copy of again.png in cow",
        str(support / "cow/again.png"): "A copy of 00.png in cow",
    }


def test_health_flags_a_stray_but_not_a_class_of_everything_else(support, tmp_path, write_classes):
    first, *others = sorted(write_classes(tmp_path / "odd", list("uvwxyz"), 1).glob("*/*"))
    stray = first.rename(support / "bee/stray.png")
    (support / "other").mkdir()
    for file in others:
        file.rename(support / f"other/{file.parent.name}.png")
    classifier = fit_classifier(support, "pixels")
    unsure = replace(classifier, calibration=classifier.calibration.but(scale=0))
    assert examine(unsure, Method("hellinger")).flags == {str(stray): Flag(Kind.STRAY, "bee")}


def test_a_run_explains_itself_with_its_attention(support, trained):
    classifier = fit_classifier(support, trained)
    why = explain_image(classifier, str(support / "cow/00.png"), "cow")
    assert classifier.head == "own"
    assert next(iter(why.nearest.values())) == "cow"
    assert why.heat.ndim == 2


def test_real_photos_with_the_default_encoder(real_data):
    grocery = open_dataset(real_data / "grocery")
    names = grocery.classes()[1::8]
    said = fit_classifier({n: grocery.refs[n][:5] for n in names}).predict(
        [ref for name in names for ref in grocery.refs[name][5:12]]
    )
    assert np.mean(np.array(said.labels) == np.repeat(names, 7)) > 0.9
