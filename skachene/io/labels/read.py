"""Read points as labelling tools write them.

Points in space are ``(x, y, z)`` in the scan file's coordinates. Points on an image are
``(row, column)``, with the first pixel's centre at ``(0, 0)``.
"""

import csv
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from skachene.errors import InputError
from skachene.io.files.delimited import Table, find_layout, is_number, parse_table
from skachene.io.files.ply import read_elements
from skachene.io.files.reading import reading
from skachene.io.files.text import read_text
from skachene.numerics.matching import neighbor_distances

LABEL_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".fcsv", ".pp")
IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|webp|hei[cf])$", re.IGNORECASE)

Labels = dict[str, np.ndarray]

# Column names in our order of axes. napari's run (plane, row, column), which is z, y, x.
_AXES = (
    ("x", "y", "z"),
    ("row", "column"),
    ("y", "x"),
    ("row", "col"),
    ("axis-2", "axis-1", "axis-0"),
    ("axis-0", "axis-1"),
)
_IMAGEJ_COLUMNS = {"area", "mean", "min", "max", "slice", "counter", "ch", "frame"}
CALIBRATED = (
    "they seem to be in calibrated units, not pixels; in ImageJ, remove the scale (Analyze, Set "
    "Scale) and measure again"
)
_VIA_COLUMNS = ("filename", "region_shape_attributes")


def read_labels(path: str | os.PathLike[str]) -> Labels:
    """Read a label file that may cover several samples.

    Parameters
    ----------
    path : path
        Plain CSV, PLY, or a file from VGG Image Annotator, napari, ImageJ, labelme, CloudCompare,
        MeshLab or 3D Slicer.

    Returns
    -------
    dict of str to ndarray of shape (n, 3) or (n, 2)
        The points of each sample that the file names; the key is ``""`` if it names none.
    """
    with reading(os.fspath(path), "labels"):
        suffix = Path(path).suffix.lower()
        if suffix == ".ply":
            vertex = read_elements(Path(path)).get("vertex", dict.fromkeys("xyz", ()))
            labels = {"": np.column_stack([vertex[axis] for axis in "xyz"]).astype(float)}
        else:
            readers = {".json": _read_json, ".fcsv": _read_fcsv, ".pp": _read_meshlab}
            labels = readers.get(suffix, _read_table)(read_text(Path(path)))
        if not all(np.isfinite(points).all() for points in labels.values()):
            raise InputError("a point has a non-finite coordinate")
        return labels


def read_points(path: str | os.PathLike[str]) -> np.ndarray:
    """Read one sample's points: ``(n, 3)`` in space, or ``(n, 2)`` as ``(row, column)``.

    See :func:`read_labels` for the formats, and for files that cover several samples.
    """
    labels = read_labels(path)
    if not labels:
        raise InputError(f"{path}: it marks no points on any image.")
    if len(labels) > 1:
        raise InputError(f"{path}: it holds labels for {len(labels)} samples; use read_labels.")
    return next(iter(labels.values()))


def _read_table(text: str) -> Labels:
    table = parse_table(text, (*_AXES, _VIA_COLUMNS), bare=True)
    if not table.layout.names:
        return {"": _read_bare_rows(table)}
    if table.find("region_shape_attributes") is not None:
        names, shapes = (table.texts(table.layout.names.index(name)) for name in _VIA_COLUMNS)
        return _read_via(zip(names, map(_parse_shape, shapes, table.lines), strict=True))
    if table.find("shape-type", "axis-3") is not None:
        raise InputError("it is not a napari Points layer of two or three axes")
    for axes in _AXES:
        columns = [column for name in axes if (column := table.find(name)) is not None]
        if len(columns) == len(axes):
            break
    points = table.numbers(columns)
    samples = np.array(_sample_names(table))
    if axes == ("y", "x") and any(_is_crowded(points[samples == name]) for name in set(samples)):
        raise InputError(f"its points lie within a pixel of each other, so {CALIBRATED}")
    return {name: points[samples == name] for name in dict.fromkeys(samples.tolist())} or {
        "": points
    }


def _is_crowded(points: np.ndarray) -> bool:
    """Whether most points are too near another to be pixels. Repeats are one point."""
    points = np.unique(points, axis=0)
    if len(points) == 1:
        return bool(((points > 0) & (points < 0.5)).all())
    return bool(np.median(neighbor_distances(points)) < 1)


def ignores_orientation(path: Path) -> bool:
    """Whether labels come from napari or ImageJ, which show an image as it is stored."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    names = find_layout(read_text(path), (*_AXES, _VIA_COLUMNS), bare=True).names
    is_imagej = {"x", "y"} <= set(names) and (not names[0] or bool(_IMAGEJ_COLUMNS & set(names)))
    return is_imagej or "axis-0" in names


def _parse_shape(cell: str, line: int) -> dict[str, Any]:
    try:
        return json.loads(cell)
    except ValueError as error:
        raise InputError(f"line {line}: {cell[:40]!r} is not a region's shape") from error


def _sample_names(table: Table) -> list[str]:
    if (column := table.find("file", "filename", "image", "scan")) is not None:
        if "" in (names := table.texts(column)):
            raise InputError(f"line {table.lines[names.index('')]}: the sample's name is missing")
        return names
    if (column := table.find("label")) is not None:  # ImageJ writes "image.png:selection".
        names = [label.split(":")[0] for label in table.texts(column)]
        if all(IMAGE_SUFFIX.search(name) for name in names):
            return names
    return [""] * len(table.rows)


def _read_bare_rows(table: Table) -> np.ndarray:
    """CloudCompare writes x, y and z, after an index or a name if asked to."""
    width = len(table.rows[0])
    if width == 3:
        return table.numbers(range(3))
    if width == 4 and all(cell.isdigit() or not is_number(cell) for cell in table.texts(0)):
        return table.numbers(range(1, 4))
    raise InputError(f"it has {width} columns; add a header row that says which are x, y and z")


def _read_json(text: str) -> Labels:
    document = json.loads(text)
    if isinstance(document, dict):
        if "markups" in document:
            return {"": _read_markups(document["markups"])}
        if "shapes" in document:
            return {"": _read_labelme(document["shapes"])}
        images = document.get("_via_img_metadata", document).values()
        if images and all(isinstance(image, dict) and "regions" in image for image in images):
            return _read_via(
                (image["filename"], region["shape_attributes"])
                for image in images
                for regions in [image["regions"]]  # A mapping in version 1, a list in version 2.
                for region in (regions.values() if isinstance(regions, dict) else regions)
            )
    raise InputError("it is not JSON from VGG Image Annotator 1 or 2, labelme or 3D Slicer")


def _read_via(regions: Iterable[tuple[str, dict[str, Any]]]) -> Labels:
    """VIA lists every image that was opened, so one without regions counts as not labelled."""
    centers = defaultdict(list)
    for name, shape in regions:
        if "cx" in shape:
            centers[name].append((shape["cx"], shape["cy"]))
        elif "width" in shape:
            centers[name].append(
                (shape["x"] + shape["width"] / 2, shape["y"] + shape["height"] / 2)
            )
        elif shape:
            centers[name].append(_middle(np.c_[shape["all_points_x"], shape["all_points_y"]]))
    return {name: _from_canvas(points) for name, points in centers.items()}


def _read_labelme(shapes: list[dict[str, Any]]) -> np.ndarray:
    centers = []
    for shape in shapes:
        kind, points = shape.get("shape_type"), shape["points"]
        # A circle is its centre and a point on its rim.
        centers += {"points": points, "circle": points[:1]}.get(str(kind), [_middle(points)])
    return _from_canvas(centers)


def _middle(outline: Any) -> Any:
    return (np.min(outline, axis=0) + np.max(outline, axis=0)) / 2


def _from_canvas(points: Any) -> np.ndarray:
    """Convert ``(x, y)`` that is measured from the image's corner, not its first pixel's centre."""
    return np.array(points, dtype=float).reshape(len(points), 2)[:, ::-1] - 0.5


def _read_meshlab(text: str) -> Labels:
    root = ElementTree.fromstring(text.strip())
    if root.tag != "PickedPoints":
        raise InputError("it is not a MeshLab PickedPoints file")
    active = [point for point in root.iter("point") if point.get("active") != "0"]
    return {"": _in_space([[point.attrib[axis] for axis in "xyz"] for point in active])}


def _read_markups(markups: list[dict[str, Any]]) -> np.ndarray:
    lists = [
        _in_space(
            [
                point["position"]
                for point in markup.get("controlPoints", ())
                if point.get("positionStatus", "defined") == "defined"
            ],
            turned=markup.get("coordinateSystem", "LPS").upper() == "RAS",
        )
        for markup in markups
        if markup.get("type", "Fiducial") == "Fiducial"
    ]
    if not lists:
        raise InputError("it holds no 3D Slicer point list")
    return np.concatenate(lists)


def _read_fcsv(text: str) -> Labels:
    stated = re.search(r"CoordinateSystem\s*=\s*(RAS|LPS|0|1)\b", text, re.IGNORECASE)
    if stated is None:
        raise InputError("it does not say whether its CoordinateSystem is RAS or LPS")
    # Slicer takes the coordinates in a mesh file as LPS; before version 4.11 it took them as RAS.
    version = re.search(r"version\s*=\s*(\d+)\.(\d+)", text)
    mesh_is_ras = version is not None and (int(version[1]), int(version[2])) < (4, 11)
    points_are_ras = stated[1].upper() in ("RAS", "0")
    # Slicer keeps a carriage return that it has read as part of a row's last name.
    rows = csv.reader(re.sub(r"\r+,", ",", text).splitlines())
    placed = [row[1:4] for row in rows if any(row[1:4]) and not row[0].startswith("#")]
    return {"": _in_space(placed, turned=points_are_ras != mesh_is_ras)}


def _in_space(points: list[Any], turned: bool = False) -> np.ndarray:
    """RAS and LPS differ by half a turn about z."""
    return np.array(points, dtype=float).reshape(len(points), 3) * ((-1, -1, 1) if turned else 1)
