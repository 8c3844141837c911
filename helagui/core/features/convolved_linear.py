"""A linear layer that is quick on any x86 processor."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

_HAS_MKL = torch.backends.mkl.is_available()


class ConvolvedLinear(nn.Linear):
    """The same sums as a 1x1 convolution, which torch gives to oneDNN instead of MKL.

    On AMD processors that nearly doubles the speed of a ViT.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not (_HAS_MKL and input.is_cpu) or torch.compiler.is_exporting():
            return super().forward(input)
        column = input.reshape(1, -1, 1, self.in_features).permute(0, 3, 1, 2)
        # Dilating one pixel changes nothing, but keeps torch on oneDNN when it has one thread.
        output = conv2d(column, self.weight[:, :, None, None], self.bias, dilation=2)
        return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)
