import copy

import pytest
import torch

from training.networks.depthwise import Depthwise


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(("kernel", "padding"), [(3, 1), (5, 2), (5, 0), (7, 3), ((3, 5), (1, 2)), ((5, 1), (2, 0))])
def test_the_gradients_are_pytorchs(kernel, padding, stride):
    torch.manual_seed(0)
    usual = torch.nn.Conv2d(8, 8, kernel, stride, padding, groups=8, bias=False)
    quick = copy.deepcopy(usual)
    assert Depthwise.suits(quick)
    quick.__class__ = Depthwise
    features = torch.randn(2, 8, 13, 18).contiguous(memory_format=torch.channels_last).requires_grad_()
    gradients = [
        torch.autograd.grad(layer(features).square().sum(), (features, layer.weight)) for layer in (quick, usual)
    ]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("options", [{"groups": 4}, {"dilation": 2}, {"bias": True}, {"padding_mode": "reflect"}])
def test_other_convolutions_are_left_alone(options):
    assert not Depthwise.suits(torch.nn.Conv2d(8, 8, 3, **{"groups": 8, "bias": False, "padding": 1} | options))
