"""R2-D2 (Bertinetto et al., 2019): ridge regression in closed form, trained through."""

import torch
from torch import Tensor, nn

from helagui.core.model.baselines.base import Baseline, Scoring, linear
from helagui.core.runs.settings import Architecture


class R2D2(Baseline):
    title = "R2-D2"
    is_linear = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.log_ridge = nn.Parameter(torch.tensor(self.features / 4).log())
        self.log_scale = nn.Parameter(torch.tensor(10.0).log())

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        """Eq. 5 and 6: W = X^T (X X^T + ridge I)^-1 Y, which inverts only an S by S matrix."""
        ridge = self.log_ridge.exp() * torch.eye(len(membership), device=support.device)
        # Unlike `inv`, this does not wait for a GPU to say whether the matrix was singular.
        inverse = torch.linalg.inv_ex(support @ support.mT + ridge).inverse
        return linear(self.log_scale.exp() * support.mT @ (inverse @ membership))
