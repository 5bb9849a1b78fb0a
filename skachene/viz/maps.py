"""Surface maps as pictures, bare or with what was found on them."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from skachene.counting.detection import Detection
from skachene.counting.labels import check_keypoints, match_radius, scored_points
from skachene.errors import InputError
from skachene.numerics.matching import match_points
from skachene.surface import SurfaceMap
from skachene.surface.shading import paint, shade_relief
from skachene.viz.axes import open_axes, plain

if TYPE_CHECKING:
    from skachene.focus import FocusMap

_MARKS: dict[str, dict[str, Any]] = {
    "found": {"marker": "o", "facecolors": "none", "edgecolors": "#19d3ff"},
    "extra": {"marker": "x", "color": "#ffb000"},
    "missed": {"marker": "s", "facecolors": "none", "edgecolors": "#ff5cf4"},
    "labelled": {"marker": "+", "color": "white"},
}


def plot_surface(
    surface: SurfaceMap, channel: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """Show a surface map. Skin that was not seen is left blank.

    Where a map holds overlapping views, the parts that another view shows better are faded.

    Parameters
    ----------
    surface : SurfaceMap
    channel : str, optional
        One of ``surface.names``. The default is the relief, over the colour if there is any.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    rows, columns = surface.size
    figure, ax = open_axes(ax, (9, min(8.4 * rows / columns, 8) + 0.9))
    opacity = surface.valid.astype(np.float32)
    opacity[surface.shares() < 0.5] *= 0.4
    if channel is None:
        ax.imshow(np.dstack([_picture(surface), opacity]))
    elif channel in surface.names:
        image = ax.imshow(surface.channel(channel), alpha=opacity)
        figure.colorbar(image, ax=ax, label=channel, shrink=0.7)
    else:
        raise InputError(f"{surface.name}: it has no channel {channel!r}, only {surface.names}.")
    for view in range(1, surface.geometry.n_views):
        ax.axhline(view * rows / surface.geometry.n_views - 0.5, color="white", linewidth=2)
    ax.set(title=plain(surface.name), xlabel="Column", ylabel="Row")
    ax.set_autoscale_on(False)
    return figure


def plot_detections(
    detection: Detection, labels: np.ndarray | None = None, *, ax: Axes | None = None
) -> Figure:
    """Mark what a counter found on its map, and with labels, what is extra or missed.

    A density counter gives no points, so its density is laid over the map.

    Parameters
    ----------
    detection : Detection
        One result of :func:`skachene.detect`.
    labels : array of shape (n, 3) or (n, 2), optional
        The true points, in the sample's coordinates. As in scoring, labels on unseen skin and
        detections outside the labelled region count neither way, and are left out.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    surface = detection.surface
    figure = plot_surface(surface, ax=ax)
    ax = ax or figure.axes[0]
    if detection.points is None:
        density = detection.response.clip(0) / max(detection.response.max(), 1e-12)
        ax.imshow(density, cmap="inferno", alpha=0.85 * np.sqrt(density))
    groups = _sort_points(detection, labels)
    outline = [withStroke(linewidth=2.2, foreground="black", alpha=0.55)]
    for name, points in groups.items():
        rows, columns = surface.to_pixels(points).T
        style = {"s": 42, "linewidths": 1.1, "path_effects": outline, **_MARKS[name]}
        ax.scatter(columns, rows, label=f"{len(points)} {name}", **style)
    if groups:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, borderpad=0)
    ax.set_title(f"{plain(detection.name)}: {detection.count:.0f} counted", pad=24)
    return figure


def plot_depth(focus_map: "FocusMap", *, ax: Axes | None = None) -> Figure:
    """Show a focal stack's all-in-focus image, depth and confidence side by side.

    Parameters
    ----------
    focus_map : FocusMap
        One result of :class:`skachene.FocusDepthEstimator`.
    ax : matplotlib Axes, optional
        Draw the depth alone, here.

    Returns
    -------
    matplotlib Figure
    """
    rows, columns = focus_map.size
    if ax is None:
        size = 13, min(4.2 * rows / columns, 7) + 1.4
        left, ax, right = pyplot.subplots(1, 3, figsize=size, layout="constrained")[1]
        left.imshow(_picture(focus_map))
        sure = right.imshow(focus_map.confidence, cmap="gray", vmin=0, vmax=1)
        right.figure.colorbar(sure, ax=right, location="bottom", shrink=0.8)
        left.set(title="All in focus", xticks=[], yticks=[], anchor="S")
        right.set(title="Confidence", xticks=[], yticks=[])
    figure, ax = open_axes(ax, (0, 0))
    low, high = np.nanpercentile(focus_map.depth, [0.5, 99.5])
    depth = ax.imshow(focus_map.depth, cmap="viridis_r", vmin=low, vmax=high)
    figure.colorbar(depth, ax=ax, location="bottom", shrink=0.8)
    ax.set(title="Depth", xticks=[], yticks=[])
    return figure


def _picture(surface: SurfaceMap) -> np.ndarray:
    """A scan as shaded relief, and a photograph as it is."""
    if surface.wrap:
        return paint(shade_relief(surface), surface.color)
    if surface.color is not None:
        return surface.color / np.float32(255)
    image = np.atleast_3d(getattr(surface, "all_in_focus", surface.height))
    return np.broadcast_to((image - image.min()) / (np.ptp(image) or 1), (*surface.size, 3))


def _sort_points(detection: Detection, labels: np.ndarray | None) -> dict[str, np.ndarray]:
    found = detection.points
    if labels is None:
        return {} if found is None else {"found": found}
    surface = detection.surface
    keypoints = check_keypoints(surface, labels)
    true = scored_points(surface, keypoints)
    if found is None:
        return {"labelled": true}
    found = found[keypoints.covers(found)]
    hit, right = match_points(true, found, match_radius(surface, true))
    return {
        "found": found[right],
        "extra": np.delete(found, right, axis=0),
        "missed": np.delete(true, hit, axis=0),
    }
