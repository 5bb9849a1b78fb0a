"""A scan's skin as one upright latitude-longitude picture, in which each place appears once."""

from dataclasses import dataclass

import cv2
import numpy as np

from skachene.counting.detection import Detection
from skachene.errors import InputError
from skachene.projection.geometry import SphericalGeometry
from skachene.projection.grid import Grid, unit_vectors
from skachene.surface.shading import shade_relief


@dataclass(frozen=True, eq=False)
class Globe:
    """A fruit with its tip at -z and a mean radius of 1.

    Row 0 begins at +z and column 0 at azimuth -π, so the picture shows the skin from outside.

    Attributes
    ----------
    center, frame, size
        A scan's point ``p`` is ``frame @ (p - center) / size`` on the globe.
    radius, relief : ndarray of float32, shape (H, 2 * H)
    valid : ndarray of bool, shape (H, 2 * H)
        Where the skin was seen. Elsewhere ``radius`` follows the fruit's smooth shape.
    color : ndarray of uint8, shape (H, 2 * H, 3), or None
    """

    center: np.ndarray
    frame: np.ndarray
    size: float
    radius: np.ndarray
    relief: np.ndarray
    valid: np.ndarray
    color: np.ndarray | None

    @classmethod
    def from_detection(cls, detection: Detection, rows: int = 360) -> "Globe":
        """Resample a projected scan, taking each place from the view that shows it best."""
        surface, geometry = detection.surface, detection.surface.geometry
        if not isinstance(geometry, SphericalGeometry):
            raise InputError(f"{surface.name}: it is not a 3D scan, so it cannot be shown in 3D.")
        body = geometry.body
        frame = detection.whole.frame if detection.whole else None
        frame = body.upright_frame() if frame is None else frame
        grid = Grid(geometry.center, frame[None], 0.0, rows, 2 * rows)
        directions = grid.directions(np.indices(grid.shape[1:], dtype=float).reshape(2, -1).T)
        pixels = surface.to_pixels(geometry.center + body.size * directions)
        mapped = ~np.isnan(pixels[:, 0]).reshape(rows, -1)
        row, column = np.nan_to_num(pixels.T).astype(np.float32).reshape(2, rows, -1)
        row = row.clip(0, surface.size[0] - 1)

        def resample(image: np.ndarray) -> np.ndarray:
            return cv2.remap(image, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

        radius = resample((geometry.radius / body.size).astype(np.float32))
        return cls(
            center=geometry.center,
            frame=frame,
            size=body.size,
            radius=radius if mapped.all() else np.where(mapped, radius, grid.shell(body)[0]),
            relief=resample(shade_relief(surface)),
            valid=mapped & (resample(surface.valid.astype(np.float32)) > 0.5),
            color=None if surface.color is None else resample(surface.color),
        )

    def place(self, points: np.ndarray) -> np.ndarray:
        """Convert ``(n, 3)`` points from the scan's coordinates to the globe's."""
        return (points - self.center) @ self.frame.T / self.size

    def shell(self, stride: int) -> np.ndarray:
        """The skin as ``(n, 3)`` points, at every ``stride``-th row and column."""
        grid = self._grid
        angles = np.meshgrid(grid.polar_angles[::stride], grid.azimuths[::stride], indexing="ij")
        return (unit_vectors(*angles) * self.radius[::stride, ::stride, None]).reshape(-1, 3)

    def sample(self, image: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Interpolate one of the globe's images in the directions of ``(3, m, n)`` points."""
        x, y, z = points.astype(np.float32, copy=False)
        rows = len(self.radius)
        ring, azimuth = cv2.magnitude(x, y), np.arctan2(y, x)
        row = (np.arctan2(ring, z) * (rows / np.pi) - 0.5).clip(0, rows - 1)
        column = azimuth * (rows / np.pi) + (rows - 0.5)
        return cv2.remap(image, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    def normals(self, blur: float) -> np.ndarray:
        """``(H, 2 * H, 3)`` outward unit normals, of the skin blurred by ``blur`` degrees."""
        grid = self._grid
        south, east = (s[0] for s in grid.slopes(grid.blur(np.log(self.radius)[None], blur)))
        theta, phi = grid.polar_angles.astype(np.float32)[:, None], grid.azimuths.astype(np.float32)
        outward = np.sin(theta) - south * np.cos(theta)
        x, y = (
            outward * np.cos(phi) + east * np.sin(phi),
            outward * np.sin(phi) - east * np.cos(phi),
        )
        normals = np.stack([x, y, np.cos(theta) + south * np.sin(theta)], axis=-1)
        return normals / np.sqrt(1 + south * south + east * east)[..., None]

    @property
    def _grid(self) -> Grid:
        return Grid(np.zeros(3), np.eye(3)[None], 0.0, *self.radius.shape)
