"""Linear layers that are quicker than torch's own on x86 processors. They keep the same weights."""

from functools import cached_property
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

N = TypeVar("N", bound=nn.Module)


def quicken(network: nn.Module, quicker: type[nn.Linear]) -> None:
    for module in network.modules():
        if type(module) is nn.Linear:
            module.__class__ = quicker


def with_gradients(network: N) -> N:
    """The same network, no longer rounding to bytes, which no gradient passes through."""
    for module in network.modules():
        if isinstance(module, ByteLinear):
            module.__class__ = ConvolvedLinear  # type: ignore[assignment]
    return network


def is_x86(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.mkl.is_available()


def _applies(input: Tensor) -> bool:
    return is_x86(input.device) and not torch.compiler.is_exporting()


class ConvolvedLinear(nn.Linear):
    """The same sums as a 1x1 convolution, which torch gives to oneDNN instead of MKL.

    On AMD processors with AVX-512, that makes a ViT half as fast again. With only AVX2, it gains
    nothing on a ViT-S, and a ViT-B takes 1.7 times as long.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not _applies(input) or torch.backends.cpu.get_cpu_capability() != "AVX512":
            return super().forward(input)
        column = input.reshape(1, -1, 1, self.in_features).permute(0, 3, 1, 2)
        # Dilating one pixel changes nothing, but keeps torch on oneDNN when it has one thread.
        output = conv2d(column, self.weight[:, :, None, None], self.bias, dilation=2)
        return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


class ByteLinear(ConvolvedLinear):
    """Multiplies whole numbers: 8 bits for the input, and 7 for the weights.

    Each token has its own scale, so a ViT's few huge tokens cost the rest no precision, and an
    image's features do not depend on its batch. An eighth bit of weight would overflow on AVX2.
    It gives way to bfloat16, which is as quick where a processor has it, and rounds less.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not _applies(input) or torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        tokens = input.reshape(-1, self.in_features)
        step = torch.maximum(tokens.amax(1, True), -tokens.amin(1, True)) / 127 + 1e-12
        rounded = torch.addcdiv(torch.tensor(128.5), tokens, step).to(torch.uint8)
        output = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 128, *self._rounded_weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, output, step, out=output).view(*input.shape[:-1], -1)

    @cached_property
    def _rounded_weight(self) -> tuple[Tensor, Tensor, Tensor]:
        """In oneDNN's layout, with each row's scale and zero point."""
        step = self.weight.abs().amax(1) / 63 + 1e-12
        rounded = (self.weight / step[:, None]).round().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(rounded, [1024, self.in_features])
        return packed, step, torch.zeros_like(step, dtype=torch.long)

    def __getstate__(self) -> dict[str, object]:
        """oneDNN's tensors cannot be copied."""
        return {key: value for key, value in vars(self).items() if key != "_rounded_weight"}
