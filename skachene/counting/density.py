"""Counting by integrating a predicted density."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skachene.counting.calibration import calibrate_density
from skachene.counting.decoding import decode_density
from skachene.counting.detection import Detection
from skachene.counting.labels import Labelled
from skachene.counting.learned import LearnedCounter
from skachene.counting.targets import density_map, pixels_in_all_views
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.surface import SurfaceMap

if TYPE_CHECKING:
    from skachene.counting.networks import Network

_GAIN = 100  # Densities are tiny, and optimisers expect targets near 1.


@dataclass(kw_only=True, eq=False, repr=False)
class DensityCounter(LearnedCounter):
    """Count objects, even ones that touch, as the sum of a predicted density. It gives no points.

    Parameters
    ----------
    architecture : {"compact", "csrnet", "can"}, default="compact"
        A small U-Net with a full-resolution output, or the paper's two baselines, whose output is
        at 1/8 and which have their authors' size at ``width=64``.
    width : int, default=32
        The channels of the first layer.
    module : torch.nn.Module, class or instance, optional
        As for `GNetCounter`, but its output is 100 times the density, and may be 2, 4, 8 or 16
        times smaller than its input.
    sigma : float or "adaptive", default=2.0
        Each object's kernel, in pixels. ``"adaptive"`` is the paper's: the summed distance to the
        three nearest neighbours, over f = 10.
    calibrate : bool, default=True
        Fit the labelled counts with a scale and, from 20 varied samples, an offset.
    front_end : str or path, optional
        ImageNet weights for the VGG-16 front end of ``"csrnet"`` and ``"can"``: a file, or a
        Hugging Face name such as ``"timm/vgg16.tv_in1k"``, which needs the ``hub`` extra.
    crop_size, batch_size, max_epochs, max_time, learning_rate, schedule, patience
        As for `GNetCounter`, with 80 epochs of 8 crops of 80 pixels, and no early stop.
    validation_fraction, augment, callbacks, warm_start, device, random_state, verbose
        As for `GNetCounter`, with no sample held out.

    Attributes
    ----------
    weights_ : Weights
    scale_, offset_ : float
        The calibration; the offset is a density.
    mirrors_ : bool
        Whether it trained on mirrored crops, and so averages the four mirror images of a map.
    history_ : list of dict
    """

    _loss = "squared_error"
    mirrors_ = False

    sigma: float | str = 2.0
    calibrate: bool = True
    front_end: str | os.PathLike[str] | None = None
    width: int = 32
    crop_size: int | None = 80
    batch_size: int = 8
    max_epochs: int = 80
    patience: int | None = None
    validation_fraction: float = 0.0

    def _detect(self, surface: SurfaceMap) -> Detection:
        return decode_density(surface, self._respond(surface) * self.scale_ + self.offset_)

    def _respond(self, surface: SurfaceMap) -> np.ndarray:
        apply = self.weights_.apply_mirrored if self.mirrors_ else self.weights_.apply
        return apply(surface, self.device)[0] / _GAIN

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("architecture", self.architecture, ("compact", "csrnet", "can"))
        check_flags(self, "calibrate")
        check_number("sigma", self.sigma, 0.5, 100, also=("adaptive",))
        if self.front_end is not None and (self.architecture == "compact" or self.module):
            raise ValueError("front_end needs architecture='csrnet' or 'can'.")

    def _prepare(self, network: "Network") -> None:
        network.state_dict()["head.weight"].mul_(0.1)
        network.state_dict()["head.bias"].zero_()
        if self.front_end is not None:
            network.load_vgg(self.front_end)  # type: ignore[operator]

    def _target(self, surface: SurfaceMap, points: np.ndarray) -> np.ndarray:
        return density_map(surface, pixels_in_all_views(surface, points), self.sigma) * _GAIN

    def _calibrate(self, training: Labelled, validation: Labelled) -> None:
        self.scale_, self.offset_ = 1.0, 0.0
        self.mirrors_ = bool(self.augment) and "normal_x" not in self.weights_.names
        if self.calibrate:
            # Two numbers hardly overfit, and the validation samples alone would leave them noisy.
            self.scale_, self.offset_ = calibrate_density(self._respond, validation + training)
