"""Simulated scans of several fruit."""

import math
from typing import Any

import numpy as np
import trimesh

from skachene.datasets.randomness import RandomGenerator
from skachene.datasets.strawberries import simulate_strawberry
from skachene.estimators.parameters import check_number
from skachene.keypoints import KeypointList

_UNSEEN = 3.0  # Millimetres above the tray, below which a scanner does not see a fruit.
_PRESSED = 0.8  # Millimetres by which fruit that touch overlap.


def make_tray(
    n_fruit: int = 6, *, tray: bool = True, n_faces: int = 150_000, random_state: int | None = None
) -> tuple[trimesh.Trimesh, KeypointList]:
    """Simulate fruit that lie in rows, in any pose. The first two touch.

    Parameters
    ----------
    n_fruit : int, default=6
    tray : bool, default=True
        Whether they lie on a tray, which hides their undersides.
    n_faces : int, default=150000
        Of each fruit.
    random_state : int, optional

    Returns
    -------
    scan : trimesh.Trimesh
        In millimetres, with z up.
    keypoints : KeypointList
        The achenes that are left in view on each fruit, in reading order.
    """
    check_number("n_fruit", n_fruit, 1, integer=True)
    rng = RandomGenerator(np.random.PCG64(random_state))
    columns = math.ceil(math.sqrt(n_fruit))
    meshes: list[Any] = []
    keypoints = KeypointList()
    for index in range(n_fruit):
        fruit: Any = simulate_strawberry(int(rng.integers(2**31)), n_faces=n_faces)
        rotation = rng.rotation()
        vertices, points = fruit.scan.vertices @ rotation, fruit.points @ rotation
        shift = np.array([index % columns * 70.0, index // columns * -70.0, -vertices[:, 2].min()])
        if index == 1:
            for _ in range(8):
                gap = meshes[0].kdtree.query(vertices[::20] + shift)[0].min()
                shift[0] -= gap
            shift[0] -= _PRESSED
        meshes.append(trimesh.Trimesh(vertices + shift, fruit.scan.faces, process=False))
        keypoints.append(points + shift)
    if n_fruit > 1:  # A scanner sees neither side of where they touch.
        trees = [mesh.kdtree for mesh in meshes[1::-1]]
        for own, other in enumerate(trees):
            centers, reach = meshes[own].triangles_center, 1.5 * _PRESSED
            meshes[own].update_faces(other.query(centers, distance_upper_bound=reach)[0] > reach)
            keypoints[own] = keypoints[own][other.query(keypoints[own])[0] > reach]
    scan: Any = trimesh.util.concatenate(meshes)
    if not tray:
        return scan, keypoints
    scan.update_faces(scan.vertices[scan.faces[:, 0], 2] > _UNSEEN)
    board = trimesh.creation.box([*scan.extents[:2] + 40, 1]).subdivide(iterations=5)
    board.apply_translation([*scan.bounds.mean(axis=0)[:2], -0.5])
    return scan + board, KeypointList(points[points[:, 2] > _UNSEEN] for points in keypoints)
