"""From the skin that was read to the whole fruit: its coverage, and the achenes that are hidden."""

from typing import NamedTuple

import numpy as np

from skachene.projection.axis import find_frame
from skachene.projection.body import Body, fit_body, polar
from skachene.projection.egg import fit_egg
from skachene.projection.harmonics import even_directions
from skachene.surface import Geometry, WholeFruit

_DIRECTIONS = even_directions(2400)
_LEAST_READ = 0.2  # Of the sphere: less says nothing of the rest.
_MOST_READ = 0.9  # With more, the scan's own shell is as good.
_FEWEST = 10  # Achenes.
# Unreadable skin within this angle of the calyx end may be the calyx's own place. That is bare up
# to the first share of the fruit's area, and ever less likely to be so up to the second.
_CALYX_ANGLE = np.radians(55)
_BARE = 0.04, 0.16
# The log of the achenes' density is a sum of 1, x, y, z and z², in the fruit's frame and over its
# mean radius. These are each weight's mean and spread on simulated fruit.
_PRIOR = np.array([0, 0, 0, -0.3, 0.1])
_PRIOR_SPREAD = np.array([1e3, 0.06, 0.06, 0.2, 0.12])
# The network takes skin to end a little beyond its last achenes, and an egg is blunter than a tip.
_HIDDEN_GAIN = 1.16
_REGULARITY = 4  # Rows of achenes vary this many times less than points at random.


class Shell(NamedTuple):
    """A whole fruit in cells, about its centre and over its mean radius."""

    cells: np.ndarray
    areas: np.ndarray  # They sum to 1.
    read: np.ndarray
    points: np.ndarray | None  # The achenes on skin that was read.


def complete_shell(
    geometry: Geometry, body: Body, readable: np.ndarray, points: np.ndarray | None
) -> Shell:
    """Continue the ``readable`` pixels to a whole shell, if they are enough."""

    def is_read(places: np.ndarray) -> np.ndarray:
        rows, columns = (geometry.to_pixels(places) + 0.5).astype(int).T
        return readable[rows, columns % readable.shape[1]]

    def divide(body: Body) -> Shell:
        places, areas = _cells(body)
        offsets = None if seen is None else (seen - body.center) / body.size
        return Shell((places - body.center) / body.size, areas, is_read(places), offsets)

    seen = (
        None if points is None else points[is_read(points)] if len(points) else points.reshape(0, 3)
    )
    shell = divide(body)
    if not _LEAST_READ < shell.read.mean() < _MOST_READ:
        return shell
    # The scan's own shell follows lids and fills, and so is smaller than the fruit.
    skin = geometry.to_points(geometry.to_pixels(body.center + body.size * shell.cells[shell.read]))
    egg = fit_egg((skin[::4] - body.center) / body.size, find_frame(*shell), _DIRECTIONS)
    egg = body.center + body.size * egg
    return divide(fit_body(np.concatenate([skin, egg[~is_read(egg)]]), egg.mean(axis=0)))


def estimate_whole(shell: Shell, count: float) -> WholeFruit:
    """Continue the density of the skin that was read over the rest."""
    offsets, areas, read, seen = shell
    frame = find_frame(*shell)
    if areas @ read < _LEAST_READ or count < _FEWEST:
        return WholeFruit(frame, float(areas @ read), np.nan)
    grows = _beyond_calyx(offsets @ frame.T, areas, read)
    coverage = float(areas @ read / (areas @ (grows > 0.5)))
    if seen is None:
        return WholeFruit(frame, coverage, count * (areas @ (grows * ~read)) / (areas @ read))
    density = _fit_density(offsets @ frame.T, areas * read, seen @ frame.T)
    expected = _HIDDEN_GAIN * float(density @ (areas * grows * ~read))
    return WholeFruit(frame, coverage, max(0.0, expected - (count - len(seen))))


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
    return grows


def _fit_density(cells: np.ndarray, exposure: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The achenes per area at each cell, by Poisson regression over the area ``exposure``."""
    design, found = (np.column_stack([np.ones(len(p)), p, p[:, 2] ** 2]) for p in (cells, points))
    weights, precision = _PRIOR.copy(), 1 / (_REGULARITY * _PRIOR_SPREAD**2)
    weights[0] = np.log(max(len(points), 1) / (exposure @ np.exp(design @ weights) + 1e-9))
    for _ in range(5):
        expected = exposure * np.exp(design @ weights)
        slope = found.sum(axis=0) - expected @ design - precision * (weights - _PRIOR)
        weights += np.linalg.solve(design.T * expected @ design + np.diag(precision), slope)
    return np.exp(design @ weights)
