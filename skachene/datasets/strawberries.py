"""Simulated strawberry scans with known achenes."""

import numpy as np
import trimesh
from sklearn.utils import check_random_state

from skachene.datasets.fruit.assembly import build
from skachene.datasets.fruit.parts import Part
from skachene.datasets.fruit.randomness import RandomGenerator
from skachene.estimators.parameters import check_choice, check_number
from skachene.keypoints import KeypointList

Geometry = trimesh.Trimesh | trimesh.PointCloud

# Thousands of faces. Things that are not strawberries are seldom scanned finely.
_FACES = {
    "clean": [150],
    "wild": [25, 50, 50, 80, 80, 80, 80, 80, 130, 130, 130, 300],
    "bare": [10, 16, 25, 50, 80, 130],
}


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
    kind : {"clean", "wild", "bare"}, default="clean"
        ``"clean"`` is the paper's setting: a fine, colourless mesh in millimetres of an upright
        fruit whose calyx was cut off, with bruises and paint droplets. ``"wild"`` is a scan as it
        comes: any pose and units, a mesh or a point cloud, fine or blurred and noisy, with or
        without colour, leaves, a holder, holes and separate seeds. ``"bare"`` is a wild scan of
        something with no achenes.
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
    check_choice("kind", kind, _FACES)
    check_number("n_faces", n_faces, 200, integer=True, also=(None,))
    check_number("n_achenes", n_achenes, 20, 2000, integer=True, also=(None,))
    scans: list[Geometry] = []
    keypoints = KeypointList()
    for seed in check_random_state(random_state).randint(2**31, size=n_samples):
        rng = RandomGenerator(np.random.PCG64(seed))
        clean = kind == "clean"
        faces = rng.choice(_FACES[kind]) * 1000
        count = int(rng.triangular(*((150, 380, 700) if clean else (50, 500, 900))))
        cloud = not clean and rng.maybe(0.3)
        colored = not clean and rng.maybe(0.7)
        mesh, truth = build(rng, kind, n_faces or int(faces), n_achenes or count, cloud, colored)
        if clean:
            pose, offset = np.eye(3) * rng.uniform(16, 22), np.zeros(3)
            scans.append(trimesh.Trimesh(mesh.vertices @ pose, mesh.faces, process=False))
        else:
            pose = rng.rotation() * (scale := rng.log_uniform(0.01, 100))
            offset = rng.normal(size=3) * 5 * scale
            scans.append(_as_it_comes(rng, mesh, mesh.vertices @ pose + offset, cloud, colored))
        keypoints.append(truth @ pose + offset)
    return scans, keypoints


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
