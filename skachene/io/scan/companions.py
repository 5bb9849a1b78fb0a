"""The materials, textures and buffers that a scan keeps beside itself."""

import json
import mmap
import re
import unicodedata
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from skachene.io.files.limits import MAX_FILE_BYTES
from skachene.io.files.text import HEAD_SIZE, find_codec, open_text
from skachene.io.scan.materials import Material, parse_materials

_TEXTURE_SUFFIXES = ".png", ".jpg", ".jpeg", ".bmp", ".tif"


def locate(name: str, *folders: Path) -> Path:
    """The file that a scan names, in or below the first of ``folders`` that has it.

    Exporters leave in paths of their own machine, in any letter case, so the longest end of the
    path that exists is taken. If none does, the result does not exist either.
    """
    path = PureWindowsPath(name.strip().strip('"'))
    parts = [part for part in path.parts[bool(path.anchor) :] if part != ".."]
    for start in range(len(parts)):
        for folder in folders:
            if (file := _descend(folder, parts[start:])) and file.is_file():
                return file
    return folders[0] / (parts[-1] if parts else ".missing")


def obj_materials(path: Path) -> tuple[list[Path], dict[str, tuple[Material, Path | None]]]:
    """The libraries that an OBJ file names, and their materials, each with its texture's file."""
    libraries = []
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        lines = [
            match[1]
            for match in re.finditer(rb"mtllib[ \t]+([^\r\n]+)", data)
            if b"#" not in data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()]
        ]
    for line in dict.fromkeys(map(_decode, lines)):
        # Spaces part several libraries, but exporters also leave them in one name.
        whole = locate(line, path.parent)
        names = re.split(r'(?<=\.mtl)"?\s+', line.strip(), flags=re.IGNORECASE)
        libraries += (
            [whole]
            if whole.is_file() and len(names) == 1
            else [locate(n, path.parent) for n in names]
        )
    if libraries and not any(file.is_file() for file in libraries):  # Renamed with its scan.
        libraries = [file for file in [path.with_suffix(".mtl")] if file.is_file()] or libraries
    materials = {}
    for library in dict.fromkeys(filter(Path.is_file, libraries)):
        with open_text(library) as text:
            for name, material in parse_materials(text).items():
                texture = material.texture and locate(material.texture, library.parent, path.parent)
                materials[name] = material, texture or None
    return libraries, materials


def ply_textures(path: Path) -> list[Path]:
    """The images that a PLY file's header names, or else those that are named after the file."""
    with open(path, "rb") as file:
        head = _decode(file.read(HEAD_SIZE).partition(b"end_header")[0])
    if names := re.findall(r"^comment\s+TextureFile\s+(.+)", head, re.MULTILINE | re.IGNORECASE):
        return [locate(name, path.parent) for name in names]

    def beside(stem: str) -> list[Path]:
        files = (locate(stem + suffix, path.parent) for suffix in _TEXTURE_SUFFIXES)
        return [file for file in files if file.is_file()][:1]

    if "multi_texture_face" not in head:
        return beside(path.stem) if re.search(r" (texcoord|texture_u|s|u)\s*$", head, re.M) else []
    files: list[Path] = []  # Artec numbers them from 0.
    while more := beside(f"{path.stem}_{len(files)}"):
        files += more
    return files or beside(path.stem) or [path.with_name(f"{path.stem}_0.png")]


def gltf_file(path: Path, uri: str) -> Path:
    """The file beside a glTF file that one of its addresses means."""
    plain = locate(uri, path.parent)
    return plain if plain.is_file() else locate(unquote(uri), path.parent)


def companion_files(path: Path) -> list[Path]:
    """The existing files that reading the scan at ``path`` also reads."""
    files: list[Path] = []
    if path.stat().st_size > MAX_FILE_BYTES:
        return files
    with suppress(ValueError, TypeError, AttributeError, RecursionError):  # Reading it says why.
        match path.suffix.lower():
            case ".ply":
                files = ply_textures(path)
            case ".obj":
                files, materials = obj_materials(path)
                files += [texture for _, texture in materials.values() if texture]
            case ".gltf" | ".glb":
                with open(path, "rb") as file:
                    head = file.read(20)
                    size = min(int.from_bytes(head[12:16], "little"), path.stat().st_size)
                    header = json.loads(
                        file.read(size) if head[:4] == b"glTF" else head + file.read()
                    )
                items = [*header.get("buffers", ()), *header.get("images", ())]
                uris = [item.get("uri", "data:") for item in items]
                files = [gltf_file(path, uri) for uri in uris if not uri.startswith("data:")]
    return [file for file in files if file.is_file()]


def _descend(folder: Path, parts: list[str]) -> Path | None:
    for part in parts:
        try:
            if not (below := folder / part).exists():
                below = next(file for file in folder.iterdir() if _fold(file.name) == _fold(part))
        except (OSError, ValueError, StopIteration):
            return None
        folder = below
    return folder


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _decode(text: bytes) -> str:
    return text.decode(find_codec(text), "replace")
