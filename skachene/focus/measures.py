"""Focus measures. Each gives an energy: a sum of squares that peaks where a pixel is sharp."""

from collections.abc import Callable

import cv2
import numpy as np
import scipy

from skachene.focus.shrinkage import SEVEN_VOXELS


def modified_laplacian(frame: np.ndarray) -> np.ndarray:
    """Nayar's ``|Ixx| + |Iyy|``, squared."""
    total = np.abs(cv2.Sobel(frame, -1, 2, 0, ksize=1))
    total += np.abs(cv2.Sobel(frame, -1, 0, 2, ksize=1))
    return np.square(total, out=total)


def tenenbaum(frame: np.ndarray) -> np.ndarray:
    """The squared length of the Sobel gradient."""
    return np.square(cv2.Sobel(frame, -1, 1, 0)) + np.square(cv2.Sobel(frame, -1, 0, 1))


def grey_level_variance(frame: np.ndarray) -> np.ndarray:
    """The variance of each 3 × 3 window."""
    exact = frame.astype(float)  # The two means nearly cancel.
    variance = cv2.blur(np.square(exact), (3, 3)) - np.square(cv2.blur(exact, (3, 3)))
    return np.maximum(variance, 0).astype(np.float32)


def sff_pca(volume: np.ndarray) -> np.ndarray:
    """SFF.PCA: the first principal component of each 3 × 3 window's cosine amplitudes."""
    basis = scipy.fft.dctn(np.eye(9).reshape(9, 3, 3), axes=(1, 2), norm="ortho").reshape(9, 9)
    window = np.indices((1, 3, 3)).reshape(3, -1).T + np.array([1, 0, 0])
    alternating = basis[:, 1:].astype(np.float32)
    return _first_component(volume, window, lambda vectors: np.abs(vectors @ alternating))


def first_component(volume: np.ndarray) -> np.ndarray:
    """Swain and Pati's measure: the first principal component of the seven-voxel vectors."""
    without_common = (np.eye(7) - 1 / 7).astype(np.float32)
    return _first_component(volume, SEVEN_VOXELS, lambda vectors: vectors @ without_common)


FRAME_MEASURES = {
    "modified_laplacian": modified_laplacian,
    "tenenbaum": tenenbaum,
    "variance": grey_level_variance,
}
DEFAULT_MEASURE = "modified_laplacian"
VOLUME_MEASURES = {"sff_pca": sff_pca, "first_component": first_component}
MEASURES = (*FRAME_MEASURES, *VOLUME_MEASURES)
# The textbook sums these over a window as they are, and the others' square roots.
SUMS_OF_SQUARES = "tenenbaum", "variance"


def focus_energy(volume: np.ndarray, measure: str) -> np.ndarray:
    """Apply the measure called ``measure`` to a grey ``(Z, H, W)`` volume."""
    if measure in VOLUME_MEASURES:
        return VOLUME_MEASURES[measure](volume)
    energy = np.empty_like(volume)
    for frame, out in zip(volume, energy, strict=True):
        out[:] = FRAME_MEASURES[measure](frame)
    return energy


def _first_component(
    volume: np.ndarray, offsets: np.ndarray, features: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Project each pixel's ``(Z, features)`` table on its own first principal axis, and square."""
    n_frames, rows, columns = volume.shape
    padded = np.pad(volume, 1, mode="reflect")
    energy = np.empty_like(volume)
    for row in range(rows):
        voxels = [padded[z : z + n_frames, row + y, x : x + columns].T for z, y, x in offsets]
        table = features(np.stack(voxels, axis=-1))
        axes = np.linalg.eigh(table.transpose(0, 2, 1) @ table)[1][..., -1:]
        energy[:, row] = np.square(table @ axes)[..., 0].T
    return energy
