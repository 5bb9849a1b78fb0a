"""A trained network as plain arrays, and prediction with it."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skachene.errors import InputError
from skachene.numerics.memory import keep_freed_memory
from skachene.surface import SurfaceMap

if TYPE_CHECKING:
    from skachene.counting.networks import Network

TILE = 1024
_SEAM = 32  # Columns borrowed across the seam; what lies further has no measurable effect.


def choose_device(device: str) -> str:
    """Resolve ``"auto"`` to CUDA where there is one, and otherwise the CPU. Check any other."""
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:  # Each backend has its own.
        cause = str(error).partition("\n")[0][:100].rstrip(".")
        raise InputError(f"The device {device!r} cannot be used ({cause}).") from error
    return device


@dataclass(frozen=True, eq=False, repr=False)
class Weights:
    """Everything needed to rebuild a trained network, on any device, with no torch objects.

    Attributes
    ----------
    architecture : str
    options : dict
        The architecture's arguments, other than the number of channels.
    names : tuple of str
        The channels that it was trained on.
    state : dict of str to ndarray
    module : class or instance, optional
        The user's own network, which takes the place of ``architecture``.
    """

    architecture: str
    options: dict[str, Any]
    names: tuple[str, ...]
    state: dict[str, np.ndarray]
    module: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, (self.architecture, self.options, self.names, self.state, self.module)

    @property
    def outputs(self) -> int:
        """How many images the network draws."""
        return self.options.get("outputs", 1)

    def build(self) -> "Network":
        """A new module that holds these weights, or random ones if ``state`` is empty."""
        import torch

        from skachene.counting.networks import ARCHITECTURES, CustomNetwork

        network: Network
        if self.module is None:
            network = ARCHITECTURES[self.architecture](len(self.names), **self.options)
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        else:
            network = CustomNetwork(len(self.names), self.module, self.outputs)
        if self.state:
            network.load_state_dict({k: torch.tensor(v) for k, v in self.state.items()})
        return network

    def inputs(self, surface: SurfaceMap) -> np.ndarray:
        """A map's channels, refused unless they are those that the network takes."""
        if surface.names == self.names:
            return surface.channels
        # Format version 1 took an array's alpha for a channel, and silenced it if it never varied.
        if surface.names == self.names[:-1] and self.state and not self.state["gain"][-1].any():
            return np.pad(surface.channels, ((0, 1), (0, 0), (0, 0)))
        raise InputError(
            f"{surface.name}: has the channels {', '.join(surface.names)}, "
            f"but the counter takes {', '.join(self.names)}."
        )

    @cached_property
    def predictor(self) -> "Network":
        """The module that predicts, built once."""
        import torch

        with torch.random.fork_rng(devices=[]):
            network = self.build()
        network.fuse()
        return network.requires_grad_(False)

    def apply(self, surface: SurfaceMap, device: str, tile: int = TILE) -> np.ndarray:
        """The network's ``(outputs, H, W)`` images. Coarser ones are enlarged."""
        import torch

        keep_freed_memory()
        device = choose_device(device)
        network = self.predictor
        if str(network.offset.device) != device:
            network.to(device)
        height, width = surface.size
        seam = _SEAM if surface.wrap else 0
        padded = np.pad(self.inputs(surface), ((0, 0), (0, 0), (seam, seam)), "wrap")
        extra = [(0, -n % network.multiple) for n in padded.shape[1:]]
        if any(after for _, after in extra):
            padded = np.pad(padded, [(0, 0), *extra])
        out: np.ndarray = np.empty((self.outputs, *padded.shape[1:]), dtype=np.float32)
        # Tiles overlap by all that the network can see, so their joins change nothing.
        halo, tile = network.reach or 0, tile if network.reach else max(out.shape)
        for top, left in itertools.product(*(range(0, side, tile) for side in out.shape[1:])):
            row, column = max(0, top - halo), max(0, left - halo)
            window = padded[None, :, row : top + tile + halo, column : left + tile + halo]
            with torch.inference_mode():
                result = (
                    network(torch.from_numpy(window).to(device, torch.float32))[0].cpu().numpy()
                )
            if (stride := window.shape[-1] // result.shape[-1]) > 1:
                result = result.repeat(stride, 1).repeat(stride, 2)
            own = result[:, top - row :, left - column :]
            out[:, top : top + tile, left : left + tile] = own[:, :tile, :tile]
        if not np.isfinite(out).all():
            raise InputError(f"{surface.name}: the network's output holds NaN or infinite values.")
        return out[:, :height, seam : seam + width]

    def apply_mirrored(self, surface: SurfaceMap, device: str) -> np.ndarray:
        """The mean of `apply` over the map's four mirror images."""
        outputs = []
        for axes in [(), (1,), (2,), (1, 2)]:
            mirrored = replace(surface, channels=np.flip(surface.channels, axes))
            outputs.append(np.flip(self.apply(mirrored, device), axes))
        return np.mean(outputs, axis=0)
