"""Read a scan of any format."""

import os
import stat
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from skachene.errors import InputError
from skachene.io.files.limits import MAX_FILE_BYTES
from skachene.io.files.reading import reading
from skachene.io.scan import Scan
from skachene.io.scan.archives import unpacked
from skachene.io.scan.build import is_plain, make_scan

# The module for each suffix; trimesh alone takes long to import.
_READERS = {
    ".glb": "gltf",
    ".gltf": "gltf",
    ".obj": "obj",
    ".off": "meshes",
    ".pcd": "clouds",
    ".ply": "ply",
    ".stl": "meshes",
    ".usdz": "usd",
    ".xyz": "clouds",
}
SCAN_SUFFIXES = (*_READERS, ".zip")


def read_scan(source: Any, name: str | None = None) -> Scan:
    """Read a mesh or a point cloud, without welding, repairing or moving it.

    Parameters
    ----------
    source : path, Scan, or a trimesh ``Trimesh``, ``PointCloud`` or ``Scene``
        Files are STL, PLY, OBJ, OFF, glTF, GLB, USDZ, PCD or XYZ, or a ZIP that holds one.
    name : str, optional
        What messages call the scan. The default for a file is its path.

    Returns
    -------
    Scan
        All parts of a scene as one. A scan painted in a single colour counts as having none. A
        cloud's NaN and infinite points are left out.

    Raises
    ------
    InputError
        If the scan is missing, empty, truncated, damaged, non-finite or too large.

    Examples
    --------
    >>> import trimesh
    >>> read_scan(trimesh.creation.box()).faces.shape
    (12, 3)
    """
    is_file = isinstance(source, str | os.PathLike)
    name = name or (os.fspath(source) if is_file else getattr(source, "name", None) or "scan")
    with reading(name, Path(source).suffix[1:].upper() if is_file else "a scan"):
        scan = _read_file(Path(source)) if is_file else _convert(source)
    colors = None if scan.colors is None or is_plain(scan.colors) else scan.colors
    return replace(scan, colors=scan.colors if scan.textures else colors, name=name)


def _read_file(path: Path) -> Scan:
    suffix = path.suffix.lower()
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is a folder or a device, not a file")
    if suffix not in SCAN_SUFFIXES:
        raise InputError(f"a scan's name must end in one of {', '.join(SCAN_SUFFIXES)}")
    if status.st_size == 0:
        raise InputError("the file is empty")
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB")
    if suffix == ".zip":
        with unpacked(path, SCAN_SUFFIXES) as inner:
            return _read_file(inner)
    module = import_module(f"skachene.io.scan.{_READERS[suffix]}")
    return getattr(module, f"read_{suffix[1:]}")(path)


def _convert(source: Any) -> Scan:
    if isinstance(source, Scan):
        is_cloud = not len(source.faces)  # It may lose points, with their colours.
        checked = make_scan(source.vertices, source.faces, source.colors if is_cloud else None)
        colors = checked.colors if is_cloud else source.colors
        return replace(source, vertices=checked.vertices, faces=checked.faces, colors=colors)
    import trimesh

    from skachene.io.scan.objects import from_trimesh

    if not isinstance(source, trimesh.Trimesh | trimesh.PointCloud | trimesh.Scene):
        raise InputError(f"expected a path or a trimesh object, got {type(source).__name__}")
    return from_trimesh(source)
