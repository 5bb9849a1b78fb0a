"""A shaded picture of a whole fruit, ray-cast from its surface map."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from skachene.counting.detection import Detection
from skachene.numerics.matching import neighbor_distances
from skachene.surface.shading import paint
from skachene.viz.axes import open_axes
from skachene.viz.globe import Globe

_RED = np.array([196, 32, 39], np.float32)
_UNSEEN = np.array([0.74, 0.75, 0.76], np.float32)
_PIXELS = 210  # To the fruit's mean radius.
_RING = 0.05  # A mark's radius, over the fruit's.
# Towards the light, as right, up and out of the picture.
_LIGHT = np.array([-0.42, 0.52, 0.744], np.float32)
_HALFWAY = (_LIGHT + np.array([0, 0, 1])) / np.sqrt(2 + 2 * _LIGHT[2])


def plot_fruit(
    detection: Detection,
    *,
    views: Sequence[tuple[float, float]] = ((0, 0), (180, 0), (90, -65)),
    ax: Axes | None = None,
) -> Figure:
    """Draw a scanned fruit from several sides, tip down, with a ring on each achene.

    A scan without colour is painted red, and skin that was not seen is grey.

    Parameters
    ----------
    detection : Detection
        One result of :func:`skachene.detect` on a 3D scan.
    views : sequence of (float, float)
        Each camera's turn about the fruit's axis and its height above the equator, in degrees.
        The default is the front, the back and the tip.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    globe = Globe.from_detection(detection)
    points = globe.place(np.zeros((0, 3)) if detection.points is None else detection.points)
    albedo = paint(globe.relief, _RED if globe.color is None else globe.color)
    albedo, normals = np.where(globe.valid[..., None], albedo, _UNSEEN), globe.normals(0.35)
    rings, facing = _rings(globe, points)

    figure, ax = open_axes(ax, (3.3 * len(views), 4.0))
    right = 0.0
    for turn, height in views:
        camera = _camera(turn, height)
        hits, gap, (x0, x1, y0, y1) = _cast(globe, camera)
        opacity = (0.5 - gap * _PIXELS).clip(0, 1)
        color = _light(globe.sample(albedo, hits), globe.sample(normals, hits), camera)
        shift = np.array([right - x0, -(y0 + y1) / 2])
        extent = right, right + x1 - x0, y0 + shift[1], y1 + shift[1]
        ax.imshow((np.dstack([color, opacity]) * 255).astype(np.uint8), extent=extent)
        shown = (facing @ camera[2] > 0.2) & _is_clear(globe, points, camera[2])
        outlines = list(rings[shown] @ camera[:2].T + shift)
        for ink, width in (((0, 0, 0, 0.25), 1.3), ("white", 0.65)):
            ax.add_collection(PolyCollection(outlines, fc="none", ec=ink, linewidths=width))
        right += x1 - x0 + 0.15
    top = max(image.get_extent()[3] for image in ax.images)
    ax.set(xlim=(-0.05, right - 0.1), ylim=(-top, top))
    ax.set_title(f"{detection.count:.0f} achenes", fontsize=15)
    ax.set_axis_off()
    return figure


def _camera(turn: float, height: float) -> np.ndarray:
    """Rows that point right, up and towards the viewer."""
    a, e = np.radians([turn - 90, height])  # From -y, the fruit's widest side faces the viewer.
    out = [np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)]
    right = [-np.sin(a), np.cos(a), 0]
    return np.array([right, np.cross(out, right), out], np.float32)


def _gap(globe: Globe, points: np.ndarray) -> np.ndarray:
    """How far ``(3, m, n)`` points lie outside the skin, along the radius."""
    return np.sqrt((points * points).sum(axis=0)) - globe.sample(globe.radius, points)


def _cast(globe: Globe, camera: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where parallel rays meet the skin or pass nearest, their gap to it, and their extent."""
    outline = globe.shell(stride=4) @ camera.T
    low, high = outline.min(axis=0) - 0.04, outline.max(axis=0) + 0.04
    width, height = ((high - low)[:2] * _PIXELS / 4).astype(int)

    def rays(scale: int) -> np.ndarray:
        x = low[0] + (np.arange(width * scale) + 0.5) * (high[0] - low[0]) / (width * scale)
        y = high[1] - (np.arange(height * scale) + 0.5) * (high[1] - low[1]) / (height * scale)
        plane = camera[0, :, None, None] * x + camera[1, :, None, None] * y[:, None]
        return plane.astype(np.float32)

    def march(plane: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.array([_gap(globe, plane + out * depth) for depth in depths])
        after = np.where((gaps < 0).any(axis=0), (gaps < 0).argmax(axis=0), gaps.argmin(axis=0))
        pair = np.array([np.maximum(after - 1, 0), after])
        (z0, z1), (g0, g1) = (np.take_along_axis(a, pair, 0) for a in (depths, gaps))
        crossing = np.where(g1 < 0, -g1 / np.maximum(g0 - g1, 1e-6), 0).clip(0, 1)
        return z1 + (z0 - z1) * crossing, gaps.min(axis=0)

    # Every fourth ray goes through the whole fruit; the others look only near what those found.
    out = camera[2, :, None, None]
    steps = np.linspace(high[2], low[2], 40, dtype=np.float32)[:, None, None]
    rough, miss = march(rays(1), np.broadcast_to(steps, (len(steps), height, width)))
    rough, miss = (cv2.resize(image, None, fx=4, fy=4) for image in (rough, miss))
    plane = rays(4)
    depth, gap = march(plane, np.array([rough + step for step in (0.1, 0.02, -0.02, -0.1)]))
    extent = np.array([low[0], high[0], low[1], high[1]])
    return plane + out * depth, np.where(miss < -0.04, miss, gap), extent


def _light(albedo: np.ndarray, normals: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """A key light, a fill from the camera and a wet highlight."""
    lamps = np.array([_LIGHT, [0, 0, 1], _HALFWAY], np.float32) @ camera
    key, fill, gloss = np.moveaxis(normals @ lamps.T, -1, 0).clip(0, 1)
    diffuse = 0.42 + 0.56 * key + 0.2 * fill
    return (albedo * diffuse[..., None] + 0.38 * gloss[..., None] ** 90).clip(0, 1)


def _rings(globe: Globe, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``(n, 24, 3)`` circles that lie on the skin around the points, and their normals."""
    if not len(points):
        return np.zeros((0, 24, 3)), points
    normals = globe.sample(globe.normals(3.0), points.T[:, None])[0]
    across = np.linalg.svd(normals[:, None])[2][:, 1:]
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circles = np.c_[np.cos(angles), np.sin(angles)] @ across
    spacing = neighbor_distances(points, 2).mean(axis=1)
    radii = (0.4 * spacing).clip(_RING / 2.5, _RING)  # Smaller where achenes crowd.
    return points[:, None] + radii[:, None, None] * circles, normals


def _is_clear(globe: Globe, points: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Which points no other part of the fruit hides from a viewer in the direction ``out``."""
    if not len(points):
        return np.zeros(0, dtype=bool)
    path = points.T[:, None] + out[:, None, None] * np.linspace(0.15, 2, 20)[:, None]
    return _gap(globe, path).min(axis=0) > -0.02
