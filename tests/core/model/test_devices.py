import pytest
import torch

from helagui.core import UserError, load_encoder
from helagui.core.model import devices
from helagui.core.model.devices import available_devices, pick_device, using_device, why_no_gpu


@pytest.fixture
def gpus(monkeypatch):
    """Stand-ins, of which a V100 fails at its first operation. Gives those that were tried."""

    def install(*models):
        names, tried, ones = {f"cuda:{n}": model for n, model in enumerate(models)}, [], torch.ones

        def first_operation(*shape, device="cpu", **options):
            if device in names:
                tried.append(device)
                if names[device] == "V100":
                    raise RuntimeError("CUDA error: no kernel image is available\nMore advice.")
            return ones(*shape, **options)

        monkeypatch.setattr(devices, "_gpus", lambda: names)
        monkeypatch.setattr(torch, "ones", first_operation)
        return tried

    devices._fault.cache_clear()
    yield install
    devices._fault.cache_clear()


def test_a_gpu_that_torch_was_not_built_for_is_passed_over_with_the_reason(gpus, caplog):
    gpus("V100")
    reason = "The V100 cannot be used: CUDA error: no kernel image is available."
    assert pick_device().type == "cpu"
    assert reason in caplog.text
    assert reason in why_no_gpu()
    with pytest.raises(UserError, match="no kernel image"):
        pick_device("cuda")


def test_a_gpu_that_works_vouches_for_its_model(gpus):
    tried = gpus("V100", "A100", "A100", "V100")
    assert available_devices() == ["cuda:1", "cuda:2"]
    assert (str(pick_device()), why_no_gpu(), tried) == (
        "cuda:1",
        "",
        ["cuda:0", "cuda:1", "cuda:3"],
    )


def test_an_encoder_computes_where_it_is_asked_to(gpus):
    gpus("A100", "A100")
    assert str(load_encoder("pixels", "cuda:1").device) == "cuda:1"
    with using_device("cpu"):
        assert load_encoder("pixels").device.type == "cpu"
    assert str(load_encoder("pixels").device) == "cuda:0"


def test_a_run_on_the_cpu_adapts_and_evaluates_there(gpus, tmp_path, write_classes, vit_weights):
    from helagui.core import Protocol, open_dataset
    from helagui.core.runs.folder import Run
    from helagui.core.runs.planning import plan_run
    from helagui.core.training import loop

    gpus("A100")  # Anything that was sent to it would fail.
    dataset = open_dataset(write_classes(tmp_path / "data", "abcdef", 2))
    changes = {"backbone": f"dinov2-small@{vit_weights}", "steps": 1, "device": "cpu"}
    tests = [Protocol(ways=2, shots=1, queries=1, episodes=1)]
    run = Run.create(tmp_path / "run", plan_run(dataset, "adapt", changes).but(evaluations=tests))
    loop.train(run)
    assert len(list((run.path / "results").iterdir())) == 1


@pytest.mark.parametrize(("version", "layout"), [("2.13.0", "contiguous"), ("2.14.1", "channels")])
def test_mps_keeps_the_usual_layout_until_its_batch_norm_was_fixed(monkeypatch, version, layout):
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion(version))
    assert layout in str(devices.training_layout(torch.device("mps")))
    assert devices.training_layout(torch.device("cuda")) == torch.channels_last
