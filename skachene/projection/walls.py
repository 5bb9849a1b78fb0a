"""Hollow scans, whose inner wall would otherwise pass for the skin."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skachene.io.scan import Scan
from skachene.projection.body import Body, polar
from skachene.projection.grid import Grid
from skachene.projection.harmonics import even_directions
from skachene.projection.raster import rasterize

_DEEPEST, _FURTHEST = 0.4, 2.5  # Multiples of the shell between which walls are looked for.
_HOLLOW = 0.75  # The share of directions that must meet two walls. Clutter gives up to half.
_LEAST_AREA = 1.5  # Of the shell's. The shell lies on the inner wall, so two give at least 1.75.
_MESH_GAP = 1.01  # The least ratio of two walls' radii.
_MARGIN = 0.05  # Of the radius: what lies further above the inner wall is always kept.
_CLOUD_GAP = 0.03  # Of the radius: the least empty space between two walls of points.
_PROBES, _PATCH = even_directions(100), 24  # Where a cloud is probed, and with how many points.
_CLOUD_POINTS = 60_000


def without_inner_wall(scan: Scan, body: Body, area: float) -> Scan | None:
    """The scan without its inner wall, or None if it is not hollow. ``area`` is its faces'."""
    if 0 < area < _LEAST_AREA * body.enclosed * 4 * np.pi * body.size**2:
        return None
    is_inner = _inner_faces(scan, body) if len(scan.faces) else _inner_points(scan.vertices, body)
    return None if is_inner is None else scan.select(np.flatnonzero(~is_inner))


def _inner_faces(scan: Scan, body: Body) -> np.ndarray | None:
    def cast(grid: Grid) -> np.ndarray:
        floor = grid.shell(body) * np.float32(_DEEPEST)
        walls, _ = rasterize(
            scan.vertices, scan.faces, grid, body.size, floor, _FURTHEST / _DEEPEST
        )
        return walls.reshape(2, -1, grid.columns)

    probe = Grid.whole(body.center, body.axes.T, 8)
    inner, outer = cast(replace(probe, frames=probe.frames[:1]))
    if (outer > _MESH_GAP * inner).sum() <= _HOLLOW * max((inner > 0).sum(), inner.size / 4):
        return None
    grid = Grid.whole(body.center, body.axes.T, 0.5)
    inner, outer = cast(grid)
    limit = np.where(outer > _MESH_GAP * inner, inner + np.minimum((outer - inner) / 2, _MARGIN), 0)
    pixels = grid.locate(scan.vertices)
    view = np.abs(pixels[..., 0] - grid.rows / 2).argmin(axis=0)
    rows, columns = (pixels[view, np.arange(len(view))] + 0.5).astype(int).T
    radii = polar(scan.vertices - body.center)[1] / body.size
    return (radii < limit[rows + view * grid.rows, columns % grid.columns])[scan.faces].any(axis=1)


def _inner_points(vertices: np.ndarray, body: Body) -> np.ndarray | None:
    size = min(len(vertices), _CLOUD_POINTS)
    points = vertices[np.random.default_rng(0).choice(len(vertices), size, replace=False)]
    if len(points) < 10 * _PATCH:
        return None
    tree = KDTree(polar(points - body.center)[0], balanced_tree=False, compact_nodes=False)

    def middles(rays: np.ndarray) -> np.ndarray:
        """The elevation half way between two walls along each ray, or NaN where there is one."""
        near = points[tree.query(rays, _PATCH)[1].ravel()]
        levels = np.sort(body.elevation(near).reshape(-1, _PATCH), axis=1)
        gaps = np.diff(levels, axis=1)[:, 1:-1]  # One stray point is no wall.
        at, widest = gaps.argmax(axis=1), gaps.max(axis=1)
        is_split = widest > np.maximum(_CLOUD_GAP, np.ptp(levels, axis=1) / 3)
        return np.where(is_split, levels[np.arange(len(rays)), at + 1] + widest / 2, np.nan)

    if np.isfinite(middles(_PROBES @ body.axes.T)).mean() <= _HOLLOW:
        return None
    rays = even_directions(6000) @ body.axes.T
    levels = middles(rays)
    rays = rays[np.isfinite(levels)]
    limits = body.radius(rays) * np.exp(levels[np.isfinite(levels)])
    directions, radii = polar(vertices - body.center)
    return radii < limits[KDTree(rays).query(directions)[1]]
