"""The default network."""

import torch
from torch import nn

from skachene.counting.networks.layers import Block, Network, upsampler


class CompactUNet(Network):
    """A U-Net that works at half resolution and below, and answers at full resolution."""

    reach = 64

    def __init__(
        self, channels: int, width: int, decoder: str = "bilinear", outputs: int = 1
    ) -> None:
        super().__init__(channels)
        a, b, c = width, 2 * width, 3 * width
        self.fine = nn.Sequential(Block(channels, a, 4, 2), Block(a, a))
        self.middle = nn.Sequential(Block(a, b, 3, 2), Block(b, b))
        self.coarse = Block(b, c, 3, 2)
        self.context = nn.Sequential(Block(c, c), Block(c, c, dilation=2))
        self.up_middle, self.join_middle = upsampler(decoder, c, b), Block(b, b)
        self.up_fine, self.join_fine = upsampler(decoder, b, a), Block(a, a)
        self.head = nn.Conv2d(a, 4 * outputs, 3, padding=1)

    def map(self, x: torch.Tensor) -> torch.Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.join_middle(self.up_middle(coarse + self.context(coarse)).add_(middle))
        fine = self.join_fine(self.up_fine(middle).add_(fine))
        return nn.functional.pixel_shuffle(self.head(fine), 2)
