"""Simulated focal stacks with known depth: the paper's cone, and strawberry skin."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils import check_random_state

from skachene.datasets.defocus import add_noise, gaussian_lens, render_stack
from skachene.estimators.parameters import check_number
from skachene.keypoints import KeypointList


def make_cone_stack(
    *,
    size: int = 360,
    n_frames: int = 97,
    noise_variance: float = 0.0,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate a textured cone that points at the camera, as in Swain and Pati's experiment.

    Parameters
    ----------
    size : int, default=360
        Rows and columns of a frame.
    n_frames : int, default=97
        The cone spans the middle 90% of the frames.
    noise_variance : float, default=0.0
        Of the Gaussian noise added before clipping to [0, 1]. One ``random_state`` gives the same
        cone at every level.
    random_state : int, RandomState or None

    Returns
    -------
    stack : ndarray of float32, shape (n_frames, size, size)
    depth : ndarray of float32, shape (size, size)
        The frame in which each pixel is sharp, counted from 0.

    Examples
    --------
    >>> stack, depth = make_cone_stack(size=64, n_frames=21, random_state=0)
    >>> stack.shape, float(depth.max())
    ((21, 64, 64), 19.0)
    """
    check_number("size", size, 8, integer=True)
    check_number("n_frames", n_frames, 3, integer=True)
    rng = _generator(random_state)
    radius = np.hypot(*(np.indices((size, size)) - (size - 1) / 2)) / (size / 2)
    depth = ((n_frames - 1) * (0.05 + 0.9 * np.minimum(radius, 1))).astype(np.float32)
    grain = sum(_smooth_field(rng, size, sigma) for sigma in (0.7, 1.5, 3.0))
    texture = np.clip(0.5 + 0.12 * grain / np.std(grain), 0, 1)
    stack = render_stack(texture, depth, n_frames, blur=20 / n_frames)
    return add_noise(stack, noise_variance, rng), depth


def make_strawberry_stacks(
    n_samples: int,
    *,
    size: int = 192,
    n_frames: int = 24,
    noise_variance: float = 0.0,
    return_depth: bool = False,
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Simulate close-up stacks of strawberry skin, with the places of the achenes.

    Each shows a curved, glossy patch whose achenes lie in jittered rows, sunken or raised. The
    colours, the spacing and the light differ from one to the next.

    Parameters
    ----------
    n_samples : int
    size : int, default=192
        Rows and columns of a frame. Achenes are 18 to 28 pixels apart at any size.
    n_frames : int, default=24
    noise_variance : float, default=0.0
        Of the Gaussian noise added before clipping to [0, 1].
    return_depth : bool, default=False
        Whether to return the true depths too.
    random_state : int, RandomState or None

    Returns
    -------
    stacks : list of ndarray of float32, shape (n_frames, size, size, 3)
    keypoints : KeypointList
        One ``(n, 2)`` array of ``(row, column)`` a stack.
    depths : list of ndarray of shape (size, size)
        In frames. Only with ``return_depth``.
    """
    check_number("n_samples", n_samples, 1, integer=True)
    check_number("size", size, 8, integer=True)
    check_number("n_frames", n_frames, 3, integer=True)
    stacks, keypoints, depths = [], KeypointList(), []
    for rng in _generator(random_state).spawn(n_samples):
        color, depth, points = _skin(rng, size)
        depth = (n_frames - 1) * (0.1 + 0.8 * (depth - depth.min()) / np.ptp(depth))
        stack = render_stack(color, depth, n_frames, blur=rng.uniform(8, 14) / n_frames)
        stacks.append(add_noise(stack, noise_variance, rng))
        keypoints.append(points)
        depths.append(depth.astype(np.float32))
    return (stacks, keypoints, depths) if return_depth else (stacks, keypoints)


def _skin(rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A patch's sharp colour, its depth in pixels, and its achenes."""
    spacing, angle = rng.uniform(18, 28), rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    reach = int(size / spacing) + 2
    lattice = np.indices((2 * reach, 2 * reach)).reshape(2, -1).T - reach + rng.random(2)
    points = lattice @ [[1, 0], [0.5, 0.87]] + rng.normal(0, 0.08, lattice.shape)
    points = spacing * points @ turn + size / 2

    pixels = np.indices((size, size)).transpose(1, 2, 0)
    distance, nearest = KDTree(points).query(pixels)
    along, across = np.moveaxis((pixels - points[nearest]) @ turn.T, -1, 0)
    radius = (spacing * rng.uniform(0.1, 0.14) * rng.uniform(0.85, 1.15, len(points)))[nearest]
    seed = np.clip(1 - (along / 1.6 / radius) ** 2 - (across / radius) ** 2, 0, 1)
    pit = np.exp(-((distance / (0.3 * spacing)) ** 2))
    dome = ((pixels - size * rng.uniform(0.3, 0.7, 2)) ** 2).sum(axis=-1) / (3 * size)
    depth = dome + spacing * rng.uniform(0.03, 0.16) * pit - 0.7 * radius * seed
    depth = gaussian_lens(depth + 0.8 * _smooth_field(rng, size, spacing), 0.7)

    flesh = rng.uniform([0.6, 0.05, 0.05], [0.9, 0.3, 0.2])
    achene = rng.uniform([0.45, 0.3, 0.05], [0.9, 0.75, 0.3])
    cover = np.clip(3 * seed, 0, 1)[..., None]
    albedo = cover * achene + (1 - cover) * flesh * (1 - 0.25 * pit[..., None])
    grain = 1 + 0.07 * _smooth_field(rng, size, 0.8) + 0.05 * _smooth_field(rng, size, 2.5)
    normals = np.dstack([*np.gradient(depth), np.ones_like(depth)])
    light = np.array([*rng.uniform(-0.5, 0.5, 2), 1])
    facing = np.clip(
        normals @ light / np.linalg.norm(normals, axis=-1) / np.hypot.reduce(light), 0, 1
    )
    gloss = rng.uniform(0.05, 0.35) * facing**120
    color = (albedo * (0.3 + 0.7 * facing[..., None]) + gloss[..., None]) * grain[..., None]
    inside = ((points >= -0.5) & (points < size - 0.5)).all(axis=1)
    return np.clip(color, 0, 1), depth, points[inside]


def _generator(random_state: Any) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def _smooth_field(rng: np.random.Generator, size: int, sigma: float) -> np.ndarray:
    field = gaussian_lens(rng.standard_normal((size, size), np.float32), sigma)
    return (field - field.mean()) / field.std()
