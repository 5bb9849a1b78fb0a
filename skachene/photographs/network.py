"""The network that outlines fruit. Importing this module imports torch."""

from functools import cache

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from skachene.counting.networks.layers import Block, Network, upsampler
from skachene.photographs.pyramid import BLANK
from skachene.pretrained import OUTLINER

_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class Residual(nn.Module):
    """The basic block of a ResNet."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = Block(inputs, outputs, 3, stride), Block(outputs, outputs)
        self.shortcut = Block(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()
        for block in (self.second, self.shortcut):
            if isinstance(block, Block):
                block[2] = nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.second(self.first(x)) + self.shortcut(x)).relu_()


class Outliner(Network):
    """A U-Net on the first half of a ResNet-18, which keeps its ImageNet weights.

    It takes RGB from 0 to 255, and draws six images of half the size: the logits of a fruit's
    outline and of its bare skin; the way to its middle, in radii; the log of its radius; and the
    place along its axis, from -1 at the calyx to 1 at the tip.
    """

    multiple = 32

    def __init__(self) -> None:
        super().__init__(3)
        self.offset[:, 0, 0] = torch.tensor(_IMAGENET_MEAN)
        self.gain[:, 0, 0] = 1 / torch.tensor(_IMAGENET_SPREAD)
        self.resnet = nn.Sequential(
            Block(3, 64, 7, 2),
            nn.Sequential(nn.MaxPool2d(3, 2, 1), Residual(64, 64), Residual(64, 64)),
            nn.Sequential(Residual(64, 128), Residual(128, 128)),
        )
        widths = 16, 40, 64, 96, 96
        self.sides = nn.ModuleList(
            [Block(3, 16, 4, 2), Block(64, 40, 1), Block(128, 64), nn.Identity(), nn.Identity()]
        )
        self.downs = nn.ModuleList(
            nn.Sequential(Block(inputs, 96, 3, 2), Block(96, 96)) for inputs in (128, 96)
        )
        self.ups = nn.ModuleList(upsampler("bilinear", widths[i + 1], widths[i]) for i in range(4))
        self.joins = nn.ModuleList(Block(width, width) for width in widths)
        self.head = nn.Conv2d(widths[0], 2, 3, padding=1)
        self.vectors = nn.Conv2d(widths[1], 4, 1)

    def map(self, x: torch.Tensor) -> torch.Tensor:
        levels = [x, self.resnet[:2](x)]
        for stage in (self.resnet[2], *self.downs):
            levels.append(stage(levels[-1]))
        x = self.joins[4](levels[4])
        for i in (3, 2, 1, 0):
            coarser, x = x, self.joins[i](self.ups[i](x) + self.sides[i](levels[i]))
        vectors = functional.interpolate(self.vectors(coarser), scale_factor=2, mode="bilinear")
        return torch.cat([self.head(x), vectors], dim=1)


def apply_outliner(image: np.ndarray) -> np.ndarray:
    """The shipped network's ``(6, H / 2, W / 2)`` output for an ``(H, W, 3)`` uint8 image."""
    network = _load()
    extra = [(0, -side % network.multiple) for side in image.shape[:2]]
    padded = np.pad(image, [*extra, (0, 0)], constant_values=BLANK)
    with torch.inference_mode():
        output = network(torch.from_numpy(padded[None]).permute(0, 3, 1, 2).float())[0].numpy()
    return output[:, : (image.shape[0] + 1) // 2, : (image.shape[1] + 1) // 2]


@cache
def _load() -> Outliner:
    with torch.random.fork_rng(devices=[]):
        network = Outliner()
    network.load_state_dict(safetensors.torch.load_file(OUTLINER))
    network.fuse()
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
