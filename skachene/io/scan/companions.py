"""The material and texture files that an OBJ or PLY scan keeps beside itself."""

import re
from pathlib import Path, PureWindowsPath

from skachene.io.files.text import HEAD_SIZE

_MENTIONS = {
    ".obj": r"^\s*mtllib\s+(.+)",
    ".mtl": r"^\s*map_Kd\s+(.+)",
    ".ply": r"^comment\s+TextureFile\s+(.+)",
}


def mentioned_files(path: Path) -> list[Path]:
    """The files that the start of ``path`` names. They need not exist, and lie in its folder."""
    pattern = _MENTIONS.get(path.suffix.lower())
    if pattern is None:
        return []
    with open(path, "rb") as file:
        head = file.read(HEAD_SIZE).partition(b"end_header")[0].decode("utf-8-sig", "replace")
    files = []
    for name in re.findall(pattern, head, re.MULTILINE | re.IGNORECASE):
        # Exporters often leave in a path of their own machine.
        named = PureWindowsPath(name.strip())
        below = path.parent.joinpath(*named.parts)
        is_below = not named.anchor and ".." not in named.parts and below.is_file()
        files.append(below if is_below else path.parent / named.name)
    return files


def companion_files(path: Path) -> list[Path]:
    """The existing files that reading the scan at ``path`` also reads."""
    direct = [file for file in mentioned_files(path) if file.is_file()]
    return direct + [image for file in direct for image in mentioned_files(file) if image.is_file()]
