"""A depthwise convolution with the same gradients as PyTorch's, which a CPU finds sooner.

oneDNN has no quick weight gradient for kernels over three wide, nor a quick bfloat16 input gradient for strides.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIP = 3
INPUT, KERNEL = range(2)


class Depthwise(nn.Conv2d):
    @staticmethod
    def suits(layer: nn.Module) -> bool:
        return (
            type(layer) is nn.Conv2d
            and 1 < layer.groups == layer.in_channels == layer.out_channels
            and layer.dilation == (1, 1)
            and layer.padding_mode == "zeros"
            and layer.bias is None
        )

    def forward(self, features: Tensor) -> Tensor:
        if not (features.is_cpu and self.training and torch.is_grad_enabled()):
            return super().forward(features)
        return _ByStrips.apply(features, self.weight.to(features.dtype), self.stride, self.padding)


class _ByStrips(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, kernel: Tensor, stride: tuple[int], padding: tuple[int]) -> Tensor:
        context.save_for_backward(features, kernel)
        context.stride, context.padding = stride, padding
        return functional.conv2d(features, kernel, None, stride, padding, groups=len(kernel))

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        (features, kernel), stride, (rows, columns) = context.saved_tensors, context.stride, context.padding

        def gradient(of: int, slope: Tensor, features: Tensor, kernel: Tensor, padding: tuple[int, int]) -> Tensor:
            wanted = (of == INPUT, of == KERNEL, False)
            return torch.ops.aten.convolution_backward(
                slope, features, kernel, None, stride, padding, (1, 1), False, (0, 0), len(kernel), wanted
            )[of]

        kind = slope.dtype if max(stride) == 1 else torch.float32
        of_input = gradient(INPUT, slope.to(kind), features.to(kind), kernel.to(kind), context.padding)
        if (spare := kernel.shape[-1] - STRIP) <= 0:
            return of_input, gradient(KERNEL, slope, features, kernel, context.padding), None, None
        of_kernel = torch.empty_like(kernel)
        for left in (*range(0, spare, STRIP), spare):
            under = functional.pad(features, (columns - left, columns + left - spare, rows, rows))
            of_kernel[..., left : left + STRIP] = gradient(KERNEL, slope, under, kernel[..., :STRIP], (0, 0))
        return of_input, of_kernel, None, None
