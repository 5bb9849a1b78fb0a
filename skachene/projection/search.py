"""Finding every fruit in a scan, among holders, leaves and trays."""

import numpy as np

from skachene.errors import InputError
from skachene.projection.body import Body, polar, recenter
from skachene.projection.sampling import Sampler
from skachene.projection.spheres import find_ball, local_spheres
from skachene.surface import MAX_FRUIT

_SAMPLE_SIZES = 2_000, 8_000, 32_000, 128_000
_ENOUGH = 1200  # Samples on a usual fruit, at which a small one is not missed.
_ON_SHELL = 0.15  # The greatest elevation of a fruit's own points.
_REACH = 2.5  # Radii about a ball within which its fruit is fitted.
_SMALLEST = 0.3  # Of the usual fruit's size.
_FAILURES = 6  # How many balls may prove to be no fruit, and two more for each that is one.


def find_bodies(sampler: Sampler, samples: np.ndarray) -> list[Body]:
    """The shells of a scan's fruit, the largest first, or else the one that fits it least badly."""
    scan, first = sampler.scan, recenter(samples, samples.mean(axis=0))
    off_shell = np.abs(first.elevation(samples[:1500])) > _ON_SHELL
    if first.enclosed > 0.5 and first.is_spheroid() and off_shell.mean() < 0.05:
        return [first]
    if (first.enclosed < 0.9 or not first.is_spheroid()) and (ball := find_ball(samples)):
        first = max(first, _fit_ball(samples, *ball), key=_fruit_score)

    bodies = [first] if first.enclosed > 0.7 and first.is_spheroid() else []
    for size in () if bodies and scan.is_one_fruit else _SAMPLE_SIZES:
        points = samples if size <= len(samples) else sampler.draw(size)
        counts = _add_bodies(bodies, points, size)
        if (counts and np.median(counts) >= _ENOUGH) or len(points) < size:
            break
    usual = np.quantile([body.size for body in bodies or [first]], 0.75, method="higher")
    # A conical holder passes for half of a small fruit.
    fruit = [b for b in bodies if b.size > _SMALLEST * usual * (1 if b.enclosed > 0.7 else 2)]
    if len(fruit) > MAX_FRUIT:
        raise InputError(f"{scan.name}: it holds more than the limit of {MAX_FRUIT} fruit.")
    if len(fruit) > 1:
        return sorted(fruit, key=lambda body: -body.size)
    return [max([first, *fruit], key=_fruit_score)]


def _add_bodies(bodies: list[Body], points: np.ndarray, size: int) -> list[int]:
    """Add the fruit that the first ``size`` points show. Returns how many each body has."""
    is_free = np.ones(len(points), bool)

    def claim(body: Body) -> int:
        near = np.flatnonzero(polar(points - body.center)[1] < _REACH * body.size)
        own = near[body.elevation(points[near]) < _ON_SHELL]
        is_free[own] = False
        return int((own < size).sum())

    counts = [claim(body) for body in bodies]
    candidates = np.flatnonzero(is_free[:size])
    failed: list[np.ndarray] = []
    for seed, center, radius in local_spheres(points[candidates]):
        least = _SMALLEST / 2 * np.median([body.size for body in bodies] or [0])
        was_tried = any(np.linalg.norm(center - other) < radius for other in failed)
        if not is_free[candidates[seed]] or radius < least or was_tried:
            continue
        body = _fit_ball(points, center, radius)
        if (
            body.enclosed > 0.4
            and body.is_spheroid()
            and not any(_overlap(body, b) for b in bodies)
        ):
            bodies.append(body)
            counts.append(claim(body))
        else:
            failed.append(center)
        if len(failed) > _FAILURES + 2 * len(bodies) or len(bodies) > 2 * MAX_FRUIT:
            break
    return counts


def _fit_ball(points: np.ndarray, center: np.ndarray, radius: float) -> Body:
    """The shell of the fruit that a ball lies in, which may be much longer than the ball."""
    body = recenter(points[polar(points - center)[1] < _REACH * radius], center)
    near = points[polar(points - body.center)[1] < _REACH * body.size]
    return recenter(near, body.center) if body.size > 1.1 * radius and len(near) else body


def _overlap(a: Body, b: Body) -> bool:
    return a.elevation(b.center[None])[0] < 0 or b.elevation(a.center[None])[0] < 0


def _fruit_score(body: Body) -> float:
    return body.enclosed**4 * body.size * (1.0 if body.is_spheroid() else 0.1)
