"""The interface of a network, and the layers that several use."""

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


class Network(nn.Module):
    """Standardises ``(n, C, H, W)`` channels, and maps them to images, maybe smaller."""

    multiple = 8  # H and W are multiples of this.
    reach: int | None = None  # How far an output pixel sees; None if across the whole image.
    offset: torch.Tensor
    gain: torch.Tensor
    head: nn.Conv2d

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("offset", torch.zeros(channels, 1, 1))
        self.register_buffer("gain", torch.ones(channels, 1, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = torch.addcmul(-self.offset * self.gain, x, self.gain)
        return self.map(x.contiguous(memory_format=torch.channels_last))

    def map(self, x: torch.Tensor) -> torch.Tensor:
        """The network itself."""
        raise NotImplementedError

    def fuse(self) -> None:
        """Fold each batch norm into its convolution, for prediction only."""
        for block in [module for module in self.eval().modules() if isinstance(module, Block)]:
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore


class Block(nn.Sequential):
    """Convolution, batch norm and ReLU."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
    ) -> None:
        padding = dilation * ((kernel - 1) // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


def upsampler(decoder: str, inputs: int, outputs: int) -> nn.Module:
    """Double the size by one of the three decoders in the paper's ablation."""
    if decoder == "bilinear":
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2, mode="bilinear")
        )
    # With stride 2, an even dilation would leave three output pixels in four untouched.
    dilation = 3 if decoder == "dilated" else 1
    return nn.ConvTranspose2d(inputs, outputs, 2, 2, dilation // 2, dilation=dilation)
