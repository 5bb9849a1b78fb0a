"""Smooth eggs with achenes of an exact length and height. They owe nothing to the simulator."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

# Each form's height at a squared distance from its middle. Its outline is at 1.
FORMS = {
    "ellipsoid": lambda q: np.sqrt((1 - q).clip(0)),
    "cap": lambda q: (1 - q).clip(0),
    "bell": lambda q: np.square(np.cos(np.pi / 2 * np.sqrt(q.clip(0, 1)))) ** 0.7,
}


def make_egg(form, size, height, pit=0.0, n=250, subdivisions=7, stretch=1.2, radius=18.0):
    """A mesh in millimetres, and its achenes. Each stands in a cup that is ``pit`` deep."""
    axes = radius * np.array([1, 1, stretch])
    z = 1 - (2 * np.arange(n) + 1) / n
    turns = np.arange(n) * np.pi * (3 - np.sqrt(5))
    points = np.column_stack(
        [np.sqrt(1 - z * z) * [np.cos(turns), np.sin(turns)][i] for i in (0, 1)] + [z]
    )
    points *= axes
    mesh = trimesh.creation.icosphere(subdivisions)
    skin = mesh.vertices * axes

    def normals(places):
        return trimesh.util.unitize(places / axes**2)

    along = trimesh.util.unitize(np.cross(normals(points), np.cross([0, 0, 1], normals(points))))
    distance, own = KDTree(points).query(skin)
    ahead = np.einsum("nd,nd->n", skin - points[own], along[own])
    q = (ahead**2 + (distance**2 - ahead**2) / 0.6**2) / (size / 2) ** 2
    rim = 0.48 * np.median(KDTree(points).query(points, [2])[0])
    cup = np.square(np.cos(np.pi / 2 * (distance / rim).clip(0, 1)))
    relief = (height + pit) * FORMS[form](q) - pit * cup
    mesh.vertices = skin + normals(skin) * relief[:, None]
    return mesh, points + normals(points) * height
