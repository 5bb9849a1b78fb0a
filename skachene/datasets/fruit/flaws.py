"""What scanners and their software do to a whole scan, which hides or blurs its achenes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from skachene.datasets.fruit.parts import Part, join
from skachene.datasets.fruit.shape import normalize
from skachene.datasets.randomness import RandomGenerator, ramp

# Each takes an upright mesh, its achenes and a strength from 0 to 1. It returns the flawed mesh,
# and which achenes are still on it.
Flaw = Callable[[RandomGenerator, Part, np.ndarray, float], tuple[Part, np.ndarray]]
Flawed = tuple[Part, np.ndarray]


def _region(
    rng: RandomGenerator, mesh: Part, points: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A direction, how far beyond a plane across it each vertex is, and the achenes before it."""
    toward = normalize(rng.normal(size=(1, 3)) * rng.choice([0.15, 3]) - [0, 0, 1])[0]
    level = np.quantile(points @ toward, 1 - share)
    return toward, mesh.vertices @ toward - level, points @ toward < level


def _laplacian(mesh: Part, values: np.ndarray, steps: int) -> np.ndarray:
    """Move each vertex's values half way to the mean of its neighbours', ``steps`` times."""
    n, edges = len(values), (mesh.faces.ravel(), np.roll(mesh.faces, 1, axis=1).ravel())
    links = sparse.csr_array((np.ones(mesh.faces.size), edges), (n, n))
    links = links + links.T + 1e-9 * sparse.eye_array(n)
    mean = sparse.diags_array(1 / links.sum(axis=1)) @ links
    for _ in range(steps):
        values = (values + mean @ values) / 2
    return values


def _repaint(rng: RandomGenerator, mesh: Part, cover: np.ndarray) -> np.ndarray:
    """Colours with the skin's pattern wiped from under ``cover``."""
    tone = mesh.color.mean(axis=0) * rng.uniform(0.3, 1.2) if rng.maybe(0.6) else rng.random(3)
    tone = tone * np.exp(rng.field(mesh.vertices, rng.uniform(0.05, 0.3)) * 0.15)[:, None]
    return mesh.color + (tone - mesh.color) * cover[:, None]


def cap(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """A part cut off, and the hole closed by a flat or slightly domed lid."""
    toward, beyond, kept = _region(rng, mesh, points, 0.02 + 0.48 * strength)
    across = mesh.vertices - np.outer(mesh.vertices @ toward, toward)
    spread = np.square(across - across[beyond > 0].mean(axis=0)).sum(axis=1)
    dome = (1 - spread / np.quantile(spread[beyond > 0], 0.9)).clip(0) * beyond.max()
    lid = dome * rng.uniform(0, 0.3) * rng.maybe(0.4)
    lid += rng.field(mesh.vertices, rng.uniform(0.02, 0.1)) * rng.log_uniform(1e-5, 2e-3)
    vertices = mesh.vertices - np.where(beyond > 0, beyond - lid, 0)[:, None] * toward
    return Part(vertices, mesh.faces, _repaint(rng, mesh, ramp(beyond / 0.01))), kept


def fill(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """A part that no view showed, bridged smoothly as a Poisson reconstruction does."""
    toward, beyond, kept = _region(rng, mesh, points, 0.02 + 0.53 * strength)
    cover = ramp(beyond / rng.uniform(0.01, 0.06))
    inside = cover[mesh.faces].max(axis=1) > 0
    used, faces = np.unique(mesh.faces[inside], return_inverse=True)
    patch = Part(mesh.vertices[used], faces.reshape(-1, 3), mesh.color)
    smooth = mesh.vertices.copy()
    smooth[used] = _laplacian(patch, patch.vertices, int(len(mesh.faces) * rng.uniform(2e-3, 4e-3)))
    smooth -= beyond.clip(0)[:, None] * toward * rng.uniform(-0.05, 0.2)
    vertices = mesh.vertices + (smooth - mesh.vertices) * cover[:, None]
    return Part(vertices, mesh.faces, _repaint(rng, mesh, cover)), kept


def holder(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """A rod or a cup that the reconstruction fused with the skin."""
    toward, beyond, kept = _region(rng, mesh, points, 0.015 + 0.25 * strength)
    cover = ramp(beyond / rng.uniform(0.005, 0.03))
    length = rng.log_uniform(0.1, 1.2) + beyond.max()
    drawn = (length * ramp(beyond / rng.uniform(0.02, 0.2) - 1) - beyond) * (beyond > 0)
    vertices = mesh.vertices + drawn[:, None] * toward
    across = mesh.vertices - np.outer(mesh.vertices @ toward, toward)
    vertices += across * (cover * rng.uniform(0, 0.15))[:, None]
    vertices = vertices + (_laplacian(mesh, vertices, 25) - vertices) * cover[:, None]
    return Part(vertices, mesh.faces, _repaint(rng, mesh, cover)), kept


def hole(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """A part that is missing, with a dark and crumpled rim."""
    toward, beyond, kept = _region(rng, mesh, points, 0.01 + 0.5 * strength**2)
    beyond += rng.field(mesh.vertices, 0.05) * 0.008
    rim = ramp(beyond / 0.01)
    crumple = rng.field(mesh.vertices, rng.uniform(0.015, 0.04))
    vertices = mesh.vertices + np.outer(rim * crumple * rng.log_uniform(0.001, 0.02), toward)
    tone = np.outer(
        np.exp(crumple * rng.uniform(0, 0.6)), rng.random(3) * rng.choice([0.3, 0.3, 1])
    )
    color = mesh.color + (tone - mesh.color) * rim[:, None] * rng.uniform(0.5, 1)
    faces = mesh.faces[beyond[mesh.faces].max(axis=1) < rng.uniform(0, 0.09)]
    return Part(vertices, faces, color), kept


def smooth(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """Laplacian smoothing of the whole mesh, and often of its colours."""
    steps = max(1, round(len(mesh.faces) * 2e-5 * 100**strength))
    color = _laplacian(mesh, mesh.color, steps) if rng.maybe(0.6) else mesh.color
    vertices = _laplacian(mesh, mesh.vertices, steps)
    # Smoothing shrinks a mesh, and its achenes are to stay on it.
    vertices *= np.linalg.norm(mesh.vertices) / np.linalg.norm(vertices)
    return Part(vertices, mesh.faces, color), np.ones(len(points), bool)


def noise(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """Independent errors of the vertices, of up to 3% of the radius, everywhere or on one side."""
    errors = rng.normal(size=mesh.vertices.shape) * 0.001 * 30**strength
    if rng.maybe(0.3):
        errors *= ramp(_region(rng, mesh, points, rng.uniform(0.1, 0.6))[1] / 0.2)[:, None]
    return replace(mesh, vertices=mesh.vertices + errors), np.ones(len(points), bool)


def ripple(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """Patches on which photographs matched badly: relief fades, and ripples as high replace it."""
    base = _laplacian(mesh, mesh.vertices, 2 + int(len(mesh.faces) * 3e-4))
    outward, relief = normalize(mesh.vertices), mesh.vertices - base
    height = np.median(np.abs((relief * outward).sum(axis=1)))
    bad = ramp(rng.field(base, rng.uniform(0.15, 0.4)) * 0.8 + rng.uniform(-0.4, 0.5))
    waves = rng.field(base, rng.uniform(0.009, 0.02), rng.log_uniform(1, 2))
    waves *= height * (0.15 + bad) * (0.2 + 0.8 * strength)
    vertices = (
        mesh.vertices + outward * waves[:, None] - relief * (bad * rng.uniform(0.2, 0.9))[:, None]
    )
    return replace(mesh, vertices=vertices), np.ones(len(points), bool)


def hollow(rng: RandomGenerator, mesh: Part, points: np.ndarray, strength: float) -> Flawed:
    """An inner wall at 0.6 to 0.95 of the radius, as for printing."""
    wall = Part(mesh.vertices * (0.6 + 0.35 * strength), mesh.faces[:, ::-1], mesh.color)
    return join([mesh, wall]), np.ones(len(points), bool)


FLAWS: dict[str, Flaw] = {
    f.__name__: f for f in (cap, fill, holder, hole, smooth, noise, ripple, hollow)
}
