import pytest

from helagui.core import UserError, export_classifier, fit_classifier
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
