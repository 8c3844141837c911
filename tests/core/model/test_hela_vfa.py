import pytest
import torch

from helagui.core.model.aggregation import Aggregation
from helagui.core.model.attention import Attention
from helagui.core.model.gaussians import Gaussian
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.model.losses import LOSSES, Step, TrainingHeads
from helagui.core.runs.presets import LOSS_NAMES, preset
from helagui.core.training.objective import active_losses


@pytest.fixture(scope="module")
def full_width():
    torch.manual_seed(0)
    return HelaVfa(preset("paper", {"image_size": 16}))


def test_the_full_encoder_has_twelve_million_parameters(full_width):
    assert sum(p.numel() for p in full_width.backbone.parameters()) == pytest.approx(
        12.5e6, rel=0.02
    )


@pytest.mark.parametrize(
    ("name", "divergence"),
    [*((name, "hellinger") for name in LOSS_NAMES), ("divergence", "kl"), ("bound", "kl")],
)
def test_each_loss_has_a_gradient_at_full_width(full_width, name, divergence):
    torch.manual_seed(0)
    images, heads = torch.rand(12, 3, 16, 16), TrainingHeads(640, 3)
    targets, turns = torch.eye(3).repeat(4, 1), torch.arange(12) % 4
    features = full_width.backbone(images)
    step = Step(
        full_width, heads, divergence, 3, 2, images, features, targets, turns, torch.randn(12, 3)
    )
    first_filter = next(full_width.backbone.parameters())
    (gradient,) = torch.autograd.grad(LOSSES[name](step), first_filter)
    assert 1e-5 < gradient.norm() < 1e5


def test_attention_follows_equations_1_to_3():
    torch.manual_seed(0)
    attention, maps = Attention(16), torch.randn(2, 16, 5, 6)
    torch.testing.assert_close(attention(maps), maps)  # It starts as the identity.
    for parameter in attention.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    mlp = attention.channel.mlp
    first = 2 * (mlp(maps.mean((2, 3))) + mlp(maps.amax((2, 3)))).sigmoid()[..., None, None] * maps
    second = 2 * attention.spatial.filter(torch.stack([first.mean(1), first.amax(1)], 1)).sigmoid()
    torch.testing.assert_close(attention(maps), second * first)


@pytest.mark.parametrize("gate", [False, True])
def test_scores_are_the_likelihood_of_the_gated_query(gate):
    torch.manual_seed(0)
    head, classes, z = (
        Aggregation(6, 0.5, gate),
        Gaussian(torch.randn(3, 6), torch.rand(3, 6) + 0.1),
        torch.randn(4, 6),
    )
    opening = (classes.mean + classes.std).sigmoid() if gate else 1
    density = (
        torch.distributions.Normal(opening * classes.mean, classes.std)
        .log_prob(opening * z[:, None])
        .sum(-1)
    )
    expected = density * head.log_temperature.exp() / 6
    torch.testing.assert_close(head.likelihood(classes)(z).softmax(1), expected.softmax(1))


def test_the_switches():
    settings = preset("paper", {"image_size": 16, "width": 4})
    assert set(active_losses(settings)) == {
        "cross_entropy",
        "divergence",
        "bound",
        "reconstruction",
    }
    assert set(active_losses(settings.but(divergence="none"))) == {
        "cross_entropy",
        "reconstruction",
    }
    images = torch.rand(2, 3, 16, 16)
    assert HelaVfa(settings).attention_maps(images).shape == (2, 16, 16)
    assert HelaVfa(settings.but(attention=False)).attention_maps(images) is None
