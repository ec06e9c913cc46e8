"""The `transformer` preset."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from historical_recon.contract.description import SEGMENTER
from training.networks.blueprint import TRANSFORMER
from training.networks.transformer import CORE, MARGIN, PATCH, WINDOW
from training.presets import BLUEPRINTS, DESCRIPTIONS
from training.weights import Trained

from .helpers import QUICK, logged, refusal, train

TINY = "tu-test_vit"
PRESET = (*QUICK, "--preset", "transformer")


@pytest.fixture(scope="module")
def transformer():
    blueprint = replace(BLUEPRINTS[SEGMENTER, TRANSFORMER], encoder=TINY)
    return Trained.new(blueprint, DESCRIPTIONS[SEGMENTER, TRANSFORMER], pretrained=False).network.eval()


def test_windows_are_put_back_where_they_came_from(transformer):
    images = torch.rand(2, 3, 2 * CORE + 32, CORE + 32, generator=torch.Generator().manual_seed(0))
    window = images[1:, :, CORE - MARGIN :][..., :WINDOW, : WINDOW - MARGIN]
    edge, side = MARGIN // PATCH, CORE // PATCH
    with torch.no_grad():
        whole, alone = (transformer.encoder(x) for x in (images, torch.nn.functional.pad(window, (MARGIN, 0))))
    assert whole.shape[2:] == (images.shape[2] // PATCH, images.shape[3] // PATCH)
    assert torch.allclose(whole[1, :, side : 2 * side, :side], alone[0, :, edge:-edge, edge:-edge], atol=1e-4)


def test_earlier_blocks_learn_more_slowly(transformer):
    rates = {parameter: group["lr"] for group in transformer.parameter_groups(1) for parameter in group["params"]}
    model = transformer.encoder.model
    in_order = [rates[next(part.parameters())] for part in (model.patch_embed, *model.blocks, transformer.head)]
    assert len(rates) == len(list(transformer.parameters()))
    assert (np.diff(in_order) > 0).all() and in_order[-1] == 1


def test_a_transformer_learns_is_fine_tuned_and_exports(tiles, tmp_path):
    first = train("segmenter", tiles, tmp_path / "a", *PRESET, "--encoder", TINY, "--epochs", 2, "--steps", 5)
    second = train("finetune", tiles, tmp_path / "b", "--start", first, "--epochs", 1, "--steps", 2, "--batch", 2)
    assert logged(second, "loss")[0] > 0 > np.diff(logged(first, "loss"))[0]
    assert (first / "model.onnx").exists() and (second / "model.onnx").exists()


@pytest.mark.parametrize("options", [("--encoder", "tu-swin_tiny_patch4_window7_224"), ("--architecture", "unet++")])
def test_an_encoder_of_the_wrong_kind_is_named(tiles, tmp_path, options):
    assert "The encoder 'tu-" in refusal("segmenter", tiles, *PRESET, *options, "--out", tmp_path)
