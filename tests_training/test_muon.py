import pytest
import torch

from training.lessons.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_a_step_is_as_long_in_every_direction(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.1, 1, shape[1])
    assert (torch.linalg.svdvals(orthogonalised(torch.stack([matrix, 100 * matrix]))) - 1).abs().max() < 0.35


def test_kernels_and_biases_both_learn():
    torch.manual_seed(0)
    true, learner, images = torch.nn.Conv2d(8, 8, 3), torch.nn.Conv2d(8, 8, 3), torch.randn(4, 8, 12, 12)
    optimiser = Muon(learner.parameters(), 0.005, 0)
    for _ in range(200):
        optimiser.zero_grad()
        (learner(images) - true(images).detach()).square().mean().backward()
        optimiser.step()
    assert (learner.weight - true.weight).abs().max() < 0.02 and (learner.bias - true.bias).abs().max() < 0.02
