"""However a run is broken off, it ends with the best weights of an unbroken one."""

import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file

from helagui.core import load_encoder
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.training import loop
from helagui.core.training.learner import Learner
from helagui.core.training.validation import Validation

RELEASED_RUN = Path(__file__).parents[2] / "fixtures/format-1/project/runs/digits"


class Script:
    """Gives the validation after each step its score, and stops a run at a chosen step."""

    def __init__(self, monkeypatch):
        self.scores, self.stops, self.steps_taken, self._step = {}, {}, 0, 0
        take_step = Learner.step

        def step(learner, number, *batch):
            self._step, self.steps_taken = number + 1, self.steps_taken + 1
            if run := self.stops.pop(self._step, None):
                run.ask("stop")
            return take_step(learner, number, *batch)

        monkeypatch.setattr(Learner, "step", step)
        monkeypatch.setattr(Validation, "__call__", self._validate)
        monkeypatch.setattr(loop, "SAY_SECONDS", 0)

    def _validate(self, *_):
        return {"val_1_shot": self.scores.get(self._step, 10.0)}

    def train(self, run):
        self._step = self.steps_taken = 0
        loop.train(run)
        return run


@pytest.fixture
def script(monkeypatch):
    return Script(monkeypatch)


def assert_same_best(run, whole):
    own, expected = load_file(run.weights), load_file(whole.weights)
    assert all(own[name].equal(expected[name]) for name in expected)
    assert (run.status().state, run.status().best) == ("finished", whole.status().best)


@pytest.mark.parametrize("stop", [2, 6])
@pytest.mark.parametrize("averaging", [0, 0.5])
def test_weights_from_a_stop_serve_only_until_the_run_resumes(
    script, tiles, tiny, tmp_path, stop, averaging
):
    plan = plan_run(tiles, "quick", tiny | {"averaging": averaging})
    script.scores = {4: 50.0, stop: 90.0}
    whole = script.train(Run.create(tmp_path / "whole", plan))
    run = script.stops[stop] = Run.create(tmp_path / "run", plan)
    assert script.train(run).status().best == 90
    assert load_encoder(run.path).fingerprint != load_encoder(whole.path).fingerprint
    assert_same_best(script.train(run), whole)
    assert (whole.status().best, script.steps_taken) == (50, 12 - stop)


def test_a_crash_between_the_best_weights_and_the_checkpoint(
    script, tiles, tiny, tmp_path, monkeypatch
):
    plan, save = plan_run(tiles, "quick", tiny), loop.Trainer.save
    script.scores = {4: 50.0, 6: 90.0}
    whole = script.train(Run.create(tmp_path / "whole", plan))
    run = script.stops[6] = Run.create(tmp_path / "run", plan)
    with monkeypatch.context() as patch:
        patch.setattr(loop.Trainer, "save", lambda self: 1 / 0 if self.step == 6 else save(self))
        with pytest.raises(ZeroDivisionError):
            script.train(run)
    assert_same_best(script.train(run), whole)


@pytest.mark.parametrize(("last_score", "steps_taken"), [(20.0, 1 + 4), (35.0, 1)])
def test_a_format_1_run_whose_stop_replaced_its_best_weights(
    script, tmp_path, last_score, steps_taken
):
    """Its epoch at step 4 scored 31.8, and its stop at step 7 of 8 scored 39.6."""
    run = Run(shutil.copytree(RELEASED_RUN, tmp_path / "run"))
    script.scores = {4: 31.8, 8: last_score}
    whole = script.train(Run.create(tmp_path / "whole", run.plan))
    assert script.train(run).status().best == whole.status().best == max(31.8, last_score)
    assert script.steps_taken == steps_taken
    if last_score < 31.8:  # Its last step follows a checkpoint from another processor.
        assert_same_best(run, whole)


def test_a_format_1_run_keeps_best_weights_that_came_from_an_epoch(script, tmp_path):
    run = Run(shutil.copytree(RELEASED_RUN, tmp_path / "run"))
    run.events.write_text('{"step": 4, "val_1_shot": 60}\n{"step": 7, "val_1_shot": 40}')
    before = load_encoder(run.path).fingerprint
    assert (script.train(run).status().best, script.steps_taken) == (60, 1)
    assert load_encoder(run.path).fingerprint == before
