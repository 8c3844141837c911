from dataclasses import replace

import pytest

from helagui.core import HEADS, UserError, export_classifier, fit_classifier
from helagui.core.features.encoder import Encoder


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["evaluate", "--mask", "top:0.5"], "Rigid cannot be masked"),
        (["masks"], "Rigid cannot be masked"),
        (["masks", "--tune"], "Rigid cannot be masked"),
        (["export", "--mask", "top:0.5", "--out", "m.onnx"], "Rigid cannot be masked"),
        (["export", "--out", "m.onnx"], "Rigid cannot be exported"),
        (["export", "--out", "m.safetensors"], "Rigid cannot be exported"),
    ],
)
def test_a_head_refuses_before_any_image_is_encoded(
    command, words, rigid_head, tiles, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("rows_with_digests", "stream"):
        monkeypatch.setattr(Encoder, name, lambda *_: pytest.fail("It began to encode."))
    choices = ["--encoder", "pixels", "--head", rigid_head]
    assert words in cli(*command, tiles.source.root, *choices, fails=True)


def test_the_library_refuses_too(rigid_head, write_classes, tmp_path):
    classifier = fit_classifier(write_classes(tmp_path / "in", ["a", "b"]), "pixels", rigid_head)
    with pytest.raises(UserError, match="Rigid cannot be exported"):
        export_classifier(classifier, tmp_path / "model.onnx")


@pytest.mark.parametrize("command", [["evaluate"], ["export", "--out", "m.onnx"]])
def test_too_many_classes_are_refused_before_any_image_is_encoded(
    command, tiles, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(HEADS._entries, "tim", replace(HEADS["tim"], most_classes=4))
    monkeypatch.setattr(Encoder, "rows_with_digests", lambda *_: pytest.fail("It began to encode."))
    said = cli(*command, tiles.source.root, "--encoder", "pixels", "--head", "tim", fails=True)
    assert "TIM takes at most 4 classes" in said


@pytest.mark.parametrize(
    ("head", "suffix"),
    [
        *((head, ".safetensors") for head in ("matching", "ridge", "bd-cspn", "tim", "pt-map")),
        ("pt-map", ".onnx"),
    ],
)
def test_a_research_head_exports_what_it_learnt(head, suffix, write_classes, tmp_path):
    """An export is read back and compared with the original, or refused."""
    support = write_classes(write_classes(tmp_path / "in", ["a", "b"], 4), ["c"], 1)
    pile = sorted(map(str, write_classes(tmp_path / "pile", ["a", "b", "c"], 3, 1).glob("*/*")))
    classifier = fit_classifier(support, "pixels", head, queries=pile)
    assert classifier.predict(pile).labels == list("aaabbbccc")
    export_classifier(classifier, path := tmp_path / f"model{suffix}", queries=pile)
    assert path.exists()
