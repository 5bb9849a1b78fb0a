"""The colours of an OBJ file's materials, from MTL."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# An option of a texture takes one word, or up to three numbers.
_OPTION = re.compile(rf"-(?:(o|s|t|mm)((?:\s+{_NUMBER}(?=\s)){{1,3}})|([a-z]+)\s+(\S+))\s+")
_MAPS = "map_kd", "map_ka", "map_ke"  # Scanners that bake the light in may use the later ones.


@dataclass(frozen=True)
class Material:
    """A colour in fractions of 1, or a texture whose coordinates are scaled and then offset."""

    color: tuple[float, ...] = (1, 1, 1)
    texture: str = ""
    scale: tuple[float, ...] = (1, 1)
    offset: tuple[float, ...] = (0, 0)
    wrap: str = "repeat"


def parse_materials(lines: Iterable[str]) -> dict[str, Material]:
    """Each material of a library, by name."""
    found: dict[str, dict[str, str]] = {}
    statements: dict[str, str] = {}
    for line in lines:
        key, value = [*line.strip().split(None, 1), "", ""][:2]
        if key.lower() == "newmtl":
            statements = found[" ".join(value.split())] = {}
        statements[key.lower()] = value
    return {name: _parse_material(statements) for name, statements in found.items()}


def _parse_material(statements: dict[str, str]) -> Material:
    texture = next((statements[key] for key in _MAPS if statements.get(key)), "")
    options = {}
    while option := _OPTION.match(texture):
        options[option[1] or option[3]] = option[2] or option[4]
        texture = texture[option.end() :]
    return Material(
        color=(_numbers(statements.get("kd", "")) * 3 or (1, 1, 1))[:3],
        texture=texture,
        scale=(*_numbers(options.get("s", "")), 1, 1)[:2],
        offset=(*_numbers(options.get("o", "")), 0, 0)[:2],
        wrap="clamp" if options.get("clamp") == "on" else "repeat",
    )


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.findall(_NUMBER, text)))
