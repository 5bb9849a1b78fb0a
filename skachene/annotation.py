"""Label scans in a 2D tool: export their maps, and convert the labels to 3D."""

import os
import warnings
from pathlib import Path

from tqdm import tqdm

from skachene.errors import InputError
from skachene.io.files.folders import Paths
from skachene.io.find import fruit_name, name_scans
from skachene.io.labels.maps import is_map_of, write_map
from skachene.io.labels.pairing import load_labels
from skachene.io.labels.write import is_replaceable, points_version, write_points
from skachene.results.status import Reason


def export_maps(
    scans: Paths, folder: str | os.PathLike[str], *, delta: float = 0.5, progress: bool = False
) -> dict[Path, Path | None]:
    """Write the map of each scan ``a/b.stl`` as the image ``folder/a/b.stl.png``.

    Maps that are already there are kept, since labels may have been made on them.

    Parameters
    ----------
    scans : path or list of paths
    folder : path
    delta : float, default=0.5
        Degrees between pixels.
    progress : bool, default=False
        Whether to show a progress bar if standard error is a terminal.

    Returns
    -------
    dict
        Each scan's image, or None, with a warning, if the scan could not be exported.
    """
    from skachene.projection.projector import SphericalProjector

    projector = SphericalProjector(delta=delta, cache=False)
    images: dict[Path, Path | None] = {}
    names = name_scans(scans)
    for scan, name in tqdm(names.items(), unit="scan", disable=None if progress else True):
        image = images[scan] = Path(folder) / f"{name}.png"
        try:
            (surface,) = projector.transform([scan])
            if Reason("several_fruit") in surface.concerns:
                warnings.warn(f"{scan}: only its largest fruit is on the map.", stacklevel=2)
            if not image.exists():
                write_map(image, surface)
            elif not is_map_of(image, surface):
                raise InputError(
                    f"{image}: it is not this map, and labels may depend on it; use another folder."
                )
        except InputError as error:
            warnings.warn(f"Not exported: {error}", stacklevel=2)
            images[scan] = None
    return images


def convert_labels(
    scans: Paths,
    labels: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    maps: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Write the labels of each scan ``a/b.stl`` as the 3D points ``folder/a/b.stl.csv``.

    The other parameters are those of :func:`skachene.io.load_labels`. Nothing is written if a file
    with other content is in the way. Returns the files.
    """
    names = name_scans(scans)
    paths, keypoints = load_labels(scans, labels, maps=maps)
    files = [Path(folder) / f"{fruit_name(names, path)}.csv" for path in paths]
    for file, points in zip(files, keypoints, strict=True):
        if not is_replaceable(file, {points_version(points)}.__contains__):
            raise InputError(f"{file}: it exists and holds other points; use another folder.")
    for file, points in zip(files, keypoints, strict=True):
        write_points(file, points)
    return files
