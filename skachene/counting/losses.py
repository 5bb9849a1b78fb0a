"""What training minimises. Importing this module imports torch."""

import torch
from torch import nn
from torch.nn import functional

_SKIN_WEIGHT = 0.1
_CELL, _WINDOW = 4, 9  # Pixels to a cell, and cells to the window in which finding is judged.
_LEAST_VARIANCE = 0.003  # About a tenth of an achene in the window.
# The shares of the heat map's variance that the network explains on unreadable and readable skin.
_UNREADABLE, _READABLE = 0.3, 0.6


class MaskedLoss(nn.Module):
    """Cross-entropy on logits, or squared error, over the pixels whose target is known.

    A second output learns where objects can be told: where they grow, and the first finds them.
    """

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def forward(self, output: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        target, mask = truth[:, :-1], truth[:, -1:]
        stride = target.shape[-1] // output.shape[-1]
        if stride > 1:  # The mean over each block's known pixels, so that no count is lost.
            target, mask = (functional.avg_pool2d(x, stride) for x in (target * mask, mask))
            target = target / mask.clamp(min=1e-6)
        if self.kind == "squared_error":
            loss = (output - target) ** 2
        else:
            heat, drawn = target[:, :1], output[:, :1]
            loss = functional.binary_cross_entropy_with_logits(drawn, heat, reduction="none")
            if output.shape[1] > 1:
                skin = target[:, 1:] * _readability(drawn.detach().sigmoid(), heat, mask)
                loss = loss + _SKIN_WEIGHT * functional.binary_cross_entropy_with_logits(
                    output[:, 1:], skin, reduction="none"
                )
        return (loss * mask).sum() / mask.sum().clamp(min=1)


def _readability(drawn: torch.Tensor, heat: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """From 0 to 1: how well the ``drawn`` heat map matches the true one around each pixel."""
    terms = torch.cat([torch.ones_like(heat), heat, heat**2, (drawn - heat) ** 2], dim=1) * mask
    cells = functional.avg_pool2d(terms, _CELL, ceil_mode=True)
    known, *sums = functional.avg_pool2d(cells, _WINDOW, 1, _WINDOW // 2).split(1, dim=1)
    mean, square, error = (total / known.clamp(min=1e-6) for total in sums)
    explained = 1 - error / (square - mean**2 + _LEAST_VARIANCE)
    grade = ((explained - _UNREADABLE) / (_READABLE - _UNREADABLE)).clamp(0, 1)
    return functional.interpolate(grade, heat.shape[2:], mode="bilinear")
