import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from helagui.core import Protocol, UserError, evaluate, load_encoder, open_dataset, train
from helagui.core.runs.folder import Run
from helagui.core.training import loop


def test_an_image_that_was_overwritten_gives_no_result(tmp_path, write_classes):
    dataset = open_dataset(write_classes(tmp_path, "ab", 2))
    write_classes(tmp_path, "b", 1, seed=1)
    with pytest.raises(UserError, match=r"00\.png has changed since the data set was opened"):
        evaluate(dataset, load_encoder("pixels"), Protocol(shots=1, queries=1))


def test_adapting_resumes_only_on_the_same_weights(tmp_path, write_classes, vit_weights):
    dataset = open_dataset(write_classes(tmp_path / "data", "abcdef", 2))
    file = shutil.copy(vit_weights, tmp_path / "vit.safetensors")
    settings = {"steps": 1, "epochs": 1, "validation_episodes": 2}
    run = Run(
        train(dataset, tmp_path / "run", "adapt", backbone=f"dinov2-small@{file}", **settings)
    )
    plan = json.loads(run.plan.text())
    first_plan = {key: plan[key] for key in plan.keys() - {"frozen_weights"}} | {"format": 1}
    other = load_file(vit_weights)
    other["norm.weight"] = other["norm.weight"] * 1.001
    for values in (plan, first_plan):
        (run.path / "run.json").write_text(json.dumps(values))
        save_file(other, file)
        best = run.weights.read_bytes()
        with pytest.raises(UserError, match=r"vit\.safetensors has changed since this run began"):
            loop.train(run)
        assert run.weights.read_bytes() == best
        shutil.copy(vit_weights, file)
        loop.train(run)
        assert (run.status().state, run.plan.frozen_weights) == ("finished", plan["frozen_weights"])
