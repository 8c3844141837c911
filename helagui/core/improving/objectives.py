"""What tuning minimises. Each takes centred features of length 1, (N, D), and targets, (N, C)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, softplus

from helagui.core.model.gaussians import Gaussian, hellinger

SHARPNESS, SMOOTHING = 10.0, 0.05


class Cosine(nn.Module):
    """A cosine classifier (Chen et al., 2019) that starts at the class means."""

    def __init__(self, means: Tensor) -> None:
        super().__init__()
        self.means = nn.Parameter(normalize(means, dim=1))

    def forward(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the logits."""
        logits = SHARPNESS * features @ normalize(self.means, dim=1).T
        return _loss(logits, targets), logits


class Hela(nn.Module):
    """HELA-VFA's Gaussian head, with its cross-entropy (eq. 10) and Hellinger loss (eq. 11, 12).

    A batch holds too few images of a class to pool, so each class's Gaussian is learnt. There is
    therefore no bound between support and queries (eq. 7), and there is no decoder (eq. 13).
    """

    def __init__(self, means: Tensor) -> None:
        super().__init__()
        width = means.shape[1]
        self.means = nn.Parameter(normalize(means, dim=1))
        self.log_variances = nn.Parameter(torch.zeros(width))
        self.variance_head = nn.Sequential(nn.Linear(width, 16), nn.Linear(16, width))

    def forward(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the logits."""
        stretch = features.shape[1] ** 0.5  # Each feature then has a variance of 1.
        images = Gaussian(stretch * features, softplus(self.variance_head(features)))
        classes = Gaussian(stretch * normalize(self.means, dim=1), self.log_variances.exp())
        z = images.mean + images.std * torch.randn(features.shape).to(features.device)
        misfit = ((z[:, None] - classes.mean).square() / (2 * classes.variance)).mean(-1)
        distance = hellinger(images[:, None], classes) / features.shape[1]
        logits = -SHARPNESS * misfit
        return (_loss(logits, targets) + _loss(-5 * SHARPNESS * distance, targets)) / 2, logits


OBJECTIVES: dict[str, type[Cosine] | type[Hela]] = {"cosine": Cosine, "hela": Hela}


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits, targets, label_smoothing=SMOOTHING)
