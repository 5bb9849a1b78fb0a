"""GNet, from Le Louëdec and Cielniak (2021)."""

import torch
from torch import nn

from skachene.counting.networks.layers import Block, Network, upsampler


def _double(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Block(inputs, outputs), Block(outputs, outputs))


class GNet(Network):
    """Seven double convolutions, each twice as wide as the last, pooled before every second.

    The authors' ``width`` is 32.
    """

    reach = 104

    def __init__(
        self, channels: int, width: int, decoder: str = "dilated", outputs: int = 1
    ) -> None:
        super().__init__(channels)
        self.down = nn.ModuleList([_double(channels, width)])
        self.up, self.join = nn.ModuleList(), nn.ModuleList()
        for level in range(6):
            narrow, wide, pooled = width << level, width << (level + 1), level % 2
            pool = nn.MaxPool2d(2) if pooled else nn.Identity()
            self.down.append(nn.Sequential(pool, _double(narrow, wide)))
            self.up.append(
                upsampler(decoder, wide, narrow) if pooled else nn.Conv2d(wide, narrow, 1)
            )
            self.join.append(_double(wide, narrow))
        self.head = nn.Conv2d(width, outputs, 1)

    def map(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            skips.append(x := down(x))
        for level in reversed(range(6)):
            x = self.join[level](torch.cat([skips[level], self.up[level](x)], dim=1))
        return self.head(x)
