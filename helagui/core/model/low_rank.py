"""Low-rank updates to a transformer's attention (LoRA; Hu et al., 2022)."""

import torch
from torch import Tensor, nn

PROJECTIONS = ("attn.qkv", "attn.proj")


class LowRank(nn.Module):
    """A frozen linear layer W, as W + up @ down.

    It never forms that sum, whose gradient would cost as much again as the layer does.
    """

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, input: Tensor) -> Tensor:
        output = self.layer(input)
        narrow = input.flatten(0, -2) @ self.down.T
        return torch.addmm(output.flatten(0, -2), narrow, self.up.T).view_as(output)


def add_updates(network: nn.Module, rank: int) -> dict[str, nn.Parameter]:
    """Returns the new parameters, which start by changing nothing. A ConvNet gets none."""
    updates: dict[str, nn.Parameter] = {}
    for name, layer in list(network.named_modules()):
        if name.endswith(PROJECTIONS) and isinstance(layer, nn.Linear):
            wrapped = LowRank(layer, rank)
            network.set_submodule(name, wrapped)
            updates |= {f"{name}.down": wrapped.down, f"{name}.up": wrapped.up}
    return updates


@torch.no_grad()
def merge_updates(network: nn.Module, updates: dict[str, Tensor]) -> None:
    """Into a network without them, which then runs as fast as it did."""
    for name in {key.rpartition(".")[0] for key in updates}:
        weight = network.get_parameter(f"{name}.weight")
        weight.add_((updates[f"{name}.up"] @ updates[f"{name}.down"]).to(weight.device))
