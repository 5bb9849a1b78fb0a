"""The buffers and arrays of a glTF 2.0 file."""

import base64
import json
import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import MAX_FILE_BYTES
from skachene.io.scan.companions import gltf_file

DRACO = "KHR_draco_mesh_compression"
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


class Document:
    """A ``.gltf`` or ``.glb`` file. ``header`` is its JSON."""

    def __init__(self, path: Path) -> None:
        self.path, data = path, memoryview(path.read_bytes())
        self._buffers: dict[int, memoryview] = {}
        if data[:4] == b"glTF" and len(data) >= 20:
            length, json_length = struct.unpack("<II", data[8:16])
            if len(data) < max(length, json_length):
                raise InputError(f"it is truncated: it has {len(data):,} of {length:,} bytes")
            data, self._chunk = data[20 : 20 + json_length], data[28 + json_length :]
        elif path.suffix.lower() == ".glb":
            raise InputError("it has no GLB header")
        self.header: dict[str, Any] = json.loads(bytes(data))
        if not str(self.header.get("asset", {}).get("version", "2")).startswith("2"):
            raise InputError("it is not glTF 2.0")

    def item(self, kind: str, index: int) -> dict[str, Any]:
        """One of the file's ``"nodes"``, ``"meshes"`` and so on."""
        if not 0 <= index < len(self.header.get(kind, ())):
            raise InputError(f"it is damaged: it has no {kind}[{index}]")
        return self.header[kind][index]

    def source(self, uri: str) -> Path | bytes:
        """The bytes in an address, or the file that it names."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return gltf_file(self.path, uri)

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        view = self.item("bufferViews", index)
        if view["buffer"] not in self._buffers:
            self._buffers[view["buffer"]] = self._read_buffer(self.item("buffers", view["buffer"]))
        data = self._buffers[view["buffer"]][view.get("byteOffset", 0) :]
        if len(data) < view["byteLength"]:
            raise InputError("it is truncated: a buffer ends before its data")
        return data[: view["byteLength"]]

    def array(self, index: int, decoded: np.ndarray | None = None) -> np.ndarray:
        """An accessor's ``(count, width)`` values, or those ``decoded`` for it, normalised."""
        accessor = self.item("accessors", index)
        dtype, width = np.dtype(_TYPES[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        count, sparse = accessor["count"], accessor.get("sparse")
        if decoded is not None:
            values = decoded
        elif "bufferView" in accessor:
            values = self._rows(accessor, count, dtype, width)
        elif sparse and count <= self.path.stat().st_size:
            values = np.zeros((count, width), dtype)
        else:
            raise InputError(f"it is damaged: it holds no data for {count:,} values")
        if sparse:
            n, places = sparse["count"], sparse["indices"]
            rows = self._rows(places, n, np.dtype(_TYPES[places["componentType"]]), 1)[:, 0]
            values = values.copy()
            values[rows] = self._rows(sparse["values"], n, dtype, width)
        if accessor.get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values / np.float32(np.iinfo(dtype).max), -1)
        return values

    def decompress(self, draco: dict[str, Any]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The attributes and the faces of a Draco-compressed primitive."""
        if find_spec("DracoPy") is None:
            raise InputError("it is Draco-compressed: run pip install 'skachene[draco]'")
        import DracoPy

        try:
            mesh = DracoPy.decode(bytes(self.view(draco["bufferView"])))
        except (DracoPy.FileTypeException, ValueError) as error:
            raise InputError("its Draco-compressed geometry cannot be decoded") from error
        arrays = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        attributes = {name: arrays[number] for name, number in draco["attributes"].items()}
        return attributes, np.asarray(getattr(mesh, "faces", ()))

    def _rows(self, place: dict[str, Any], count: int, dtype: np.dtype, width: int) -> np.ndarray:
        data = self.view(place["bufferView"])[place.get("byteOffset", 0) :]
        size = dtype.itemsize * width
        stride = max(self.item("bufferViews", place["bufferView"]).get("byteStride", 0), size)
        if len(data) < (count - 1) * stride + size:
            raise InputError(f"it is truncated or damaged: it lacks the data of {count:,} values")
        return np.ndarray((count, width), dtype, data, strides=(stride, dtype.itemsize))

    def _read_buffer(self, buffer: dict[str, Any]) -> memoryview:
        if "uri" not in buffer:
            return getattr(self, "_chunk", memoryview(b""))
        source = self.source(buffer["uri"])
        if isinstance(source, bytes):
            return memoryview(source)
        if not source.is_file():
            raise InputError(f"its geometry, {source.name}, is not in its folder")
        if source.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{source.name} is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB"
            )
        return memoryview(source.read_bytes())
