"""The strawberry scans and labels of the counting paper, from a local copy."""

import os
import warnings
from collections import defaultdict
from pathlib import Path, PureWindowsPath

import numpy as np

from skachene.errors import InputError
from skachene.io.files.folders import walk
from skachene.io.find import find_scans
from skachene.io.labels.names import UnpairedWarning
from skachene.io.labels.read import read_labels
from skachene.keypoints import Band, KeypointList, Keypoints
from skachene.projection.projector import SphericalProjector

# The authors labelled images of 950 rows and 3600 columns, cut from a full sphere of such pixels.
_PIXEL_DEGREES = 0.1
_IMAGE_SIZE = (950, 3600)
_BAND_DEGREES = (45.0, 140.0)
_LABEL_FILE = "via_region_data.csv"
_RECONSTRUCTION = "Poisson_8"


def load_dryad(
    folder: str | os.PathLike[str], labels: str | os.PathLike[str] | None = None
) -> tuple[list[Path], KeypointList]:
    """Load the labelled scans of the counting paper.

    The scans (Durand-Petiteville, Sadowski and Vougioukas, 2018) are at
    https://doi.org/10.25338/B8V308, and the labels (Le Louëdec and Cielniak) are linked from
    https://github.com/lelouedec/PhD_3DPerception. Nothing is downloaded. The loader is tested on
    simulated files of that layout, not on the originals.

    Parameters
    ----------
    folder : path
        Holds scans such as ``Scans_01/Poisson_8/0400.stl``.
    labels : path, optional
        The authors' ``via_region_data.csv``. The default is the file of that name in ``folder``.

    Returns
    -------
    paths : list of Path
        The labelled scans, in name order. Labels without a scan get a warning.
    keypoints : KeypointList
        Each scan's distinct points, on its surface. Their ``region`` is the labelled band, from 45°
        to 140° from the file's +z axis, and training and scoring ignore the rest.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder.")
    labels = labels or _find_label_file(folder)
    scans = defaultdict(list)
    for path in find_scans(folder):
        scans[path.stem].append(path)

    paths, keypoints, missing = [], KeypointList(), []
    for image, pixels in sorted(read_labels(labels).items()):
        if not image or pixels.shape[1] != 2:
            raise InputError(f"{labels}: it is not a label file from VGG Image Annotator.")
        if ((pixels < -1) | (pixels > _IMAGE_SIZE)).any():
            raise InputError(f"{labels}: a point of {image} is outside 3600 × 950 pixels.")
        found = scans[PureWindowsPath(image).stem]
        found = [path for path in found if path.parent.name == _RECONSTRUCTION] or found
        if len(found) > 1:
            raise InputError(f"{labels}: {image} could be {found[0]} or {found[1]}.")
        if found:
            paths.append(found[0])
            keypoints.append(_place(found[0], np.unique(pixels, axis=0)))
        else:
            missing.append(image)
    if not paths:
        raise InputError(f"{folder}: it holds none of the scans that {labels} labels.")
    if missing:
        message = f"Not used: {folder} has no scan for the labels of {', '.join(missing)}."
        warnings.warn(message, UnpairedWarning, stacklevel=2)
    return paths, keypoints


def _find_label_file(folder: Path) -> Path:
    found = [path for path in walk(folder, [".csv"]) if path.name.lower() == _LABEL_FILE]
    if len(found) != 1:
        raise InputError(f"{folder}: it holds {len(found)} files called {_LABEL_FILE}; name one.")
    return found[0]


def _place(scan: Path, pixels: np.ndarray) -> Keypoints:
    """Follow each pixel's ray from the paper's centre to the surface."""
    first, last = _BAND_DEGREES
    roi = ((first - 2) / 180, (last + 2) / 180)  # A margin, for labels on the band's edge.
    projector = SphericalProjector(roi=roi, channels=["radius"], center="centroid", cache=False)
    (surface,) = projector.transform([scan])
    degrees = (pixels + 0.5) * _PIXEL_DEGREES + (first, -180)
    # Rounding must not put a label on the image's edge outside its own band.
    degrees[:, 0] = degrees[:, 0].clip(first + 1e-6, last - 1e-6)
    polar, azimuth = np.radians(degrees).T
    rays = np.c_[np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)]
    center = surface.geometry.center
    points = surface.to_points(surface.to_pixels(center + rays * np.median(surface.height)))
    return Keypoints(points, Band(tuple(center), (0.0, 0.0, 1.0), _BAND_DEGREES))
