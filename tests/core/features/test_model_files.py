import json

from safetensors import safe_open

from helagui.core import export_classifier, fit_classifier, load_encoder


def described(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["helagui"])


def test_a_runs_weights_stay_in_format_1_and_a_classifier_is_in_format_2(
    trained, tmp_path, write_classes
):
    classifier = fit_classifier(write_classes(tmp_path / "examples", ["a", "b"]), trained)
    export_classifier(classifier, tmp_path / "model.safetensors")
    assert described(trained / "best.safetensors")["format"] == 1
    assert described(tmp_path / "model.safetensors")["format"] == 2


def test_only_a_run_has_an_aggregation_and_gives_out_a_copy(trained):
    run = load_encoder(trained)
    learnt = run.network.model.aggregation.log_temperature.item()
    run.aggregation.log_temperature.zero_()
    assert run.aggregation.log_temperature.item() == learnt != 0
    assert load_encoder("pixels").aggregation is None
