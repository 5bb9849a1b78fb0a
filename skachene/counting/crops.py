"""What a network trains on: crops of the maps, mirrored and rolled."""

from dataclasses import dataclass

import numpy as np

from skachene.counting.labels import labelled_pixels
from skachene.keypoints import Keypoints
from skachene.numerics.filters import local_maximum
from skachene.surface import SurfaceMap

_SPILL = 4  # Pixels: how far an object just outside the labelled region reaches into it.
_CUT_MARGIN = 6  # Pixels along a cut that a density's loss ignores.
_ATTEMPTS = 20  # Labels may cover a small part of the map.
_COLORLESS = 0.25  # The share of crops that lose their colour.


@dataclass(frozen=True, eq=False)
class Example:
    """One map, what the network should make of it, and where that is known."""

    channels: np.ndarray
    target: np.ndarray
    mask: np.ndarray
    wrap: bool

    @classmethod
    def of(
        cls, surface: SurfaceMap, channels: np.ndarray, target: np.ndarray, keypoints: Keypoints
    ) -> "Example":
        """The example in which only what ``keypoints`` cover is known."""
        mask = labelled_pixels(surface, keypoints)
        if keypoints.region is not None:
            unlabelled = (surface.valid & ~mask).view(np.uint8)
            mask = mask & (local_maximum(unlabelled, _SPILL, surface.wrap) == 0)
        return cls(channels, target.astype(np.float16), mask, surface.wrap)


def rotate_normals(channels: np.ndarray, names: tuple[str, ...], angle: float) -> None:
    """Turn the normal channels about z, in place, as the sample turns when its map is rolled."""
    x, y = names.index("normal_x"), names.index("normal_y")
    cos, sin = np.cos(angle), np.sin(angle)
    channels[x], channels[y] = (
        cos * channels[x] - sin * channels[y],
        sin * channels[x] + cos * channels[y],
    )


@dataclass(frozen=True, eq=False)
class Cropper:
    """Cuts crops of one size from examples of any size.

    A ``density`` gathers at a border what would fall outside, so its network must tell borders
    from cuts: the loss ignores the pixels along each cut.
    """

    names: tuple[str, ...]
    size: tuple[int, int]
    augment: bool
    density: bool = False
    multiple: int = 8

    def crop(self, example: Example, rng: np.random.Generator) -> np.ndarray:
        """The channels, targets and mask of one random crop, padded with zeros."""
        height, width = example.mask.shape
        for _ in range(_ATTEMPTS):
            top = self._start(rng, height, self.size[0])
            left = (
                int(rng.integers(width)) if example.wrap else self._start(rng, width, self.size[1])
            )
            h = min(self.size[0], height - top)
            w = min(self.size[1], width if example.wrap else width - left)
            rows = slice(top, top + h)
            columns = (
                np.arange(left, left + w) % width if left + w > width else slice(left, left + w)
            )
            if example.mask[rows, columns].any():
                break
        n, targets = len(self.names), example.target.reshape(-1, height, width)
        crop = np.zeros((n + len(targets) + 1, *self.size), dtype=np.float32)
        crop[:n, :h, :w] = example.channels[:, rows, columns]
        crop[n:-1, :h, :w] = targets[:, rows, columns]
        crop[-1, :h, :w] = example.mask[rows, columns]
        cuts = top > 0, top + h < height, example.wrap or left > 0, example.wrap or left + w < width
        margin = min(_CUT_MARGIN * self.density, h // 8, w // 8)
        above, below, before, after = (margin * cut for cut in cuts)
        mask = crop[-1]
        mask[:above] = mask[h - below :] = mask[:, :before] = mask[:, w - after :] = 0
        if "normal_x" in self.names:
            # The crop is the start of the map rolled left, or any other part of a roll if it is
            # narrower. Mirroring would need its own turn of the normals.
            shift = -left if w == width or not self.augment else int(rng.integers(width))
            rotate_normals(crop, self.names, 2 * np.pi * shift / width)
        elif self.augment:
            crop = self._vary(crop, rng)
        return crop

    def _vary(self, crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # A model trained on coloured scans must still count those without colour.
        colors = [i for i, name in enumerate(self.names) if name.startswith("color_")]
        crop[colors] *= np.float32(0 if rng.random() < _COLORLESS else rng.uniform(0.6, 1.4))
        crop = crop[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        return (
            crop.transpose(0, 2, 1) if self.size[0] == self.size[1] and rng.random() < 0.5 else crop
        )

    def _start(self, rng: np.random.Generator, length: int, size: int) -> int:
        """Where a crop begins. Overshooting and clipping shows borders as often as the middle."""
        if length <= size:
            return 0
        # Prediction pads a map to a round size, and a network must have met that padding to see
        # past it. Meeting every width of it would blur a density's borders.
        varied = rng.integers(self.multiple) * rng.integers(2)
        padding = -length % self.multiple if self.density else varied
        start = rng.integers(-(size // 2), length - size // 2 + 1)
        return int(np.clip(start, 0, length - size + padding))
