"""Formats that hold only points: PCD through pypcd4, and XYZ through pandas."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.delimited import find_layout
from skachene.io.files.limits import MAX_FILE_BYTES, check_size, count_in_file
from skachene.io.files.text import HEAD_SIZE, open_text
from skachene.io.scan import Scan
from skachene.io.scan.build import make_scan

_TRIPLES = ("x", "y", "z"), ("r", "g", "b"), ("red", "green", "blue"), ("rf", "gf", "bf")
_NAMES = {name for names in _TRIPLES for name in names}
_PACKED = "rgb", "rgba"
_MAX_VALUES = 5000  # To a point. The longest of PCL's descriptors has 1,980.


def read_pcd(path: Path) -> Scan:
    """Read a Point Cloud Library file: text, binary or compressed."""
    from pypcd4 import MetaData, PointCloud

    with open(path, "rb") as file:
        head = file.read(HEAD_SIZE)
        end = re.search(rb"^[ \t]*DATA[ \t]+\w+[ \t\r]*\n", head, re.MULTILINE)
        stated = end and re.search(rb"^[ \t]*POINTS\s+(\d+)", head[: end.start()], re.MULTILINE)
        if end is None or stated is None:
            raise InputError("it has no complete PCD header, so it is truncated or not a PCD file")
        check_size(points=(count := int(stated[1])))
        lines = [" ".join(line.split()) for line in head[: end.end()].decode("latin-1").split("\n")]
        header = {key: words for key, *words in map(str.split, filter(None, lines))}
        if "COUNT" not in header:  # The format's default.
            lines.insert(0, "COUNT" + " 1" * len(header["FIELDS"]))
        metadata = MetaData.parse_header(lines)
        if not {"x", "y", "z"} <= set(metadata.fields):
            raise InputError("its points have no x, y and z")
        if (values := sum(metadata.count)) > _MAX_VALUES:
            raise InputError(
                f"{values:,} values a point are more than the limit of {_MAX_VALUES:,}"
            )
        if not count:
            raise InputError("it holds no points")
        size = count * metadata.build_dtype().itemsize
        file.seek(end.end())
        data = file.read()
    if size > MAX_FILE_BYTES:
        raise InputError(f"its points take more than the limit of {MAX_FILE_BYTES / 1e9:g} GB")
    if header["DATA"] == ["binary_compressed"] and int.from_bytes(data[4:8], "little") != size:
        raise InputError("it is truncated or damaged: its data is not of the size that it states")
    try:
        if header["DATA"] == ["ascii"]:
            rows = _read_text_rows(data, metadata)
        else:
            whole = io.BytesIO(metadata.compose_header().encode() + data)
            rows = np.atleast_1d(PointCloud.from_fileobj(whole).pc_data)  # type: ignore[arg-type]
    except (ValueError, TypeError, RuntimeError, IndexError) as error:
        raise InputError(f"it is truncated or damaged ({str(error)[:200]})") from error
    if len(rows) < count:
        raise InputError(f"it is truncated: it holds {len(rows):,} of {count:,} points")
    packed = next((rows[name] for name in _PACKED if name in metadata.fields), None)
    colors = None
    if packed is not None and packed.itemsize == 4:
        colors = PointCloud.decode_rgb(np.ascontiguousarray(packed))
    elif {"r", "g", "b"} <= set(metadata.fields):
        colors = np.stack([rows[name] for name in "rgb"], axis=1)
    return make_scan(np.stack([rows[name] for name in "xyz"], axis=1), None, colors)


def _read_text_rows(data: bytes, metadata: Any) -> np.ndarray:
    """Rows parted by any white space. pypcd4 takes only single spaces."""
    dtype = metadata.build_dtype()
    types, first = dict.fromkeys(dtype.names, "f8"), data.split(None, len(dtype))
    for name in set(_PACKED) & set(types):
        # A packed colour is written as an integer or as the float of the same bits, whatever the
        # header says.
        types[name] = "i8" if first[dtype.names.index(name)].lstrip(b"-").isdigit() else "f4"
    rows = np.loadtxt(io.BytesIO(data), [(name, "f8") for name in types], ndmin=1)
    kinds = [(name, "u4" if kind == "i8" else kind) for name, kind in types.items()]
    return rows.astype(list(types.items())).astype(kinds)


def read_xyz(path: Path) -> Scan:
    """Read rows of x, y and z, which may go on with colours, normals or other values."""
    import pandas as pd

    check_size(points=count_in_file(path, b"\n") - 1)
    with open_text(path) as file:
        head = file.read(HEAD_SIZE)
        layout = find_layout(head, [("x", "y", "z")], bare=True)
        data = [line for line in head.split("\n")[layout.skipped_lines :] if "#" not in line]
        if not "".join(data).strip():
            raise InputError("it holds no points")
        # CloudCompare can put the number of points between the header and the rows.
        skipped = layout.skipped_lines + data[0].strip().isdigit()
        file.seek(0)
        frame = pd.read_csv(
            file,
            sep=r"\s+" if layout.separator.isspace() else layout.separator,
            decimal="," if layout.separator != "," and "," in "".join(data) else ".",
            skiprows=skipped,
            header=None,
            comment="#",
            dtype={i: float if name in _NAMES else str for i, name in enumerate(layout.names)}
            or float,
        )
    columns = {name: frame[i].to_numpy() for i, name in enumerate(layout.names) if name in _NAMES}
    rows = np.column_stack([*columns.values()]) if columns else frame.to_numpy()
    if len(rows) > 1 and np.isnan(rows[-1, -1]) and np.isfinite([rows[-1, 0], rows[-2, -1]]).all():
        raise InputError("it is truncated: its last row breaks off")
    if not columns:
        rows = rows[np.isfinite(rows[:, :3]).all(axis=1)]
        return make_scan(rows[:, :3], None, _find_colors(rows[:, 3:]))
    points, *colors = (
        np.column_stack([columns[name] for name in names])
        for names in _TRIPLES
        if set(names) <= set(columns)
    )
    return make_scan(points, None, colors[0] if colors else None)


def _find_colors(extra: np.ndarray) -> np.ndarray | None:
    """The three adjacent columns that are RGB, if any. Normals are negative somewhere."""
    if not extra.size:
        return None
    low, high, sample = extra.min(axis=0), extra.max(axis=0), extra[:: 1 + len(extra) // 1000]
    is_whole = (sample % 1 == 0).all(axis=0)
    for fits in (is_whole & (high <= 255), is_whole & (high < 2**16), high <= 1):
        usable = fits & (low >= 0) & (low < high)  # Alpha is constant.
        starts = [i for i in range(len(usable) - 2) if usable[i : i + 3].all()]
        if starts:
            # An intensity comes first, as in PTS, unless the column after a colour is its grey.
            start, run = starts[0], sample[:, starts[0] : starts[0] + 4]
            is_between = (run > run.min(axis=1)[:, None]) & (run < run.max(axis=1)[:, None])
            start += start + 1 in starts and is_between[:, -1].mean() < 0.95
            return extra[:, start : start + 3]
    return None
