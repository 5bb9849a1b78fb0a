"""Formats that hold only points: PCD through pypcd4, and XYZ through pandas."""

import re
from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.files.delimited import find_layout
from skachene.io.files.limits import check_size, count_in_file
from skachene.io.files.text import HEAD_SIZE, open_text
from skachene.io.scan import Scan
from skachene.io.scan.build import make_scan


def read_pcd(path: Path) -> Scan:
    """Read a Point Cloud Library file: text, binary or compressed."""
    from pypcd4 import PointCloud

    with open(path, "rb") as file:
        head = file.read(HEAD_SIZE)
    stated = re.search(rb"^POINTS\s+(\d+)\s+DATA\s+(\w+)\s*?\n", head, re.MULTILINE)
    if stated is None:
        raise InputError("it has no complete PCD header, so it is truncated or not a PCD file")
    count = int(stated[1])
    check_size(points=count)
    try:
        cloud = PointCloud.from_path(path)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"it is truncated or damaged ({str(error)[:200]})") from error
    rows = np.atleast_1d(cloud.pc_data)
    if len(rows) < count:
        raise InputError(f"it is truncated: it holds {len(rows):,} of {count:,} points")
    if not {"x", "y", "z"} <= set(cloud.fields):
        raise InputError("its points have no x, y and z")
    if cloud.metadata.height > 1:  # A depth camera's grid, where NaN means that no light came back.
        rows = rows[~np.isnan(rows["z"])]
    packed = next((rows[name] for name in ("rgb", "rgba") if name in cloud.fields), None)
    colors = None
    if packed is not None and packed.itemsize == 4:
        colors = PointCloud.decode_rgb(np.ascontiguousarray(packed))
    return make_scan(np.stack([rows[name] for name in "xyz"], axis=1), None, colors)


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
            dtype=float,
        )
    rows = frame.to_numpy()
    if len(rows) > 1 and np.isnan(rows[-1, -1]) and not np.isnan(rows[-2, -1]):
        raise InputError("it is truncated, or its last row has a non-finite value")
    if not layout.names:
        return make_scan(rows[:, :3], None, _find_colors(rows[:, 3:]))
    points, *colors = (
        rows[:, [layout.names.index(name) for name in names]]
        for names in (
            ("x", "y", "z"),
            ("r", "g", "b"),
            ("red", "green", "blue"),
            ("rf", "gf", "bf"),
        )
        if set(names) <= set(layout.names)
    )
    return make_scan(points, None, colors[0] if colors else None)


def _find_colors(extra: np.ndarray) -> np.ndarray | None:
    """The only three adjacent columns that can be RGB. Normals are negative somewhere."""
    if not extra.size:
        return None
    low, high = extra.min(axis=0), extra.max(axis=0)
    is_byte = (low >= 0) & (high <= 255) & (extra[:1000] % 1 == 0).all(axis=0)
    is_fraction = (low >= 0) & (high <= 1)
    for fits in (is_byte, is_fraction):
        usable = fits & (low < high)  # Alpha is constant.
        starts = [i for i in range(len(usable) - 2) if usable[i : i + 3].all()]
        if len(starts) == 1:
            return extra[:, starts[0] : starts[0] + 3]
    return None
