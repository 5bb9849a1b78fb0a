"""Write a focus map as files that other programs open."""

import os
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from skachene.focus.map import FocusMap, to_integers
from skachene.focus.smoothing import reduced, resize
from skachene.io.files.atomic import atomic_path
from skachene.io.images.marked import DEPTH_FILES
from skachene.numerics.threads import map_threads

_PANEL = 640  # The longer side of each picture in the preview, in pixels.


def file_names(mesh: bool) -> list[str]:
    """The files that `write_focus_map` writes."""
    return [*DEPTH_FILES, *["surface.ply"] * mesh]


def write_focus_map(
    surface: FocusMap, folder: str | os.PathLike[str], *, mesh: bool = False, bits: int = 8
) -> None:
    """Write depth, confidence, the sharp image and a preview into ``folder``: all, or none.

    Parameters
    ----------
    surface : FocusMap
    folder : path-like
    mesh : bool, default=False
        Also write `FocusMap.to_mesh` as a PLY file.
    bits : {8, 16}, default=8
        Of the all-in-focus image.
    """
    import tifffile

    writers = (
        lambda path: tifffile.imwrite(path, surface.depth),
        lambda path: tifffile.imwrite(path, surface.confidence),
        lambda path: path.write_bytes(_png(to_integers(surface.all_in_focus, bits))),
        lambda path: path.write_bytes(_png(_preview(surface))),
        lambda path: surface.to_mesh().export(path),
    )
    with ExitStack() as pending:
        paths = [pending.enter_context(atomic_path(Path(folder, n))) for n in file_names(mesh)]
        map_threads(lambda write, path: write(path), writers[: len(paths)], paths)


def _png(image: np.ndarray) -> bytes:
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", pixels)[1].tobytes()


def _preview(surface: FocusMap) -> np.ndarray:
    """The sharp image, the depth and the confidence side by side, each with a caption."""
    assert surface.color is not None
    size = reduced(surface.size, max(surface.size) / _PANEL)
    depth = resize(surface.depth, size)
    near, far = np.quantile(depth, [0.005, 0.995])
    nearness = np.clip((far - depth) / (far - near or 1), 0, 1)
    colored = cv2.applyColorMap((255 * nearness).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    sure = (255 * resize(surface.confidence, size)).astype(np.uint8)
    panels = {
        "All in focus": resize(surface.color, size),
        f"Depth: {near:.4g} (yellow) to {far:.4g}": cv2.cvtColor(colored, cv2.COLOR_BGR2RGB),
        "Confidence: 0 (black) to 1": cv2.cvtColor(sure, cv2.COLOR_GRAY2RGB),
    }
    framed = []
    for caption, panel in panels.items():
        margins = (32, 4), (4, 4 + max(0, _PANEL // 2 - size[1])), (0, 0)
        framed.append(np.pad(panel, margins, constant_values=255))
        cv2.putText(framed[-1], caption, (6, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0))
    return np.hstack(framed)
