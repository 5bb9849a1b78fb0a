import dataclasses

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from skachene import InputError
from skachene.counting.inputs import as_surface
from skachene.counting.networks import CAN, CSRNet, GNet
from skachene.counting.networks.crowd import _AveragePool
from skachene.counting.networks.layers import upsampler
from skachene.counting.training import MaskedLoss
from skachene.counting.weights import Weights


@pytest.mark.parametrize(
    ("network", "width", "millions"), [(GNet, 32, 124), (CSRNet, 64, 16.26), (CAN, 64, 18.9)]
)
def test_the_published_widths_give_the_published_sizes(network, width, millions):
    with torch.device("meta"):
        count = sum(p.numel() for p in network(3, width).parameters())
    assert count / 1e6 == pytest.approx(millions, rel=0.02)


@pytest.mark.parametrize("decoder", ["bilinear", "transposed", "dilated"])
def test_every_decoder_doubles_the_size_and_reaches_every_pixel(decoder):
    up, x = upsampler(decoder, 2, 1), torch.rand(1, 2, 6, 6)
    change = up(x) - up(0 * x)
    assert change.shape == (1, 1, 12, 12) and change[..., 1:-1, 1:-1].abs().min() > 0


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("compact", {"decoder": "bilinear"}),
        ("compact", {"decoder": "dilated"}),
        ("gnet", {"decoder": "dilated"}),
        ("csrnet", {}),
        ("can", {}),
    ],
)
def test_tiling_does_not_change_the_output(architecture, options):
    surface = as_surface(np.random.default_rng(0).random((45, 611)), "image")
    weights = Weights(architecture, {"width": 2, **options}, surface.names, {})
    network = weights.build()
    for parameter in network.parameters():  # Positive weights let the furthest pixel count.
        size = parameter.data[0].abs().sum() if parameter.ndim > 1 else 1
        parameter.data = parameter.data.abs() / size
    state = {k: v.numpy() for k, v in network.state_dict().items()}
    weights = dataclasses.replace(weights, state=state)
    whole = weights.apply(surface, "cpu")
    assert whole.shape == (1, 45, 611) and whole.std() > 0
    np.testing.assert_allclose(weights.apply(surface, "cpu", tile=128), whole, rtol=1e-5)


def test_a_coarse_target_keeps_the_count():
    truth = torch.stack([torch.rand(1, 16, 24), torch.ones(1, 16, 24)], dim=1)
    output = truth[:, :1].reshape(1, 1, 2, 8, 3, 8).sum(dim=(3, 5)) / 64
    assert MaskedLoss("squared_error")(output, truth) == pytest.approx(0, abs=1e-10)
    assert MaskedLoss("squared_error")(output * 1.1, truth) > 1e-3


def test_vgg_weights_load_from_a_file_or_a_hub_name(tmp_path, monkeypatch):
    state = {f"features.{k}": v for k, v in CSRNet(3, 2).features.state_dict().items()}
    assert {int(key.split(".")[1]) for key in state} == {0, 2, 5, 7, 10, 12, 14, 17, 19, 21}
    save_file(state, tmp_path / "vgg.safetensors")
    torch.save(state, tmp_path / "vgg.pth")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *a: tmp_path / "vgg.safetensors")
    for source in (tmp_path / "vgg.safetensors", tmp_path / "vgg.pth", "timm/vgg16.tv_in1k"):
        network = CAN(3, 2)
        network.load_vgg(source)
        assert torch.equal(network.features[21].weight, state["features.21.weight"])
    with pytest.raises(InputError, match="width=64"):
        CSRNet(3, 4).load_vgg(tmp_path / "vgg.pth")


@pytest.mark.parametrize("shape", [(2, 5), (13, 90), (12, 6)])
@pytest.mark.parametrize("size", [1, 3, 6])
def test_cans_pooling_is_torchs_without_the_operation_that_mps_lacks(shape, size):
    x = torch.rand(2, 3, *shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(_AveragePool(size)(x), torch.nn.AdaptiveAvgPool2d(size)(x))
