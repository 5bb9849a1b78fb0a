"""The skin of a mesh."""

from collections.abc import Callable

import cv2
import numpy as np

from skachene.io.scan import Scan, Texture
from skachene.projection.grid import Grid
from skachene.projection.raster import interpolate, rasterize
from skachene.projection.sampling import face_areas
from skachene.projection.skin import CEILING, FLOOR, Skin

_WIDEST_SEED = np.radians(11)
_HIGHEST_SEED = 1.13  # Relative to the shell.
_WRAPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "repeat": lambda u: u % 1,
    "mirror": lambda u: 1 - np.abs(u % 2 - 1),
    "clamp": lambda u: u.clip(0, 1),
}


def mesh_skin(scan: Scan, grid: Grid, shell: np.ndarray, size: float, color: bool) -> Skin:
    """Rasterise a mesh, keeping seeds that lie on the body and looking under what covers it."""
    floor = shell * np.float32(FLOOR)
    (inner, outer), (inner_face, outer_face) = rasterize(
        scan.vertices, scan.faces, grid, size, floor, _HIGHEST_SEED / FLOOR
    )
    radius, face = inner, inner_face
    layered = outer > inner * np.float32(1.0005)
    if layered.any():
        seed = layered & ~_broad(layered, grid)
        radius, face = np.where(seed, outer, inner), np.where(seed, outer_face, inner_face)
    valid = (radius > 0) & (radius < shell * np.float32(CEILING))
    seen = face[:, ::6, ::6][valid[:, ::6, ::6]]
    area = (
        np.median(face_areas(scan.vertices, scan.faces.take(seen, axis=0))) if len(seen) else np.inf
    )
    spacing = float(np.degrees(np.sqrt(2 * area) / size))
    return Skin(radius, valid, _paint(scan, grid, face) if color else None, spacing)


def _broad(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """The parts of a mask that are wider than any seed: leaves, holders and tables."""
    reach = max(1, round(_WIDEST_SEED / grid.step / 2))
    padded = np.pad(mask.view(np.uint8), ((0, 0), (0, 0), (3 * reach, 3 * reach)), "wrap")
    # The core grows back further than it shrank, to take in round rims.
    small, large = (np.ones((k * reach + 1,) * 2, np.uint8) for k in (2, 4))
    broad = np.array([cv2.dilate(cv2.erode(view, small), large) for view in padded])
    return broad[:, :, 3 * reach : -3 * reach].astype(bool)


def _paint(scan: Scan, grid: Grid, face: np.ndarray) -> np.ndarray | None:
    def blend(values: np.ndarray) -> np.ndarray:
        mesh = scan.vertices, scan.faces, values.astype(np.float32)
        angles = grid.polar_angles, grid.azimuths
        views = zip(face, grid.frames, strict=True)
        return np.concatenate([interpolate(*mesh, f, grid.center, r, *angles) for f, r in views])

    if scan.colors is None and not scan.textures:
        return None
    stacked = face.reshape(-1, grid.columns)
    color = np.full((*stacked.shape, 3), 128, "f4") if scan.colors is None else blend(scan.colors)
    if scan.uv is not None and scan.textures:
        uv = blend(scan.uv)
        for texture in scan.textures:
            where = (stacked >= texture.start) & (stacked < texture.stop)
            if where.any():
                color[where] = _sample(texture, uv, grid.columns)[where]
    return np.moveaxis(color, 2, 0).reshape(3, *grid.shape)


def _sample(texture: Texture, uv: np.ndarray, columns: int) -> np.ndarray:
    image = texture.image
    shrink = max(image.shape[:2]) // (2 * columns)
    if shrink > 1:  # Texels much finer than the pixels would alias.
        size = max(1, image.shape[1] // shrink), max(1, image.shape[0] // shrink)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    u, v = (_WRAPS[wrap](uv[..., axis]) for axis, wrap in enumerate(texture.wrap))
    x, y = u * image.shape[1] - 0.5, (1 - v) * image.shape[0] - 0.5
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
