import shutil

import numpy as np
import pytest
import tifffile

from helagui.core import (
    Protocol,
    Recipe,
    UserError,
    count,
    evaluate,
    evaluate_improve,
    export_classifier,
    fit_classifier,
    improve,
    load_classifier,
    load_encoder,
    open_dataset,
)
from helagui.core.classify.health import examine
from helagui.core.classify.method import Method
from helagui.core.features import weights
from helagui.core.improvements import create_run, what_changed
from helagui.core.improving.tuner import Tuner
from helagui.core.runs.curves import Curves
from helagui.core.runs.folder import Run

NAMES = ["ant", "bee", "cat"]


@pytest.fixture(scope="module")
def images(tmp_path_factory, write_classes):
    root = tmp_path_factory.mktemp("improve")
    return write_classes(root / "support", NAMES, 4), write_classes(root / "pile", NAMES, 8, seed=1)


@pytest.fixture(scope="module")
def recipe(small_vits):
    return {"encoder": small_vits[0], "second": small_vits[1], "steps": 7}


@pytest.fixture(scope="module")
def improved(images, recipe):
    return improve(*images, images[0].parent / "run", **recipe)


def labels_of(said):
    return [file.split("/")[-2] for file in said.files]


def test_a_run_is_an_encoder_that_takes_new_classes(improved, images, write_classes, tmp_path):
    run = Run(improved)
    curves = Curves(run)
    curves.refresh()
    assert run.status().state == "finished"
    assert len(curves.thinned()["loss"][0]) == 7
    assert len(run.snapshots()) == 2
    assert run.weights.stat().st_size < 200_000  # The encoders beneath are only named.

    support = write_classes(shutil.copytree(images[0], tmp_path / "support"), ["dog"], 4)
    new = write_classes(tmp_path / "new", [*NAMES, "dog"], 3, seed=2)
    said = fit_classifier(support, improved).predict(new)
    assert said.labels == labels_of(said)


@pytest.mark.parametrize("name", ["sorter.safetensors", "sorter.onnx"])
def test_it_exports_whole(improved, images, tmp_path, name):
    classifier = fit_classifier(images[0], improved)
    export_classifier(classifier, tmp_path / name)  # It compares the file with the classifier.
    if name.endswith("safetensors"):
        said, expected = (
            c.predict(images[1]) for c in (load_classifier(tmp_path / name), classifier)
        )
        assert said.probabilities == pytest.approx(expected.probabilities, abs=1e-3)


def test_a_stopped_run_serves_and_resumes_to_the_same_weights(
    improved, images, recipe, tmp_path, monkeypatch
):
    step = Tuner.step

    def stopping(tuner, number, steps):
        if number == 3:
            Run(tmp_path / "run").ask("stop")
        return step(tuner, number, steps)

    monkeypatch.setattr(Tuner, "step", stopping)
    run = Run(improve(*images, tmp_path / "run", **recipe))
    assert (run.status().state, run.status().step) == ("stopped", 4)
    assert load_encoder(run.path).fingerprint != load_encoder(improved).fingerprint
    improve(*images, run.path, resume=True)
    assert load_encoder(run.path).fingerprint == load_encoder(improved).fingerprint


def test_memorised_labels_do_not_look_healthy_or_sure(recipe, tmp_path, write_classes):
    """All four classes are the same noise, so an honest figure is near chance."""
    noise = sorted(write_classes(tmp_path / "noise", ["same"], 90, noise=60).glob("*/*"))
    support = {name: noise[number:40:4] for number, name in enumerate("abcd")}
    classifier = fit_classifier(support, improve(support, noise[40:60], tmp_path / "run", **recipe))
    health = examine(classifier, Method.of(classifier.encoder))
    assert health.right / health.tested < 0.5
    said = classifier.predict(noise[60:])
    assert said.probabilities.max(1).mean() < 0.5
    assert said.known.mean() > 0.8


def test_checked_images_and_their_copies_stay_out_of_the_pile(images, tmp_path):
    pile = sorted(map(str, images[1].glob("*/*")))
    copies = [
        shutil.copy(file, tmp_path / f"{n}.png")
        for n, file in enumerate([pile[0], *images[0].glob("ant/*")])
    ]
    run = create_run(
        images[0], [*pile, *map(str, copies)], tmp_path / "run", pile[:5], encoder="pixels"
    )
    assert sorted(run.material.pile) == pile[5:]


def test_it_is_never_evaluated_on_its_own_classes(improved, images):
    with pytest.raises(UserError, match="was trained on 3"):
        evaluate(open_dataset(images[1]), load_encoder(improved), Protocol(shots=1, queries=2))


def test_it_goes_on_without_a_second_encoder_that_will_not_download(
    vit_weights, images, tmp_path, monkeypatch
):
    def refuse(file):
        raise weights.NotDownloaded("No network.")

    monkeypatch.setattr(weights.HubFile, "fetch", refuse)
    support = {name: [images[0] / name / "00.png"] for name in NAMES[:2]}
    run = improve(support, [], tmp_path / "run", encoder=f"dinov2-small@{vit_weights}", minutes=0)
    assert Run(run).status().message == "It went without siglip. No network."
    assert len(load_encoder(run).card.blueprint.ensemble.members) == 1


def test_other_weights_beneath_are_refused(images, small_vits, tmp_path):
    first, second = (name.partition("@")[2] for name in small_vits)
    own = shutil.copy(first, tmp_path / "own.safetensors")
    encoder = f"timm:test_vit.r160_in1k@{own}"
    run = improve(images[0], [], tmp_path / "run", encoder=encoder, minutes=0)
    shutil.copy(second, tmp_path / "next.safetensors").replace(own)
    with pytest.raises(UserError, match="other weights"):
        load_encoder(run)


def test_every_channel_of_deep_images_reaches_it(recipe, tmp_path):
    random = np.random.default_rng(0)
    for part in ("support", "pile"):
        for name, level in (("dim", 800), ("lit", 3000)):
            (tmp_path / part / name).mkdir(parents=True)
            for number in range(4):
                planes = random.normal(1000, 100, (5, 16, 16))
                planes[4] += level
                file = tmp_path / part / name / f"{number}.tif"
                tifffile.imwrite(
                    file, planes.astype(np.uint16), imagej=True, metadata={"axes": "CYX"}
                )
    run = improve(
        tmp_path / "support", tmp_path / "pile", tmp_path / "run", **recipe | {"steps": 2}
    )
    classifier = fit_classifier(tmp_path / "support", run)
    said = classifier.predict(tmp_path / "pile")
    assert classifier.encoder.preparation.view_count == 2
    assert said.labels == labels_of(said)
    export_classifier(classifier, tmp_path / "sorter.safetensors")


def test_episodes_say_whether_they_used_the_queries(tiles, recipe):
    protocol = Protocol(shots=2, queries=4, episodes=2)
    results = [
        evaluate_improve(tiles, Recipe(**recipe | {"steps": 2}), protocol, transductive).summary
        for transductive in (True, False)
    ]
    assert [summary.transductive for summary in results] == [True, False]
    assert ["transductive" in summary.method for summary in results] == [True, False]
    assert results[0].key != results[1].key


def test_the_commands(cli, images, small_vits, tiles, tmp_path):
    checked = sorted(images[1].glob("*/00.png"))
    table = tmp_path / "checked.csv"
    table.write_text("file,label\n" + "".join(f"{f},{f.parent.name}\n" for f in checked))
    run, options = tmp_path / "run", ("--encoder", small_vits[0], "--second", "none")
    said = cli(
        "improve", *images, "--out", run, "--minutes", 0.1, *options, "--checked", table, "--json"
    )
    assert (said["state"], said["steps"], said["blind_answers"]) == ("finished", 5, 3)
    assert len(Run(run).material.pile) == 21
    assert len(cli("predict", *images, "--encoder", run, "--json")["predictions"]) == 24
    assert "already holds a run" in cli("improve", *images, "--out", run, *options, fails=True)
    assert "own settings" in cli("improve", "--out", run, "--resume", "--seed", 4, fails=True)
    assert "an Improve run" in cli("train", "--out", run, "--resume", fails=True)
    assert "none is named" in cli(
        "improve", *images, "--out", tmp_path / "no", "--encoder", run, fails=True
    )
    assert not (tmp_path / "no").exists()
    episodes = ("--improve", 0, "--episodes", 3, "--encoder", "pixels", "--project", tmp_path / "p")
    result = cli("evaluate", tiles.folder, *episodes, "--json")
    assert result["transductive"]
    assert result["accuracy"] > 90


@pytest.fixture(scope="module")
def memorised(tmp_path_factory, write_classes):
    """A run on four classes that are all the same noise, with its examples and other such noise."""
    root = tmp_path_factory.mktemp("noise")
    noise = sorted(map(str, write_classes(root, ["same"], 120, noise=60).glob("*/*")))
    support = {name: noise[number:48:4] for number, name in enumerate("abcd")}
    return Run(improve(support, noise[48:], root / "run", encoder="pixels")), support, noise[48:]


def test_a_former_example_is_no_blind_answer(memorised):
    run, support, pile = memorised
    kept = {name: refs[:6] for name, refs in support.items()}
    answers = {ref: name for name, refs in support.items() for ref in refs} | {pile[0]: "a"}
    assert what_changed(run, kept, pile, answers).answers == {pile[0]: "a"}


def test_checked_images_that_it_learnt_do_not_flatter_the_counts(memorised, tmp_path):
    run, support, pile = memorised
    checked = {ref: name for name, refs in support.items() for ref in refs}
    table = tmp_path / "checked.csv"
    table.write_text("file,label\n" + "".join(f"{ref},{name}\n" for ref, name in checked.items()))
    counted = count(fit_classifier(support, run.path), [*checked, *pile], table)
    assert counted.errors_left.estimate > len(pile) / 2


def test_confidence_follows_classes_that_are_added_later(memorised, images, tmp_path):
    _, hard, pile = memorised
    easy = {name: images[0] / name for name in NAMES}
    run = improve(easy, images[1], tmp_path / "run", encoder="pixels")
    sure = [
        fit_classifier(easy | hard, encoder).predict(pile).confidence.mean()
        for encoder in ("pixels", run)
    ]
    assert sure[1] < sure[0] + 0.1


def test_a_projects_run_moves_with_it(images, tmp_path):
    support = shutil.copytree(images[0], tmp_path / "old/images")
    create_run(support, [], tmp_path / "old/runs/first", encoder="pixels")
    moved = (tmp_path / "old").rename(tmp_path / "new") / "runs/first"
    assert Run(improve(support, [], moved, resume=True)).status().state == "finished"


def test_with_one_example_a_class_the_pile_shows_how_sure_to_be(memorised, images, tmp_path):
    _, noise, noisy_pile = memorised
    cases = {
        "noise": ({name: refs[:1] for name, refs in noise.items()}, noisy_pile),
        "clear": ({name: [images[0] / name / "00.png"] for name in NAMES}, images[1]),
    }
    sure = {}
    for name, (support, pile) in cases.items():
        run = improve(support, pile, tmp_path / name, encoder="pixels")
        sure[name] = fit_classifier(support, run).predict(pile).confidence.mean()
    assert sure["noise"] < 0.5 < 0.9 < sure["clear"]
