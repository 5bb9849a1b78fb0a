"""The size of a fruit's body, without its leaves and holders and with its pits smoothed over."""

import cv2
import numpy as np
from scipy.spatial.distance import pdist, squareform

from skachene.numerics.filters import local_maximum
from skachene.projection.geometry import SphericalGeometry

_PITS = 1.5  # Degrees of blur that smooth them over.
_TIP = (
    4.0  # Degrees: achenes run together on a point, so it may lie this far from skin that is read.
)
# The calyx end is a little above the highest skin that lies on the shell, but not far below the top
# of the stalk and sepals. All are shares of the radius.
_BARE_SHOULDER, _ON_SHELL, _MOST_CALYX = 0.02, 0.05, 0.15
_OFF_SHELL = 0.1  # Of the radius: what stands further off is a leaf or a holder, unless it is skin.


def measure_body(
    geometry: SphericalGeometry,
    readable: np.ndarray,
    skin: np.ndarray | None,
    frame: np.ndarray | None,
) -> tuple[dict[str, float], float]:
    """The sizes in the upright ``frame``, if there is one, and the area that is ``readable``."""
    grid, body = geometry.grid, geometry.body
    radius = geometry.radius.reshape(grid.shape)
    if frame is not None:
        shell = grid.shell(body) * np.float32(body.size)
        rise = radius / shell - 1
        trust = 1 / (1 + np.square(np.square(rise / _OFF_SHELL)))
        if skin is not None:  # A pointed tip stands far off the shell too.
            read = (5 * grid.blur(skin.reshape(grid.shape), 1) - 2).clip(0, 1)
            reach = round(_TIP / geometry.delta)
            trust = np.maximum(trust, [local_maximum(view, reach, True) for view in read])
        radius = shell * (1 + rise * trust)
    radius = grid.blur(radius, _PITS)
    south, east = grid.slopes(np.log(radius))
    pixels, angles = grid.solid_angles(max(1, grid.columns // 240))
    r, tilt = (x.reshape(readable.shape)[tuple(pixels.T)] for x in (radius, south**2 + east**2))
    areas = angles * r**2.0 * np.sqrt(1 + tilt)
    seen = float(areas[readable[tuple(pixels.T)]].sum())
    if frame is None:
        return {}, seen
    x, y, z = frame @ (grid.directions(pixels) * (r / body.size)[:, None])[angles > 0].T
    shoulders = readable & (rise.reshape(readable.shape) < _ON_SHELL)
    top = z[shoulders[tuple(pixels.T)][angles > 0]].max(initial=-np.inf) + _BARE_SHOULDER
    outline = cv2.convexHull(np.column_stack([x, y]).astype(np.float32))[:, 0]
    spans = squareform(pdist(outline))
    dx, dy = np.subtract(*outline[list(np.unravel_index(spans.argmax(), spans.shape))])
    return {
        "length": float(np.clip(top, z.max() - _MOST_CALYX, z.max()) - z.min()) * body.size,
        "width": float(spans.max()) * body.size,
        "thickness": float(np.ptp(outline @ [-dy, dx]) / spans.max()) * body.size,
        "area": float(areas.sum()),
        "volume": float(angles @ r.astype(float) ** 3 / 3),
    }, seen
