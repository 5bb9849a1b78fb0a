"""A user's own torch module, as a network."""

import copy
import inspect
from typing import Any

import torch
from torch import nn

from skachene.counting.networks.layers import Network


class CustomNetwork(Network):
    """Wraps a copy of an instance, or a new one of a class."""

    multiple = 16

    def __init__(self, channels: int, module: Any, outputs: int) -> None:
        super().__init__(channels)
        is_instance = isinstance(module, nn.Module)
        self.module = copy.deepcopy(module) if is_instance else _instantiate(module, channels)
        side = 2 * self.multiple
        with torch.no_grad():  # This also gives lazy layers their sizes.
            shape = self.eval()(torch.zeros(2, channels, side, side)).shape
        if shape not in [(2, outputs, side >> k, side >> k) for k in range(5)]:
            raise ValueError(
                f"module must map (n, C, H, W) to (n, {outputs}, H, W), but gives "
                f"{tuple(shape)} for {(2, channels, side, side)}."
            )

    def map(self, x: torch.Tensor) -> torch.Tensor:
        output = self.module(x.contiguous())
        return output[:, None] if output.ndim == 3 else output


def _instantiate(module: Any, channels: int) -> nn.Module:
    arguments = inspect.signature(module).parameters.values()
    named = [a for a in arguments if a.name in ("channels", "in_channels")]
    required = [a for a in arguments if a.default is a.empty and a.kind is a.POSITIONAL_OR_KEYWORD]
    return module(**{a.name: channels for a in (named or required)[:1]})
