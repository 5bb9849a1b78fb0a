"""Cutting a scan of several fruit into one scan for each."""

from dataclasses import replace

import numpy as np

from skachene.errors import InputError
from skachene.io.scan import Scan
from skachene.numerics.matching import reading_order
from skachene.projection.body import Body, polar
from skachene.projection.grid import Grid
from skachene.projection.sampling import sample_surface
from skachene.projection.search import find_bodies
from skachene.projection.skin import CEILING

_SHELL_ROWS = 90


def survey_scan(scan: Scan) -> tuple[np.ndarray, list[Body]]:
    """Points spread over a scan, and the shells of its fruit, the largest first."""
    samples = sample_surface(scan)
    extent = np.linalg.eigvalsh(np.cov(samples.T)) if len(samples) > 3 else np.zeros(3)
    if not extent[0] > 1e-12 * extent[2] or np.ptp(samples, axis=0).max() == 0:
        raise InputError(f"{scan.name}: the scan is flat or a single point, so it has no surface.")
    return samples, find_bodies(scan, samples)


def split_scan(scan: Scan) -> list[Scan]:
    """One scan for each fruit, in reading order, or the scan itself if it holds only one."""
    bodies = survey_scan(scan)[1]
    if len(bodies) == 1:
        return [scan]
    order, owners = _reading_order(bodies), find_owners(scan, bodies)
    return [
        replace(scan.select(np.flatnonzero(owners == index)), name=f"{scan.name}#{number}")
        for number, index in enumerate(order, 1)
    ]


def find_owners(scan: Scan, bodies: list[Body]) -> np.ndarray:
    """The body whose shell is nearest to each face, or to each point of a cloud; -1 if none is."""
    owners = np.full(len(scan.vertices), -1, np.int8)
    gaps = np.full(len(scan.vertices), np.log(CEILING), np.float32)
    # Sorted along the tray, so that each fruit looks only at its own slice.
    axis = np.ptp([body.center for body in bodies], axis=0).argmax()
    order = np.argsort(scan.vertices[:, axis])
    along = scan.vertices[order, axis]
    for index, body in enumerate(bodies):
        grid = Grid(body.center, np.eye(3)[None], 0.0, _SHELL_ROWS, 2 * _SHELL_ROWS)
        shell = grid.shell(body)[0] * body.size
        reach = CEILING * shell.max()
        near = order[slice(*np.searchsorted(along, body.center[axis] + [-reach, reach]))]
        radii = polar(scan.vertices[near] - body.center)[1]
        near, radii = near[radii < reach], radii[radii < reach]
        rows, columns = (grid.locate(scan.vertices[near])[0] + 0.5).astype(int).T
        skin = shell[rows.clip(max=grid.rows - 1), columns % grid.columns]
        gap = np.abs(np.log(radii / skin))
        is_nearer = gap < gaps[near]
        owners[near[is_nearer]], gaps[near[is_nearer]] = index, gap[is_nearer]
    return owners[scan.faces[:, 0]] if len(scan.faces) else owners


def tray_axes(centers: np.ndarray) -> list[int]:
    """The two of the file's axes that run right and up: those along which fruit lie apart."""
    across = 2 - int(np.ptp(centers, axis=0)[::-1].argmin())
    return [axis for axis in range(3) if axis != across]


def _reading_order(bodies: list[Body]) -> list[int]:
    centers = np.array([body.center for body in bodies])
    right, up = centers[:, tray_axes(centers)].T
    return reading_order(right, up, float(np.median([body.size for body in bodies])))
