"""Runs and results in format 1, on data that is now read in another way."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helagui.core import Protocol, UserError, evaluate, load_encoder
from helagui.core.base.files import digest
from helagui.core.data.dataset import Dataset, Item
from helagui.core.data.sources import Source
from helagui.core.data.splits import SPLITS, seeded_splits
from helagui.core.evaluation.results import Summary
from helagui.core.projects.choices import Choices
from helagui.core.projects.state import State
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.training import loop
from helagui.core.training.learner import Learner

EPISODES = Protocol(ways=3, shots=1, queries=1, episodes=4)
SETTINGS = {"width": 4, "steps": 4, "epochs": 2, "validation_episodes": 2, "image_size": 16}


def photos(files_and_labels):
    rng, items = np.random.default_rng(0), []
    for file, label in files_and_labels:
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(32, 8, 3), dtype=np.uint8)).save(file)
        items.append(Item(str(file), label))
    return items


def seeded(name, items):
    return Dataset(name, items, seeded_splits({item.label for item in items}, 0)).check()


# Each of these writes files, and returns the data set that version 0.1.0 made of them.
def cub(root):
    names = ["001.Black_footed_Albatross", *(f"{n:03}.Bird" for n in range(2, 201))]
    files = ((root / "images" / name / f"{n}.jpg", name) for name in names for n in range(2))
    return seeded("CUB-200-2011", photos(files))


def aircraft(root):
    items = photos((root / f"images/{n:02}.jpg", f"A3{n // 2:02}") for n in range(40))
    lines = (f"{Path(item.ref).stem} {item.label}" for item in items)
    (root / "images_variant_train.txt").write_text("\n".join(lines))
    return seeded("FGVC-Aircraft", items)


def tiered(root, counts=(351, 97, 160)):
    root.mkdir()
    rng, items = np.random.default_rng(0), []
    for split, count in zip(SPLITS, counts, strict=True):
        images = rng.integers(256, size=(2 * count, 4, 4, 3), dtype=np.uint8)
        labels = [row // 2 for row in range(len(images))]
        np.savez(root / f"{split}_images.npz", images=images)
        (root / f"{split}_labels.pkl").write_bytes(pickle.dumps({"labels": labels}))
        items += [
            Item("", f"{split} class {label:03}", split, digest=digest(image.tobytes()))
            for image, label in zip(images, labels, strict=True)
        ]
    return Dataset("tieredImageNet", items, {item.label: item.split for item in items})


def stopped_run(folder, source, first, monkeypatch):
    """As version 0.1.0 left it, which had `first` as its data."""
    dataset = replace(source.but(reading=1).open().check(), name=first.name)
    run = Run.create(folder, plan_run(dataset, "quick", SETTINGS).but(evaluations=[EPISODES]))
    step = Learner.step
    with monkeypatch.context() as patch:
        patch.setattr(loop, "SAY_SECONDS", 0)
        patch.setattr(Learner, "step", lambda *given: (run.ask("stop"), step(*given))[1])
        loop.train(run, dataset)
    values = json.loads(run.plan.but(data=source, fingerprint=first.split_fingerprint).text())
    del values["frozen_weights"]
    (folder / "run.json").write_text(json.dumps(values | {"format": 1}))
    assert run.status().state == "stopped"
    return run


@pytest.mark.parametrize(
    ("write", "name"),
    [(cub, "CUB-200-2011 (own split)"), (aircraft, "FGVC-Aircraft"), (tiered, "tieredImageNet")],
)
def test_a_run_resumes_and_is_tested_on_its_own_split(tmp_path, monkeypatch, cli, write, name):
    first, source = write(tmp_path / "data"), Source.of(tmp_path / "data")
    run = stopped_run(tmp_path / "run", source, first, monkeypatch)
    today = source.open().check()
    assert today.split_fingerprint != first.split_fingerprint
    before = evaluate(today, load_encoder(run.path), EPISODES).summary
    cli("train", "--out", run.path, "--resume")
    assert (run.status().state, run.plan.fingerprint) == ("finished", first.split_fingerprint)
    after = evaluate(today, load_encoder(run.path), EPISODES).summary
    for summary in (before, after):
        assert (summary.dataset, summary.trained_on, summary.seen_classes) == (name, name, ())
        assert list(summary.tested_classes) == first.classes("test")
    with pytest.raises(UserError, match="was trained on"):
        evaluate(source.but(split_seed=1).open().check(), load_encoder(run.path), EPISODES)


def test_part_of_a_benchmark_resumes_by_name_from_a_new_place(tmp_path, monkeypatch, cli, home):
    first = tiered(tmp_path / "data", (6, 5, 5))
    source = Source.of("tiered-imagenet", tmp_path / "data")
    run = stopped_run(tmp_path / "run", source, first, monkeypatch)
    moved = shutil.move(tmp_path / "data", tmp_path / "moved")
    cli("train", "tiered-imagenet", "--root", moved, "--out", run.path, "--resume")
    assert run.status().state == "finished"
    assert run.plan.data.open().name == "tieredImageNet (not the benchmark)"


def test_the_first_reading_knows_fewer_file_names_and_code_pages(tmp_path, write_classes):
    tiered(tmp_path / "data", (6, 5, 5))
    for kind in ("images.npz", "labels.pkl"):
        (tmp_path / f"data/val_{kind}").rename(tmp_path / f"data/validation_{kind}")
    assert len(Source.of(tmp_path / "data", reading=1).open().members) == 11
    write_classes(tmp_path, "a", 2)
    (tmp_path / "t.csv").write_bytes("file;label\na/00.png;кошка\na/01.png;собака".encode("cp1251"))
    assert Source.of(tmp_path / "t.csv", reading=1).open().classes() == ["êîøêà", "ñîáàêà"]


def test_a_result_keeps_its_episodes_but_not_the_name_of_the_standard_split(tmp_path):
    first = replace(cub(tmp_path), source=Source.of(tmp_path))
    summary = evaluate(first, load_encoder("pixels"), EPISODES.but(split="test")).summary
    read = Summary.parse(json.dumps(json.loads(summary.text()) | {"format": 1}), tmp_path)
    assert (read.dataset, read.episodes_key) == ("CUB-200-2011 (own split)", summary.episodes_key)
    assert read.source.open().splits == first.splits


def test_a_project_gets_the_corrected_reading(tmp_path):
    cub(tmp_path)
    text = State(choices=Choices(data=Source.of(tmp_path))).text()
    assert "reading" not in json.loads(text)["choices"]["data"]
    assert len(State.parse(text, tmp_path).choices.data.open().classes("test")) == 50
