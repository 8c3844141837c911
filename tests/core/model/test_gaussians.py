import numpy as np
import pytest
import torch
from scipy import integrate, stats
from torch.distributions import Normal, kl_divergence

from helagui.core.model.gaussians import Gaussian, bhattacharyya, hellinger, kullback_leibler, pool


def random_gaussian(seed, *shape):
    generator = torch.Generator().manual_seed(seed)
    mean, spread = torch.randn(2, *shape, generator=generator, dtype=torch.float64)
    return Gaussian(mean, spread.exp())


@pytest.mark.parametrize("seed", range(4))
def test_closed_forms_match_numerical_integration(seed):
    p, q = random_gaussian(seed, 3), random_gaussian(seed + 10, 3)
    overlaps, divergences = [], []
    grid = np.linspace(-40, 40, 80_001)
    for d in range(3):
        a, b = (stats.norm(float(g.mean[d]), float(g.std[d])).logpdf(grid) for g in (p, q))
        overlaps.append(integrate.trapezoid(np.exp((a + b) / 2), grid))
        divergences.append(integrate.trapezoid(np.exp(a) * (a - b), grid))
    assert hellinger(p, q) == pytest.approx(sum(1 - overlap for overlap in overlaps))
    assert bhattacharyya(p, q) == pytest.approx(-np.log(np.prod(overlaps)))
    assert kullback_leibler(p, q) == pytest.approx(sum(divergences))


def test_closed_forms_match_torch_distributions():
    p, q = random_gaussian(0, 5, 7), random_gaussian(1, 5, 7)
    a, b = Normal(p.mean, p.std), Normal(q.mean, q.std)
    torch.testing.assert_close(kullback_leibler(p, q), kl_divergence(a, b).sum(-1))


def test_samples_have_the_right_moments_and_carry_gradients():
    torch.manual_seed(0)
    mean, variance = torch.tensor(2.0, requires_grad=True), torch.tensor(9.0, requires_grad=True)
    z = Gaussian(mean.expand(200_000), variance).sample()
    z.square().mean().backward()  # E[z^2] = mean^2 + variance
    assert [z.mean().item(), z.var().item()] == pytest.approx([2, 9], rel=0.02)
    assert [mean.grad, variance.grad] == pytest.approx([4, 1], rel=0.02)


def test_pooling_gives_the_moments_of_the_mixture():
    images = random_gaussian(0, 5, 3)
    classes = pool(images, torch.eye(2, dtype=torch.float64)[[0, 1, 1, 0, 1]])
    own = images[[1, 2, 4]]
    torch.testing.assert_close(classes.mean[1], own.mean.mean(0))
    torch.testing.assert_close(
        classes.variance[1], own.variance.mean(0) + own.mean.var(0, correction=0)
    )
