"""USDZ, which phones export, through Pixar's library."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import MAX_FILE_BYTES, check_size
from skachene.io.scan import Scan, build
from skachene.io.scan.textures import read_texture


def read_usdz(path: Path) -> Scan:
    """Read the visible meshes and points, each where its transforms put it."""
    if find_spec("pxr") is None:
        raise InputError("it is USDZ: run pip install 'skachene[usd]'")
    from pxr import Tf

    try:
        return _read_package(path)
    except Tf.ErrorException as error:  # Its text quotes the library's own source, and raw bytes.
        raise InputError("it is damaged, or holds no USD scene") from error


def _read_package(path: Path) -> Scan:
    from pxr import Usd, UsdGeom

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(
                f"unpacked, it is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB"
            )
        if archive.testzip():  # Damage can crash the library.
            raise InputError("it is damaged: its contents do not match their checksums")
        stage, time = Usd.Stage.Open(str(path)), Usd.TimeCode.EarliestTime()
        read = cache(lambda name: _read_image(archive, name))
        parts: list[Scan] = []
        points = faces = 0
        for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
            shape = UsdGeom.PointBased(prim)
            if not (prim.IsA(UsdGeom.Mesh) or prim.IsA(UsdGeom.Points)):
                continue
            if shape.ComputeVisibility(time) == "invisible" or shape.ComputePurpose() in (
                "guide",
                "proxy",
            ):
                continue
            matrix = np.array(shape.ComputeLocalToWorldTransform(time)).T
            for part in _read_shape(prim, time, read):
                parts.append(build.move(part, matrix))
                points, faces = points + len(part.vertices) // 3, faces + len(part.faces)
                check_size(points=points, faces=faces)
    return build.join(parts)


def _read_shape(prim: Any, time: Any, read: Any) -> Iterator[Scan]:
    """One part for each material of a mesh, or a cloud."""
    from pxr import UsdGeom, UsdShade

    mesh, is_mesh = UsdGeom.Mesh(prim), prim.IsA(UsdGeom.Mesh)
    vertices = np.array(UsdGeom.PointBased(prim).GetPointsAttr().Get(time) or ())
    if not len(vertices):
        return
    sizes = np.array((mesh.GetFaceVertexCountsAttr().Get(time) or ()) if is_mesh else (), int)
    indices = np.array((mesh.GetFaceVertexIndicesAttr().Get(time) or ()) if is_mesh else (), int)
    if sizes.sum() != len(indices) or (sizes < 0).any():
        raise InputError("it is damaged: its faces do not match their sizes")
    # Each triangle of each polygon's fan, as places in ``indices``.
    polygons = np.repeat(np.arange(len(sizes)), np.maximum(sizes - 2, 0))
    first = (np.cumsum(sizes) - sizes)[polygons]
    second = first + 1 + np.arange(len(polygons)) - np.searchsorted(polygons, polygons)
    corners = np.column_stack([first, second, second + 1])

    def primvar(name: str, chosen: np.ndarray) -> np.ndarray | None:
        """A value for each corner of the ``chosen`` triangles, or for each point of a cloud."""
        variable = UsdGeom.PrimvarsAPI(prim).GetPrimvar(name)
        if not variable or not (values := variable.ComputeFlattened(time)):
            return None
        at = indices[corners[chosen]].ravel() if len(sizes) else np.arange(len(vertices))
        places = {
            "constant": 0 * at,
            "uniform": polygons[chosen].repeat(3),
            "faceVarying": corners[chosen].ravel(),
        }
        return np.array(values)[places.get(variable.GetInterpolation(), at)]

    subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets() if len(sizes) else []
    owners = np.zeros(len(sizes), int)
    for number, subset in enumerate(subsets, 1):
        owners[np.array(subset.GetIndicesAttr().Get(time), int)] = number
    for number, owner in enumerate([prim, *(subset.GetPrim() for subset in subsets)]):
        chosen = owners[polygons] == number
        colors = primvar("displayColor", chosen) if chosen.any() or not len(sizes) else None
        colors = None if colors is None else build.from_linear(colors)
        if not len(sizes):
            yield build.make_scan(vertices, None, colors)
        elif chosen.any():
            part = build.split_corners(build.make_scan(vertices, indices[corners[chosen]]))
            part = replace(part, colors=None if colors is None else build.to_rgb(colors))
            material = UsdShade.MaterialBindingAPI(owner).ComputeBoundMaterial()[0]
            texture = _find_texture(material) if material else None
            yield (
                _cover(part, texture, lambda name, at=chosen: primvar(name, at), read)
                if texture
                else part
            )


def _value(shader: Any, name: str, default: Any = None) -> Any:
    """A shader's input: a value, or the shader that gives it."""
    from pxr import UsdShade

    port = shader.GetInput(name)
    sources = port.GetValueProducingAttributes() if port else []
    if not sources:
        return default
    is_output = UsdShade.Output.IsOutput(sources[0])
    return UsdShade.Shader(sources[0].GetPrim()) if is_output else sources[0].Get()


def _kind(value: Any) -> str | None:
    return value.GetShaderId() if hasattr(value, "GetShaderId") else None


def _find_texture(material: Any) -> Any:
    surface = material.ComputeSurfaceSource()[0]
    inputs = (
        [_value(surface, name) for name in ("diffuseColor", "emissiveColor")] if surface else []
    )
    return next((value for value in inputs if _kind(value) == "UsdUVTexture"), None)


def _cover(part: Scan, texture: Any, primvar: Any, read: Any) -> Scan:
    """Apply a ``UsdUVTexture``, with the transform and the coordinates that feed it."""
    source, matrix, offset = _value(texture, "st"), np.eye(2), np.zeros(2)
    if _kind(source) == "UsdTransform2d":
        angle = np.radians(_value(source, "rotation", 0))
        turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        matrix = np.diag(_value(source, "scale", (1, 1))) @ turn
        offset, source = np.array(_value(source, "translation", (0, 0))), _value(source, "in")
    uv = primvar(str(_value(source, "varname", "st")) if _kind(source) else "st")
    name = getattr(_value(texture, "file"), "path", "")
    if uv is None:
        return build.with_texture(part, uv, f"{name}: there are no texture coordinates")
    wraps = (_value(texture, key) for key in ("wrapS", "wrapT"))
    across, up = (wrap if wrap in ("clamp", "mirror") else "repeat" for wrap in wraps)
    return build.with_texture(part, uv[:, :2] @ matrix + offset, read(name), (across, up))


def _read_image(archive: zipfile.ZipFile, name: str) -> np.ndarray | str:
    """An image of the package itself, whose path may be relative to any of its layers."""
    parts = tuple(part for part in PurePosixPath(name).parts if part != "..")
    found = [
        n for n in archive.namelist() if parts and PurePosixPath(n).parts[-len(parts) :] == parts
    ]
    if not found:
        return f"{name}: it is not in the package"
    return read_texture(archive.read(min(found, key=len)), name)
