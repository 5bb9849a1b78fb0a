"""Which fruit of a scan has which number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.spatial import ConvexHull

from skachene.counting.detection import Detection
from skachene.projection.harmonics import even_directions
from skachene.projection.trays import tray_axes
from skachene.viz.axes import open_axes

_DIRECTIONS = even_directions(2000)


def plot_tray(detections: Sequence[Detection], *, ax: Axes | None = None) -> Figure:
    """Draw the fruit of one scan from above, each with its number and its count.

    Parameters
    ----------
    detections : list of Detection
        The results of :func:`skachene.detect` on those of :func:`skachene.split_fruit`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    figure, ax = open_axes(ax, (8, 7))
    bodies = [found.surface.geometry.body for found in detections]  # type: ignore[attr-defined]
    axes = tray_axes(np.array([body.center for body in bodies]))
    (toward,) = {0, 1, 2} - set(axes)
    for number, (found, body) in enumerate(zip(detections, bodies, strict=True), 1):
        skin = body.center + _DIRECTIONS * body.radius(_DIRECTIONS)[:, None]
        outline = skin[ConvexHull(skin[:, axes]).vertices][:, axes]
        ax.fill(*outline.T, facecolor="#c42027", edgecolor="#5c0d10")
        if found.points is not None:
            near = found.points[found.points[:, toward] > body.center[toward]]
            ax.plot(*near[:, axes].T, ".", color="#f2d15c", markersize=6 / len(bodies) ** 0.5)
        size, rim = 44 / len(bodies) ** 0.4, [withStroke(linewidth=3, foreground="black")]
        style: dict[str, Any] = {"color": "white", "ha": "center", "path_effects": rim}
        x, y = body.center[axes]
        ax.text(x, y, str(number), size=size, weight="bold", va="baseline", **style)
        ax.text(x, y, f"\n{found.count:.0f}", size=size / 2, va="center_baseline", **style)
    ax.set(aspect="equal", xlabel="xyz"[axes[0]], ylabel="xyz"[axes[1]])
    ax.set_title("Each fruit's number and count")
    return figure
