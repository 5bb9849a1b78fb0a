"""The density baselines: CSRNet (Li et al., 2018) and CAN (Liu et al., 2019)."""

import os
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from skachene.counting.networks.layers import Network
from skachene.errors import InputError


def _stack(inputs: int, widths: list[int], dilation: int) -> nn.Sequential:
    """3 × 3 convolutions with ReLU, and a pooling for each 0, numbered as VGG's features are."""
    layers: list[nn.Module] = []
    for width in widths:
        if not width:
            layers.append(nn.MaxPool2d(2))
            continue
        convolution = nn.Conv2d(inputs, width, 3, padding=dilation, dilation=dilation)
        # The papers' N(0, 0.01) needs ImageNet weights in front, or no signal gets through.
        nn.init.kaiming_normal_(convolution.weight)
        nn.init.zeros_(convolution.bias)  # type: ignore[arg-type]
        layers += [convolution, nn.ReLU(inplace=True)]
        inputs = width
    return nn.Sequential(*layers)


class CSRNet(Network):
    """VGG-16's first ten convolutions, then six dilated by 2. The authors' ``width`` is 64."""

    reach: int | None = 144

    def __init__(self, channels: int, width: int) -> None:
        super().__init__(channels)
        self.features = _stack(
            channels, [k * width for k in (1, 1, 0, 2, 2, 0, 4, 4, 4, 0, 8, 8, 8)], 1
        )
        self.context: nn.Module = nn.Identity()
        self.back = _stack(8 * width, [k * width for k in (8, 8, 8, 4, 2, 1)], 2)
        self.head = nn.Conv2d(width, 1, 1)

    def map(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.back(self.context(self.features(x))))

    def load_vgg(self, source: str | os.PathLike[str]) -> None:
        """Load the front end from a VGG-16 file, or a Hugging Face name: ``timm/vgg16.tv_in1k``."""
        path = Path(source)
        if not path.is_file():
            if path.is_absolute() or path.suffix in (".safetensors", ".pth", ".pt", ".bin"):
                raise InputError(f"{source}: no such file.")
            from huggingface_hub import hf_hub_download

            path = Path(hf_hub_download(os.fspath(source), "model.safetensors"))
        safe = path.suffix == ".safetensors"
        state = load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
        for key, tensor in self.features.state_dict().items():
            found = state.get(f"features.{key}")
            if found is None or found.shape != tensor.shape:
                raise InputError(
                    f"{source}: features.{key} is missing or is not {tuple(tensor.shape)}. "
                    "VGG-16's weights need width=64 and three channels."
                )
            tensor.copy_(found)


class _AveragePool(nn.Module):
    """`nn.AdaptiveAvgPool2d` as two products. On MPS, that needs sides that divide evenly."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        down, across = (
            functional.adaptive_avg_pool1d(torch.eye(side), self.size).to(x) for side in x.shape[2:]
        )
        return down.T @ x @ across


class _Context(nn.Module):
    """Features pooled at four scales, weighted by how they contrast with the local ones."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(_AveragePool(k), nn.Conv2d(width, width, 1, bias=False))
            for k in (1, 2, 3, 6)
        )
        self.contrasts = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in self.scales)
        self.merge = nn.Conv2d(2 * width, width, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        pooled = [functional.interpolate(s(x), x.shape[2:], mode="bilinear") for s in self.scales]
        weights = [c(p - x).sigmoid() for c, p in zip(self.contrasts, pooled, strict=True)]
        context = sum(w * p for w, p in zip(weights, pooled, strict=True)) / (sum(weights) + 1e-6)
        return self.merge(torch.cat([x, torch.as_tensor(context)], dim=1)).relu()


class CAN(CSRNet):
    """CSRNet with a context module between its two ends."""

    reach = None

    def __init__(self, channels: int, width: int) -> None:
        super().__init__(channels, width)
        self.context = _Context(8 * width)
