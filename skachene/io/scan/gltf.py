"""glTF 2.0 scenes, as text or binary.

trimesh leaves out texture transforms, second texture coordinates, samplers, quantised attributes
and triangle fans, each of which gives a wrong colour or shape without a word.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skachene.errors import InputError
from skachene.io.files.limits import check_size
from skachene.io.scan import Scan, build
from skachene.io.scan.gltf_data import DRACO, Document
from skachene.io.scan.textures import read_texture, tinted

# Extensions that are read, or that change only the appearance.
_KNOWN = re.compile(rf"{DRACO}|KHR_mesh_quantization|[A-Z]+_(materials|texture|lights)_")
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_WRAPS = {33071: "clamp", 33648: "mirror"}

Images = Callable[[int, tuple[float, ...]], np.ndarray | str]


def read_gltf(path: Path) -> Scan:
    """Read a scene, with every part where its node puts it."""
    document = Document(path)
    for extension in document.header.get("extensionsRequired", ()):
        if not _KNOWN.match(extension):
            raise InputError(f"it needs the glTF extension {extension}; export it uncompressed")
    placed, points, faces = [], 0, 0
    for mesh, matrix in _place_meshes(document):
        for number, primitive in enumerate(document.item("meshes", mesh)["primitives"]):
            mode, position = (
                primitive.get("mode", _TRIANGLES),
                primitive["attributes"].get("POSITION"),
            )
            if position is None or mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                continue
            # A small file can place one part many times.
            n = document.item("accessors", position)["count"]
            corners = document.item("accessors", primitive.get("indices", position))["count"]
            points += n if mode == _POINTS else n // 3
            faces += 0 if mode == _POINTS else corners // 3 if mode == _TRIANGLES else corners
            check_size(points=points, faces=faces)
            placed.append((mesh, number, matrix))
    images = cache(partial(_read_image, document))
    read = cache(partial(_read_primitive, document, images))
    return build.join([build.move(read(mesh, number), matrix) for mesh, number, matrix in placed])


read_glb = read_gltf


def _place_meshes(document: Document) -> Iterator[tuple[int, np.ndarray]]:
    """Each mesh of the default scene, with its transform."""
    header = document.header
    nodes = header.get("nodes", ())
    if not nodes:
        yield from ((mesh, np.eye(4)) for mesh in range(len(header.get("meshes", ()))))
    if header.get("scenes"):
        roots = document.item("scenes", header.get("scene", 0)).get("nodes", ())
    else:
        roots = sorted(set(range(len(nodes))) - {c for n in nodes for c in n.get("children", ())})
    waiting, seen = [(root, np.eye(4)) for root in reversed(roots)], set()
    while waiting:
        index, above = waiting.pop()
        if index in seen:
            raise InputError("it is damaged: its nodes do not form a tree")
        seen.add(index)
        node = document.item("nodes", index)
        own = np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T.astype(float)
        if "matrix" not in node:
            rotation = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
            own[:3, :3], own[:3, 3] = rotation * node.get("scale", 1), node.get("translation", 0)
        waiting += [(child, above @ own) for child in reversed(node.get("children", ()))]
        if "mesh" in node:
            yield node["mesh"], above @ own


def _read_primitive(document: Document, images: Images, mesh: int, number: int) -> Scan:
    primitive = document.item("meshes", mesh)["primitives"][number]
    attributes, draco = primitive["attributes"], primitive.get("extensions", {}).get(DRACO)
    decoded, faces = document.decompress(draco) if draco else ({}, None)

    def attribute(name: str) -> np.ndarray | None:
        return document.array(attributes[name], decoded.get(name)) if name in attributes else None

    vertices = document.array(attributes["POSITION"], decoded.get("POSITION"))
    if faces is None:
        indices = np.arange(len(vertices))
        if "indices" in primitive:
            indices = document.array(primitive["indices"])[:, 0]
        faces = _triangles(indices, primitive.get("mode", _TRIANGLES))
    material = document.item("materials", primitive["material"]) if "material" in primitive else {}
    texture, factor = _find_color(material)
    colors = attribute("COLOR_0")
    if colors is not None:
        if colors[:, :3].shape != vertices.shape:
            raise InputError("it is damaged: its colours do not match its vertices")
        colors = colors[:, :3] / (np.iinfo(colors.dtype).max if colors.dtype.kind == "u" else 1)
        # The format asks for linear light, but trimesh writes its sRGB bytes as they are.
        is_bytes = document.item("accessors", attributes["COLOR_0"])["componentType"] == 5121
        is_srgb = is_bytes and "trimesh" in document.header.get("asset", {}).get("generator", "")
        colors = colors if is_srgb else build.from_linear(colors * factor)
    scan = build.make_scan(vertices, faces, colors)
    if not texture:
        return build.with_color(scan, build.from_linear(factor)) if colors is None else scan
    transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
    uv = attribute(f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}")
    if uv is None:
        return build.with_texture(scan, uv, "its texture has no coordinates")
    cos, sin = np.cos(angle := transform.get("rotation", 0)), np.sin(angle)
    uv = (uv * np.array(transform.get("scale", 1.0))) @ [[cos, -sin], [sin, cos]]
    uv = (uv + transform.get("offset", 0)) * [1, -1] + [0, 1]  # glTF's v runs downwards.
    entry = document.item("textures", texture["index"])
    sampler = document.item("samplers", entry["sampler"]) if "sampler" in entry else {}
    across, down = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
    # Newer formats of image are named in extensions, with or without a plain one beside them.
    sources = [
        item["source"]
        for item in (entry, *entry.get("extensions", {}).values())
        if "source" in item
    ]
    image = images(sources[0], factor) if sources else "its texture has no image"
    return build.with_texture(scan, uv, image, (across, down))


def _triangles(indices: np.ndarray, mode: int) -> np.ndarray | None:
    if mode == _POINTS:
        return None
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    first = indices[:-2] if mode == _STRIP else np.full(max(len(indices) - 2, 0), indices[0])
    faces = np.column_stack([first, indices[1:-1], indices[2:]])
    if mode == _STRIP:
        faces[1::2] = faces[1::2, ::-1]
    return faces


def _find_color(material: dict[str, Any]) -> tuple[dict[str, Any] | None, tuple[float, ...]]:
    """The texture that shows a material's colour, if any, and the linear RGB that multiplies it."""
    base = material.get("pbrMetallicRoughness", {})
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    choices = [
        (base.get("baseColorTexture"), base.get("baseColorFactor", [1, 1, 1])),
        (older.get("diffuseTexture"), older.get("diffuseFactor", [1, 1, 1])),
        (material.get("emissiveTexture"), material.get("emissiveFactor", [0, 0, 0])),
    ]
    lit = [(texture, tuple(factor[:3])) for texture, factor in choices if max(factor[:3]) > 0]
    return next((choice for choice in lit if choice[0]), (None, tuple(choices[0][1][:3])))


def _read_image(document: Document, index: int, factor: tuple[float, ...]) -> np.ndarray | str:
    image = document.item("images", index)
    source = (
        document.source(image["uri"])
        if "uri" in image
        else bytes(document.view(image["bufferView"]))
    )
    own = f"texture {image.get('name', index)}, {image.get('mimeType', 'embedded')}"
    pixels = read_texture(source, source.name if isinstance(source, Path) else own)
    return pixels if isinstance(pixels, str) else tinted(pixels, build.from_linear(factor))
