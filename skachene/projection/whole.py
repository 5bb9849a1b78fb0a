"""From the skin that was read to the whole fruit: its coverage, and the achenes that are hidden."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skachene.projection.axis import find_crowding, find_frame, frame_about
from skachene.projection.body import Body, fit_body, polar
from skachene.projection.egg import fit_egg
from skachene.projection.harmonics import even_directions
from skachene.surface import FEWEST_ACHENES, Geometry, PointTest, WholeFruit

_DIRECTIONS = even_directions(2400)
LEAST_READ = 0.2  # Of the sphere: less says nothing of the rest.
_MOSTLY_READ = 0.7  # With less, the egg shows the axis better than the bare skin does.
_MOST_READ = 0.9  # With more, the scan's own shell is as good.
# Unreadable skin within this angle of the calyx end may be the calyx's own place. That is bare up
# to the first share of the fruit's area, and ever less likely to be so up to the second.
_CALYX_ANGLE = np.radians(55)
_BARE = 0.03, 0.1
# That place is round, and leaves are lobed. Its middle is within this angle of the axis, and it
# ends between these multiples of the distance from there to the nearest skin that was read.
_CALYX_TILT, _CALYX_REACH = np.radians(20), (1.1, 1.4)
# The log of the achenes' density is a sum of 1, x, y, z and z², in the fruit's frame and over its
# mean radius. These are each weight's mean and spread on simulated fruit.
_PRIOR = np.array([0, 0, 0, -0.3, 0.1])
_PRIOR_SPREAD = np.array([1e3, 0.06, 0.06, 0.2, 0.12])
# The network takes skin to end a little beyond its last achenes, and an egg is blunter than a tip.
_HIDDEN_GAIN = 1.13
# Half the 90% interval for each of: the hidden achenes, their chance spread, and those that may or
# may not grow about the calyx. Fitted by `python -m skachene.pretrained.calibration`.
HALF_WIDTHS = np.array([0.231, 1.88, 1.426])
_REGULARITY = 4  # Rows of achenes vary this many times less than points at random.


class Shell(NamedTuple):
    """A whole fruit in cells, about its centre and over its mean radius."""

    cells: np.ndarray
    areas: np.ndarray  # They sum to 1.
    read: np.ndarray
    points: np.ndarray | None  # The achenes on skin that was read.


def divide_shell(body: Body, is_read: PointTest, points: np.ndarray | None) -> Shell:
    """The cells of a body, and those of ``points`` that are on skin that was read."""
    places, areas = _cells(body)
    seen = (
        None
        if points is None
        else (points[is_read(points)].reshape(-1, 3) - body.center) / body.size
    )
    return Shell((places - body.center) / body.size, areas, is_read(places), seen)


def complete_shell(
    geometry: Geometry, body: Body, is_read: PointTest, points: np.ndarray | None
) -> tuple[Shell, np.ndarray, np.ndarray | None]:
    """Continue the skin that was read to a whole shell, if it is enough, and find its frame.

    Also returns points all over that shell, unless it is the scan's own.
    """
    shell = divide_shell(body, is_read, points)
    frames = [find_frame(*shell)]
    if not LEAST_READ < shell.read.mean() < _MOST_READ:
        return shell, frames[0], None
    # A missing side can pass for the calyx, but does not mislead the achenes' crowding.
    if shell.points is not None and len(shell.points) >= FEWEST_ACHENES:
        frames.append(frame_about(polar(find_crowding(shell.points)[None])[0][0], shell.cells))
    # The scan's own shell follows lids and fills, and so is smaller than the fruit.
    skin = geometry.to_points(geometry.to_pixels(body.center + body.size * shell.cells[shell.read]))
    eggs = [fit_egg((skin[::4] - body.center) / body.size, frame, _DIRECTIONS) for frame in frames]
    egg = min(eggs, key=lambda egg: egg.cost)
    places = body.center + body.size * egg.points
    outline = np.concatenate([skin, places[~is_read(places)]])
    completed = divide_shell(fit_body(outline, places.mean(axis=0)), is_read, points)
    is_mostly_read = shell.read.mean() > _MOSTLY_READ
    return completed, find_frame(*completed) if is_mostly_read else egg.frame, outline


def estimate_whole(shell: Shell, frame: np.ndarray, count: float) -> WholeFruit:
    """Continue the density of the skin that was read over the rest."""
    offsets, areas, read, seen = shell
    if areas @ read < LEAST_READ or count < FEWEST_ACHENES:
        return WholeFruit(frame, float(areas @ read), np.nan, np.nan * HALF_WIDTHS)
    grows = _beyond_calyx(offsets @ frame.T, areas, read)
    coverage = float(areas @ read / (areas @ (grows > 0.5)))
    if seen is None:
        density, found = np.full(len(areas), count / (areas @ read)), 0.0
    else:
        density = _HIDDEN_GAIN * fit_density(offsets @ frame.T, areas * read, seen @ frame.T)
        found = count - len(seen)
    unread = density * areas * ~read
    hidden = max(0.0, float(unread @ grows) - found)
    doubts = hidden, np.sqrt(unread @ grows), unread @ np.minimum(grows, 1 - grows)
    return WholeFruit(frame, coverage, hidden, HALF_WIDTHS * doubts)


def _cells(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """Points all over a shell, and the share of its area that each stands for."""
    directions = _DIRECTIONS @ body.axes.T
    radii, step = body.radius(directions), 0.02
    east = polar(np.cross(directions, body.axes[:, 2]))[0]
    tangents = east, np.cross(directions, east)
    slopes = [np.log(body.radius(polar(directions + step * t)[0]) / radii) / step for t in tangents]
    areas = (radii / body.size) ** 2 * np.sqrt(1 + np.square(slopes).sum(axis=0))
    return body.center + directions * radii[:, None], areas / areas.sum()


def _beyond_calyx(upright: np.ndarray, areas: np.ndarray, read: np.ndarray) -> np.ndarray:
    """The chance that each cell is skin on which achenes grow."""
    height = polar(upright)[0][:, 2]
    near = np.flatnonzero(~read & (height > np.cos(_CALYX_ANGLE)))
    near = near[np.argsort(-height[near])]
    grows = np.ones(len(areas))
    grows[near] = np.interp(np.cumsum(areas[near]), _BARE, (0, 1))
    middles = upright[~read & (height > np.cos(_CALYX_TILT))]
    if not len(middles):
        return grows
    radii = KDTree(upright[read]).query(middles)[0]
    reach = np.linalg.norm(upright - middles[radii.argmax()], axis=1) / radii.max()
    return np.maximum(grows, np.interp(reach, _CALYX_REACH, (0, 1)))


def fit_density(cells: np.ndarray, exposure: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The achenes per area at each cell, by Poisson regression over the area ``exposure``."""
    design, found = (np.column_stack([np.ones(len(p)), p, p[:, 2] ** 2]) for p in (cells, points))
    weights, precision = _PRIOR.copy(), 1 / (_REGULARITY * _PRIOR_SPREAD**2)
    weights[0] = np.log(max(len(points), 1) / (exposure @ np.exp(design @ weights) + 1e-9))
    for _ in range(6):
        expected = exposure * np.exp(design @ weights)
        slope = found.sum(axis=0) - expected @ design - precision * (weights - _PRIOR)
        step = np.linalg.solve(design.T * expected @ design + np.diag(precision), slope)
        weights += step / max(1, np.abs(step).max())
    return np.exp(design @ weights)
