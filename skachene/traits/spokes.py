"""Profiles of a map along spokes about each achene, and the outline that they show."""

from dataclasses import dataclass

import cv2
import numpy as np

from skachene.surface import SurfaceMap

N_SPOKES, N_STEPS = 16, 24
_TURNS = np.arange(N_SPOKES) * 2 * np.pi / N_SPOKES
# Each sample's place in a disc of radius 1, as (spokes, steps, 2).
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
DISC = (_CIRCLE[:, None] * np.linspace(0, 1, N_STEPS)[:, None]).astype(np.float32)
_ELLIPSE = np.column_stack([np.ones(N_SPOKES), np.cos(2 * _TURNS), np.sin(2 * _TURNS)])
_MOST_MISFIT = 0.2  # Of its diameters: an outline further from an ellipse is not an achene's.
_MOST_ROWS = 30_000  # OpenCV's remap takes images of under 2¹⁵ pixels a side.


@dataclass(frozen=True, eq=False)
class Spokes:
    """Circles on the skin, of radius ``reach`` in the sample's units.

    ``pixels`` are their middles on the map, and ``axes`` the ``(n, 2, 2)`` pixels to which two
    perpendicular radii lead from there.
    """

    surface: SurfaceMap
    pixels: np.ndarray
    axes: np.ndarray
    reach: np.ndarray

    def sample(self, image: np.ndarray, steps: slice = slice(None)) -> np.ndarray:
        """The ``(n, spokes, steps[, C])`` values of an image of the map."""
        disc, surface = DISC[:, steps], self.surface
        axes, pixels = self.axes.astype(np.float32), self.pixels.astype(np.float32)
        rows, columns = (axes[..., i] @ disc.reshape(-1, 2).T + pixels[:, i, None] for i in (0, 1))
        height = surface.size[0] // surface.geometry.n_views
        top = (pixels[:, :1] + 0.5) // height * height
        rows = rows.clip(top, top + height - 1)
        border = cv2.BORDER_WRAP if surface.wrap else cv2.BORDER_REPLICATE
        parts = [slice(start, start + _MOST_ROWS) for start in range(0, len(rows), _MOST_ROWS)]
        values = [
            cv2.remap(image, columns[p], rows[p], cv2.INTER_LINEAR, None, border) for p in parts
        ]
        return np.concatenate(values).reshape(len(rows), *disc.shape[:2], *image.shape[2:])


def foreshorten(slopes: np.ndarray) -> np.ndarray:
    """The ``(n, 2, 2)`` matrices that squeeze a circle on skin that has these ``(n, 2)`` slopes."""
    facing = 1 / np.sqrt(1 + np.square(slopes).sum(axis=1))[:, None, None]
    return np.eye(2) - slopes[:, :, None] * slopes[:, None] * facing**2 / (1 + facing)


def crossing(profiles: np.ndarray, level: np.ndarray, start: np.ndarray | int) -> np.ndarray:
    """The step at which each profile first falls below its ``level`` after ``start``, or NaN."""
    gaps = profiles - level
    is_below = (gaps < 0) & (np.arange(N_STEPS) > start)
    after = is_below.argmax(axis=-1, keepdims=True)
    inside, outside = (np.take_along_axis(gaps, at, -1)[..., 0] for at in (after - 1, after))
    share = (inside.clip(0) / (inside.clip(0) - outside + 1e-30)).clip(0, 1)
    return np.where(is_below.any(axis=-1), after[..., 0] - 1 + share, np.nan)


def longest_diameter(steps: np.ndarray) -> np.ndarray:
    """The length of the ellipse through each outline's ``(n, spokes)`` steps, over the reach.

    Opposite spokes are added, so it matters little whether they start in the middle.
    """
    diameters = (steps + np.roll(steps, N_SPOKES // 2, axis=1)) / (N_STEPS - 1)
    # On an ellipse the inverse square is a sinusoid. These weights make its errors relative.
    design = _ELLIPSE * np.nan_to_num(diameters**2)[..., None]
    normal = design.mT @ design + 1e-12 * np.eye(3)
    fit = np.linalg.solve(normal, design.sum(axis=1)[..., None])
    misfit = np.abs(design @ fit - 1)[..., 0].mean(axis=1) / 2
    least = fit[:, 0, 0] - np.hypot(fit[:, 1, 0], fit[:, 2, 0])
    is_ellipse = (misfit < _MOST_MISFIT) & (least > 0.25)
    return np.where(is_ellipse, least, np.nan) ** -0.5
