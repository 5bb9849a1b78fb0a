"""Cutting a scan of several fruit into one scan for each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skachene.errors import InputError
from skachene.io.scan import Scan
from skachene.numerics.jit import kernel
from skachene.numerics.matching import reading_order
from skachene.numerics.threads import map_threads, serial_blas
from skachene.projection.body import Body
from skachene.projection.grid import Grid
from skachene.projection.raster import view_points
from skachene.projection.sampling import Sampler
from skachene.projection.search import find_bodies
from skachene.projection.skin import CEILING

_SHELL_ROWS = 90


class Survey(NamedTuple):
    """Points spread over a scan, its faces' area, and its fruit's shells, the largest first."""

    samples: np.ndarray
    area: float
    bodies: list[Body]


@dataclass(frozen=True, eq=False, kw_only=True)
class SurveyedScan(Scan):
    """A scan that carries the result of `survey_scan` on these vertices, to spare a second one."""

    survey: Survey
    surveyed: np.ndarray

    @classmethod
    def of(cls, scan: Scan) -> "SurveyedScan":
        """Survey a scan, which must not be changed in place afterwards."""
        return cls(**vars(scan), survey=survey_scan(scan), surveyed=scan.vertices)


@serial_blas
def survey_scan(scan: Scan) -> Survey:
    """Sample a scan, and find its fruit."""
    if isinstance(scan, SurveyedScan) and scan.surveyed is scan.vertices:
        return scan.survey
    sampler = Sampler(scan)
    samples = sampler.draw()
    some = samples[:2000]
    extent = np.linalg.eigvalsh(np.cov(some.T)) if len(samples) > 3 else np.zeros(3)
    if not extent[0] > 1e-12 * extent[2] or (some == some[0]).all():
        raise InputError(f"{scan.name}: the scan is flat or a single point, so it has no surface.")
    return Survey(samples, float(sampler.areas.sum()), find_bodies(sampler, samples))


@serial_blas
def split_scan(scan: Scan) -> list[Scan]:
    """One scan for each fruit, in reading order, or the scan itself if it holds only one."""
    bodies = survey_scan(scan).bodies
    if len(bodies) == 1:
        return [scan]
    order, owners = _reading_order(bodies), find_owners(scan, bodies)

    def cut(number: int, index: int) -> Scan:
        part = scan.select(np.flatnonzero(owners == index))
        return replace(part, name=f"{scan.name}#{number}", is_one_fruit=True)

    return map_threads(cut, range(1, len(order) + 1), order)


def find_owners(scan: Scan, bodies: list[Body]) -> np.ndarray:
    """The body whose shell is nearest to each face, or to each point of a cloud; -1 if none is."""
    owners = np.full(len(scan.vertices), -1, np.int8)
    gaps = np.full(len(scan.vertices), np.log(CEILING), np.float32)
    for index, body in enumerate(bodies):
        grid = Grid(body.center, np.eye(3)[None], 0.0, _SHELL_ROWS, 2 * _SHELL_ROWS)
        shell = grid.shell(body)[0]
        near = _find_near(scan.vertices, body.center, CEILING * shell.max() * body.size)
        local, rows, columns = view_points(scan.vertices.take(near, axis=0), grid, 0, body.size)
        rows, columns = ((x + 0.5).astype(np.int32) for x in (rows, columns))
        skin = shell.take(rows.clip(max=grid.rows - 1) * grid.columns + columns % grid.columns)
        gap = np.abs(np.log(np.einsum("nd,nd->n", local, local) / skin**2 + 1e-30)) / 2
        is_nearer = gap < gaps[near]
        owners[near[is_nearer]], gaps[near[is_nearer]] = index, gap[is_nearer]
    return owners.take(scan.faces[:, 0]) if len(scan.faces) else owners


@kernel
def _find_near(points: np.ndarray, center: np.ndarray, reach: float) -> np.ndarray:
    is_near = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        x, y, z = points[i, 0] - center[0], points[i, 1] - center[1], points[i, 2] - center[2]
        is_near[i] = x * x + y * y + z * z < reach * reach
    return np.flatnonzero(is_near)


def tray_axes(centers: np.ndarray) -> list[int]:
    """The two of the file's axes that run right and up: those along which fruit lie apart."""
    across = 2 - int(np.ptp(centers, axis=0)[::-1].argmin())
    return [axis for axis in range(3) if axis != across]


def _reading_order(bodies: list[Body]) -> list[int]:
    centers = np.array([body.center for body in bodies])
    right, up = centers[:, tray_axes(centers)].T
    return reading_order(right, up, float(np.median([body.size for body in bodies])))
