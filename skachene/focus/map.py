"""The surface map of a focal stack."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import cv2
import numpy as np

from skachene.focus.depth import MEASURED
from skachene.focus.smoothing import find_holes, reduced, resize
from skachene.focus.survey import CHROMA, GREY
from skachene.results.status import Reason
from skachene.surface import SurfaceMap

if TYPE_CHECKING:
    import trimesh

CHANNELS = "relief", "brightness", "color_red", "color_blue"
_SURE = 0.8  # Of the highest confidence.
_LEAST_MEASURED = 0.02  # Of the picture: a fruit that is large enough to count takes more.


@dataclass(frozen=True, eq=False, kw_only=True)
class FocusMap(SurfaceMap):
    """A surface map made from a focal stack. Its points are ``(row, column)`` pixels.

    If the frames had to be aligned, the pixels are those of the middle frame, ``Z // 2``.

    Attributes
    ----------
    depth : ndarray of float32, shape (H, W)
        In frames counted from 0, or in the unit of the estimator's ``step`` or ``positions``.
        ``height`` is its negation.
    confidence : ndarray of float32, shape (H, W)
        The chance that the pixel shows texture, and that its depth is within two frames. Below 0.3
        the depth is a guess.
    all_in_focus : ndarray of float32, shape (H, W) or (H, W, 3)
        In [0, 1], unless the frames were floats of another range.
    pixel_size : float
        The width of a pixel on the object.
    has_pixel_size : bool
        Whether that was given. If not, it is 1.
    fruit : int or None
        The number of the fruit that the sample named, as ``stack#2`` does, for `FruitFinder`.
    left_out : tuple of int
        The spoiled frames, counted from 0, for which their neighbours stood in.
    """

    depth: np.ndarray = field(repr=False)
    confidence: np.ndarray = field(repr=False)
    all_in_focus: np.ndarray = field(repr=False)
    pixel_size: float = 1.0
    has_pixel_size: bool = False
    fruit: int | None = None
    left_out: tuple[int, ...] = ()

    @property
    def unit_length(self) -> float | None:
        return self.pixel_size if self.has_pixel_size or self.pixel_size != 1 else None

    def to_xyz(self, pixels: np.ndarray) -> np.ndarray:
        """Place ``(n, 2)`` pixels in space: x to the right, y up and z towards the camera."""
        from scipy.ndimage import map_coordinates

        rows, columns = np.asarray(pixels, dtype=float).reshape(-1, 2).T
        z = map_coordinates(self.height, [rows, columns], order=1, mode="nearest")
        return np.column_stack([columns * self.pixel_size, -rows * self.pixel_size, z])

    def to_mesh(self, max_vertices: int = 1_000_000) -> "trimesh.Trimesh":
        """A coloured mesh in the space of `to_xyz`, with a vertex every pixel or every few.

        It leaves out the background: whatever was not measured, unless measured parts enclose it.
        """
        import trimesh

        stride = int(np.ceil(np.sqrt(self.depth.size / max_vertices)))
        rows, columns = np.mgrid[: self.size[0] : stride, : self.size[1] : stride]
        confidence = self.confidence[rows, columns]
        parts = cv2.connectedComponents((confidence > MEASURED).view(np.uint8))[1]
        # A patch that is nowhere sure is noise on the background.
        is_measured = np.isin(parts, parts[confidence > max(MEASURED, _SURE * confidence.max())])
        is_kept = (is_measured | find_holes(is_measured)).ravel()
        at = np.arange(rows.size).reshape(rows.shape)
        corners = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], axis=-1)
        faces = corners[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        faces = faces[is_kept[faces].all(axis=1)]
        is_used = np.bincount(faces.ravel(), minlength=rows.size) > 0
        pixels = np.stack([rows, columns], axis=-1).reshape(-1, 2)[is_used]
        return trimesh.Trimesh(
            self.to_xyz(pixels),
            (np.cumsum(is_used) - 1)[faces],
            vertex_colors=None if self.color is None else self.color[tuple(pixels.T)],
            process=False,
        )


def to_integers(image: np.ndarray, bits: int) -> np.ndarray:
    """An image in 8 or 16 bits. Black and white are 0 and 1, unless it is on another scale."""
    low, high = float(image.min()), float(image.max())
    black, white = (0, 1) if low > -0.1 and 0.05 < high < 2 else (low, high)
    scale = (2**bits - 1) / (white - black or 1)
    kind = {8: cv2.CV_8U, 16: cv2.CV_16U}[bits]
    return cv2.addWeighted(image, scale, image, 0, -black * scale, dtype=kind)


def make_focus_map(
    frames: np.ndarray,
    confidence: np.ndarray,
    image: np.ndarray,
    *,
    positions: np.ndarray,
    pixel_size: float | None,
    name: str,
) -> FocusMap:
    """Build the map from depth in ``frames`` and ``confidence``, which may be on a coarser grid."""
    size = image.shape[:2]
    depth = np.interp(frames, np.arange(len(positions)), positions).astype(np.float32)
    channels = np.zeros((len(CHANNELS), *size), np.float32)
    channels[0] = resize(_relief(-depth), size)
    light = cv2.transform(image, GREY) if image.ndim == 3 else image
    mean, contrast = float(light[::4, ::4].mean()), float(light[::4, ::4].std()) or 1.0
    channels[1] = (light - mean) / (2 * contrast)
    for channel, mix in zip(channels[2:], CHROMA if image.ndim == 3 else (), strict=False):
        channel[:] = cv2.transform(image, mix[None] / (2 * contrast))
        channel -= channel[::4, ::4].mean()
    color = to_integers(image, 8)
    is_blank = np.mean(confidence > MEASURED) < _LEAST_MEASURED
    depth = resize(depth, size)
    return FocusMap(
        channels=channels,
        names=CHANNELS,
        height=-depth,
        valid=np.ones(size, dtype=bool),
        color=color if image.ndim == 3 else cv2.cvtColor(color, cv2.COLOR_GRAY2RGB),
        name=name,
        concerns=(Reason("out_of_focus"),) if is_blank else (),
        depth=depth,
        confidence=resize(confidence, size),
        all_in_focus=image,
        pixel_size=pixel_size or 1.0,
        has_pixel_size=pixel_size is not None,
    )


def _relief(height: np.ndarray) -> np.ndarray:
    """Height without the overall shape, scaled to its own usual size so that no unit matters."""
    margin = 48
    height = np.pad(height, margin, "reflect", reflect_type="odd")  # Slopes run on past the border.
    for _ in range(2):  # One high-pass leaves an offset wherever the surface is curved.
        small = resize(height, reduced(height.shape, 4))
        height = height - resize(cv2.GaussianBlur(small, (0, 0), 3), height.shape)
    height = height[margin:-margin, margin:-margin]
    return np.tanh(height / np.float32(4 * np.median(np.abs(height[::4, ::4])) + 1e-20))
