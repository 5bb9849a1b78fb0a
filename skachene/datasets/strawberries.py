"""Simulated strawberry scans with known achenes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from sklearn.utils import check_random_state

from skachene.datasets.fruit.assembly import build
from skachene.datasets.fruit.flaws import FLAWS
from skachene.datasets.fruit.parts import Part
from skachene.datasets.fruit.shape import Shape, unit_sphere
from skachene.datasets.randomness import RandomGenerator
from skachene.estimators.parameters import check_choice, check_number
from skachene.keypoints import KeypointList

Geometry = trimesh.Trimesh | trimesh.PointCloud

# Thousands of faces. Things that are not strawberries are seldom scanned finely.
_FACES = {
    "clean": [150],
    "irregular": [100, 150, 150, 200],
    "wild": [25, 50, 50, 80, 80, 80, 80, 80, 130, 130, 130, 300],
    "bare": [10, 16, 25, 50, 80, 130],
}


@dataclass(frozen=True, eq=False)
class Strawberry:
    """A simulated scan, and the truth about its fruit, in the scan's coordinates and units.

    Attributes
    ----------
    scan : trimesh.Trimesh or trimesh.PointCloud
    points : ndarray of shape (n, 3)
        The achenes that are on the scan.
    total : int
        The whole fruit's achenes, with those that are hidden or cut off.
    axis : ndarray of shape (3,)
        The unit vector towards the tip.
    length, width, thickness : float
    sizes, heights : ndarray of shape (n,)
        The length of the achene at each of ``points``, and its top above the skin between achenes,
        before any blur or damage.
    """

    scan: Geometry
    points: np.ndarray
    total: int
    axis: np.ndarray
    length: float
    width: float
    thickness: float
    sizes: np.ndarray
    heights: np.ndarray


def make_strawberries(
    n_samples: int = 1,
    *,
    kind: str = "clean",
    n_faces: int | None = None,
    n_achenes: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[list[Geometry], KeypointList]:
    """Simulate scans of strawberries.

    Parameters
    ----------
    n_samples : int, default=1
    kind : {"clean", "irregular", "wild", "bare"}, default="clean"
        ``"clean"`` is the paper's setting: a fine, colourless mesh in millimetres of an upright
        fruit whose calyx was cut off, with bruises and paint droplets. ``"irregular"`` is as fine a
        mesh, in any pose, of a fruit that may be pointed, long, flat or a wedge, with disordered
        rows and faint achenes. ``"wild"`` is a scan as it comes: any pose and units, a mesh or a
        point cloud, fine or blurred and noisy, with or without colour, leaves, a holder, holes and
        separate seeds. ``"bare"`` is a wild scan of something with no achenes.
    n_faces : int, optional
        About how many faces the body has. By default 150,000 when clean, else 10,000 to 300,000.
    n_achenes : int, optional
        How many achenes grow, before some are crowded out or hidden. By default 150 to 700 when
        clean, else 50 to 900.
    random_state : int or RandomState, optional
        With one seed, a longer list begins with the shorter one.

    Returns
    -------
    scans : list of trimesh.Trimesh or trimesh.PointCloud
    keypoints : KeypointList
        One ``(n_i, 3)`` array each: the achenes that show on the surface.

    Examples
    --------
    >>> from skachene.datasets import make_strawberries
    >>> meshes, keypoints = make_strawberries(2, random_state=0)
    >>> keypoints[0].shape[1]
    3
    """
    check_number("n_samples", n_samples, 1, integer=True)
    seeds = check_random_state(random_state).randint(2**31, size=n_samples)
    fruit = [simulate_strawberry(s, kind, n_faces=n_faces, n_achenes=n_achenes) for s in seeds]
    return [one.scan for one in fruit], KeypointList(one.points for one in fruit)


def simulate_strawberry(
    seed: int,
    kind: str = "clean",
    *,
    flaw: str | None = None,
    strength: float = 0.5,
    n_faces: int | None = None,
    n_achenes: int | None = None,
) -> Strawberry:
    """Simulate one scan, perhaps a flawed one, and return all that is true of it.

    Parameters
    ----------
    seed : int
    kind, n_faces, n_achenes
        As for `make_strawberries`.
    flaw : {"cap", "fill", "holder", "hole", "smooth", "noise", "ripple", "hollow"}, optional
        A part cut off and capped, filled in smoothly, fused with a holder, or missing; smoothing,
        noise or patches of ripples; an inner wall.
    strength : float, default=0.5
        The flaw's, from 0 to 1.
    """
    check_choice("kind", kind, _FACES)
    check_choice("flaw", flaw, (None, *FLAWS))
    check_number("strength", strength, 0, 1)
    check_number("n_faces", n_faces, 200, integer=True, also=(None,))
    check_number("n_achenes", n_achenes, 20, 2000, integer=True, also=(None,))
    rng = RandomGenerator(np.random.PCG64(seed))
    wild = kind in ("wild", "bare")
    faces = rng.choice(_FACES[kind]) * 1000
    count = int(rng.triangular(*((50, 500, 900) if wild else (150, 380, 700))))
    cloud = wild and rng.maybe(0.3)
    colored = kind != "clean" and rng.maybe(0.7 if wild else 0.4)
    fruit = build(rng, kind, n_faces or int(faces), n_achenes or count, cloud, colored)
    if kind == "clean":
        scale, rotation, offset = rng.uniform(16, 22), np.eye(3), np.zeros(3)
    else:
        rotation, scale = rng.rotation(), rng.log_uniform(0.01, 100)
        offset = rng.normal(size=3) * 5 * scale
    mesh, shows = fruit.mesh, fruit.shows
    if flaw and len(shows):
        mesh, kept = FLAWS[flaw](rng, mesh, fruit.achenes, strength)
        shows = shows & kept
    pose = rotation * scale
    scan = _as_it_comes(rng, mesh, mesh.vertices @ pose + offset, cloud, colored)
    sizes = *_measure(fruit.shape) * scale, fruit.sizes[shows] * scale, fruit.heights[shows] * scale
    return Strawberry(scan, fruit.achenes[shows] @ pose + offset, len(shows), -rotation[2], *sizes)


def scan_one_side(mesh: Any, toward: np.ndarray) -> trimesh.Trimesh:
    """The half of a mesh that lies ``toward`` a direction."""
    return mesh.submesh([(mesh.triangles_center - mesh.centroid) @ toward > 0], append=True)


def cut_off_calyx(fruit: Strawberry, share: float) -> trimesh.Trimesh:
    """A fruit's mesh after a flat cut that takes this share of its achenes with the calyx."""
    mesh: Any = fruit.scan.copy()
    beyond = np.quantile(fruit.points @ fruit.axis, share) - mesh.vertices @ fruit.axis
    mesh.vertices += np.outer(beyond.clip(0), fruit.axis)
    return mesh


def _measure(shape: Shape) -> np.ndarray:
    """The extent along the axis, the greatest across it, and that across both."""
    points = shape(unit_sphere(40)[0])
    outline = points[ConvexHull(points[:, :2]).vertices, :2]
    widest = pdist(outline).argmax()
    x, y = np.subtract(*outline[np.transpose(np.triu_indices(len(outline), 1))[widest]])
    width = np.hypot(x, y)
    return np.array([np.ptp(points[:, 2]), width, np.ptp(outline @ [-y, x]) / width])


def _as_it_comes(
    rng: RandomGenerator, mesh: Part, vertices: np.ndarray, cloud: bool, colored: bool
) -> Geometry:
    colors = (mesh.color.clip(0, 1) * 255).astype(np.uint8) if colored else None
    if not cloud:
        return trimesh.Trimesh(vertices, mesh.faces, vertex_colors=colors, process=False)
    kept = np.flatnonzero(np.bincount(mesh.faces.ravel()))
    size = int(rng.log_uniform(35_000, 150_000))
    kept = rng.choice(kept, min(len(kept), size), replace=False)
    return trimesh.PointCloud(vertices[kept], colors=None if colors is None else colors[kept])
