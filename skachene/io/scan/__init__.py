"""A scan in memory, whatever format it came from. Each format's reader lies beside this."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Texture:
    """An ``(H, W, 3)`` uint8 image that colours the faces ``start <= index < stop``."""

    image: np.ndarray
    start: int
    stop: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    """A triangle mesh or a point cloud, in its file's own coordinates.

    Attributes
    ----------
    vertices : ndarray of float64, shape (n, 3)
        Finite and C-contiguous. Not welded: an STL file has three for each face.
    faces : ndarray of int32, shape (m, 3)
        C-contiguous indices into ``vertices``; ``m`` is 0 for a point cloud.
    colors : ndarray of uint8, shape (n, 3), or None
        The colour of each vertex.
    uv : ndarray of float32, shape (n, 2), or None
        Texture coordinates, with ``(0, 0)`` at an image's bottom left. They repeat outside [0, 1].
    textures : tuple of Texture
        Images that replace ``colors`` on their faces.
    name : str
        What messages call the scan.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None = None
    uv: np.ndarray | None = None
    textures: tuple[Texture, ...] = ()
    name: str = "scan"
