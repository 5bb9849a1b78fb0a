"""A scan in memory, whatever format it came from. Each format's reader lies beside this."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Texture:
    """An ``(H, W, 3)`` uint8 image that colours the faces ``start <= index < stop``.

    ``wrap`` says what it does beyond 0 and 1 in u and in v: ``"repeat"``, ``"mirror"`` or
    ``"clamp"``.
    """

    image: np.ndarray
    start: int
    stop: int
    wrap: tuple[str, str] = ("repeat", "repeat")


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
        Texture coordinates, with ``(0, 0)`` at an image's bottom left.
    textures : tuple of Texture
        Images that replace ``colors`` on their faces.
    name : str
        What messages call the scan.
    lost_color : tuple of str
        Each texture that the file promises and that could not be read, with the cause.
    is_one_fruit : bool
        Whether it was cut from a tray, so that no other fruit need be looked for.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None = None
    uv: np.ndarray | None = None
    textures: tuple[Texture, ...] = ()
    name: str = "scan"
    lost_color: tuple[str, ...] = ()
    is_one_fruit: bool = False

    def select(self, kept: np.ndarray) -> "Scan":
        """The part made of the faces with the sorted indices ``kept``, or of a cloud's points."""
        faces, textures = self.faces, self.textures
        if len(faces):
            spans = [np.searchsorted(kept, [t.start, t.stop]).tolist() for t in textures]
            pairs = zip(textures, spans, strict=True)
            textures = tuple(replace(t, start=start, stop=stop) for t, (start, stop) in pairs)
            faces = faces[kept]
            is_used = np.zeros(len(self.vertices), bool)
            is_used[faces] = True
            kept, numbers = np.flatnonzero(is_used), np.empty(len(is_used), np.int32)
            numbers[kept] = np.arange(len(kept))
            faces = numbers[faces]
        return replace(
            self,
            vertices=self.vertices[kept],
            faces=faces,
            colors=None if self.colors is None else self.colors[kept],
            uv=None if self.uv is None else self.uv[kept],
            textures=textures,
        )


@dataclass(frozen=True)
class FruitPath:
    """One fruit of a file that holds several, written ``tray.ply#3``. They count from 1."""

    path: Path
    fruit: int

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return f"{self.path}#{self.fruit}"
