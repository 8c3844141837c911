"""A step must never read a value back from its device, or mix in a tensor from another."""

import pytest
import torch

from helagui.core.model.adapter import GRID, Adapter, feature_decoder
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.runs.presets import PRESETS, preset
from helagui.core.training import learner as learner_module
from helagui.core.training.estimate import seconds_a_step
from helagui.core.training.learner import Learner
from helagui.core.training.preparation import blueprint_of, is_frozen, new_network

SMALL = {"width": 4, "image_size": 16, "ways": 2, "shots": 1, "queries": 2, "steps": 40}


def learner_and_batch(name, device, **changes):
    settings = preset(name, SMALL | changes)
    torch.manual_seed(0)
    if is_frozen(settings):
        inputs = torch.rand(6, 8 + 2 * GRID**2)
        adapter = Adapter(8, 2, settings)
        model = HelaVfa(settings, adapter, lambda size: feature_decoder(size, inputs.shape[1]))
    else:
        inputs, model = torch.rand(6, 3, 16, 16), new_network(blueprint_of(settings)).model
    learner = Learner(model, settings, 3, torch.device(device))
    return learner, inputs.to(device), torch.arange(2).repeat(3).to(device)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_steps_on_a_device_that_holds_no_values(name, monkeypatch):
    monkeypatch.setattr(learner_module, "_seed", lambda *_: None)
    learner, *batch = learner_and_batch(name, "meta")
    learner.step(1, *batch)
    values = learner.step(32 if learner.settings.pretraining == 1 else 39, *batch)
    assert (values.device.type, len(values)) == ("meta", len(learner.objective.names))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="It needs a CUDA device.")
@pytest.mark.parametrize("name", PRESETS)
def test_replayed_steps_learn_what_ordinary_ones_do(name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", False)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    monkeypatch.setattr(learner_module, "compile_blocks", lambda *_: None)
    weights = []
    for rehearsals in (3, 1000):
        monkeypatch.setattr("helagui.core.training.recording.REHEARSALS", rehearsals)
        learner, *batch = learner_and_batch(name, "cuda", compile="on")
        for number in range(40):
            learner.step(number, *batch)
        weights.append(torch.cat([p.flatten() for p in learner.result.parameters()]))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


def test_compiling_shows_its_progress_and_can_be_stopped(monkeypatch):
    from helagui.core.base.progress import Cancelled, listening

    compiled, heard = [], []
    monkeypatch.setattr(torch, "compile", lambda forward, **_: compiled.append(1) or forward)

    def stop_at_the_third_block(stage, done, total):
        heard.append((stage, done, total))
        if done == 2:
            raise Cancelled

    learner, *batch = learner_and_batch("quick", "cpu", compile="on")
    with listening(stop_at_the_third_block), pytest.raises(Cancelled):
        learner.step(0, *batch)
    assert (heard[-1], len(compiled)) == (("Compiling the network", 2, 4), 2)


def test_the_estimate_trains_in_another_process(monkeypatch):
    monkeypatch.setattr(Learner, "step", None)
    assert 0 < seconds_a_step(preset("r2d2", SMALL | {"device": "cpu"}), 3) < 60
