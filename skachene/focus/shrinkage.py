"""Sparse code shrinkage: find independent components of neighbourhoods, and shrink them."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
import scipy.linalg

from skachene.focus.bands import FilterBank
from skachene.io.images.stacks import new_volume
from skachene.numerics.jit import kernel
from skachene.numerics.threads import map_threads

SEVEN_VOXELS = np.array(
    [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1], [1, 1, 2], [1, 2, 1], [2, 1, 1]]
)

_N_SAMPLES = 30_000
_N_ICA_SAMPLES = 5_000
_ICA_ITERATIONS, _ICA_TOLERANCE = 30, 1e-3
_POOL = 15  # Side of the window over which a component's local scale is measured.
_TILE = 256  # Pixels a side.
_NOISE_FLOOR = 1.1  # Above 1, because a window of pure noise often measures more than 1.


@dataclass(frozen=True)
class Filters:
    """Analysis and synthesis filters, each ``(components, voxels)``, for noise of variance 1."""

    analysis: np.ndarray
    synthesis: np.ndarray
    variances: np.ndarray


def shrink_volume(
    volume: np.ndarray,
    sigma: float,
    offsets: np.ndarray,
    *,
    n_bands: int,
    local: bool,
    remove_common: bool,
    rng: np.random.RandomState,
) -> None:
    """Denoise a ``(Z, H, W)`` volume in place, in each band of spatial frequency.

    ``offsets`` are the ``(frame, row, column)`` of a neighbourhood's voxels from its corner, in an
    order that, reversed, turns the neighbourhood about its middle.
    """
    bank = FilterBank(volume.shape[1:], n_bands)
    bands = bank.split(volume)
    lags = offsets[:, None] - offsets
    for index, correlation in enumerate(bank.correlations(lags[..., 1:])):
        band, is_coarsest = bands[index], index == len(bands) - 1
        mean = np.float32(band.mean() if is_coarsest else 0)
        if mean:
            band -= mean
        noise = sigma**2 * correlation * (lags[..., 0] == 0)  # Frames have independent noise.
        filters = fit_filters(sample_vectors(band, offsets, rng), noise, band.size, rng)
        if remove_common and is_coarsest:
            filters, mean = _without_common(filters), np.float32(0)
        ends = fit_ends(band, offsets[:, 0].max() // 2, rng)
        bands[index] = _filter_tiles(band, ends, offsets, filters, local)
        if mean:
            bands[index] += mean
    bank.merge(bands, volume)


def _filter_tiles(
    band: np.ndarray, ends: np.ndarray, offsets: np.ndarray, filters: Filters, local: bool
) -> np.ndarray:
    """`apply_filters` in tiles that fit the processor's cache, and overlap by all that they see."""
    out, halo = new_volume(band.shape), _POOL // 2 + offsets[:, 1:].max()

    def filter_tile(rows: tuple[int, int], columns: tuple[int, int]) -> None:
        top, left = max(rows[0] - halo, 0), max(columns[0] - halo, 0)
        tile = band[:, top : rows[1] + halo, left : columns[1] + halo].copy()
        apply_filters(extend_ends(tile, ends), offsets, filters, local)
        own = out[:, slice(*rows), slice(*columns)]
        own[:] = tile[:, rows[0] - top :, columns[0] - left :][:, : own.shape[1], : own.shape[2]]

    if len(filters.analysis):
        edges = (np.linspace(0, n, math.ceil(n / _TILE) + 1).astype(int) for n in band.shape[1:])
        map_threads(filter_tile, *zip(*product(*map(pairwise, edges)), strict=True))
    return out


def sample_vectors(
    volume: np.ndarray, offsets: np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    """Neighbourhoods at random places, one a row."""
    room = np.subtract(volume.shape, offsets.max(axis=0))
    corners = rng.randint(0, room, (_N_SAMPLES, 3))
    starts, steps = (np.ravel_multi_index(at.T, volume.shape) for at in (corners, offsets))
    return volume.reshape(-1)[np.sort(starts)[:, None] + steps].astype(float)


def fit_filters(
    vectors: np.ndarray, noise: np.ndarray, n_voxels: int, rng: np.random.RandomState
) -> Filters:
    """Find the independent components of ``vectors``, whose noise has the covariance ``noise``.

    Directions that hold only noise are dropped. The vectors were drawn from ``n_voxels``.
    """
    variances, basis = scipy.linalg.eigh(_moments(vectors), noise)
    # The Marchenko-Pastur bound on pure noise, counting only vectors that do not overlap.
    # Most directions hold only noise, so their median corrects a small error in its level.
    bound = (1 + np.sqrt(len(noise) / min(len(vectors), n_voxels / len(noise)))) ** 2
    keep = variances > 1.02 * bound * np.clip(np.median(variances), 1, 1.2)
    variances, analysis = variances[keep], basis[:, keep].T
    synthesis = analysis @ noise
    if len(analysis) > 1:
        whitened = vectors[:: _N_SAMPLES // _N_ICA_SAMPLES] @ analysis.T / np.sqrt(variances)
        unmixing = fast_ica(whitened, rng) / np.sqrt(variances)
        # Hyvärinen makes the unmixing orthogonal, so that the noise stays white.
        rotation = scipy.linalg.polar(unmixing)[0]
        analysis, synthesis = rotation @ analysis, rotation @ synthesis
        variances = rotation**2 @ variances
    return Filters(analysis.astype(np.float32), synthesis.astype(np.float32), variances)


def fast_ica(whitened: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """The unmixing matrix of Hyvärinen's symmetric FastICA, with the log cosh contrast."""
    unmixing = scipy.linalg.polar(rng.normal(size=(whitened.shape[1],) * 2))[0]
    # Gaussian directions never settle, and any rotation of them serves as well.
    for _ in range(_ICA_ITERATIONS):
        sources = np.tanh(whitened @ unmixing.T)
        slopes = 1 - np.square(sources).mean(axis=0)
        update = sources.T @ whitened / len(whitened) - slopes[:, None] * unmixing
        unmixing, previous = scipy.linalg.polar(update)[0], unmixing
        if np.abs((unmixing * previous).sum(axis=1)).min() > 1 - _ICA_TOLERANCE:
            break
    return unmixing


def fit_ends(volume: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    """The matrix that predicts ``count`` frames from the ``count`` before them."""
    if not count:
        return np.zeros((0, 0), np.float32)
    column = np.indices((2 * count, 1, 1)).reshape(3, -1).T
    moments = _moments(sample_vectors(volume, column, rng))
    taps = np.linalg.lstsq(moments[:count, :count], moments[:count, count:], rcond=1e-8)[0]
    return taps.T.astype(np.float32)


def extend_ends(volume: np.ndarray, taps: np.ndarray) -> list[np.ndarray]:
    """The frames of a volume, with more at each end that are linear predictions.

    Without them the ends would be smoothed less than the middle, and would look sharper.
    """
    before = np.tensordot(taps[::-1, ::-1].copy(), volume[: len(taps)], 1)
    after = np.tensordot(taps, volume[len(volume) - len(taps) :], 1)
    return [*before, *volume, *after]


def apply_filters(
    frames: list[np.ndarray], offsets: np.ndarray, filters: Filters, local: bool
) -> None:
    """Shrink every neighbourhood's components, and average the overlapping estimates in place."""
    n_frames, (rows, columns) = len(frames), frames[0].shape
    length, top, left = offsets.max(axis=0)
    shape = rows + 2 * top + 1, columns + 2 * left
    # Rings of the frames under the filters. Each is flat, so a neighbour is a fixed step away.
    source, total = np.zeros((2, length + 1, shape[0] * shape[1]), np.float32)
    components = np.empty((len(filters.analysis), rows + top, shape[1]), np.float32)
    flat = components.reshape(len(components), (rows + top) * shape[1])
    counts = np.zeros(n_frames, np.float32)
    last = n_frames - length - 1
    stride = max(1, length // 6)  # Long neighbourhoods overlap so much that a few are enough.
    for end in range(n_frames + length):
        start = end - length
        if end < n_frames:
            padded = cv2.copyMakeBorder(frames[end], top, top + 1, left, left, cv2.BORDER_REFLECT)
            source[end % len(source)] = padded.ravel()
        if 0 <= start <= last and (start % stride == 0 or start == last):
            # Every other neighbourhood is read backwards, or lopsided filters would move the focus.
            at = offsets[::-1] if start // stride % 2 else offsets
            slots, steps = (start + at[:, 0]) % len(source), at[:, 1] * shape[1] + at[:, 2]
            _analyze(source, slots, steps, filters.analysis, flat)
            for component, variance in zip(components, filters.variances, strict=True):
                if local:
                    nearby = cv2.sqrBoxFilter(component, cv2.CV_32F, (_POOL, _POOL))
                    _shrink_locally(component.ravel(), nearby.ravel())
                else:
                    component[:] = shrink_laplacian(component, variance)
            _synthesize(flat, slots, steps, filters.synthesis, total)
            np.add.at(counts, start + offsets[:, 0], 1)
        if start >= 0:
            done = total[start % len(total)].reshape(shape)
            frames[start][:] = done[top : top + rows, left : left + columns] / counts[start]
            done[:] = 0


def shrink_laplacian(values: np.ndarray, variance: float) -> np.ndarray:
    """The most probable Laplacian source of values that have Gaussian noise of variance 1.

    ``variance`` is that of the noisy values, so the source's is less by 1.
    """
    threshold = float(np.sqrt(2 / (variance - 1)))
    return values - np.clip(values, -threshold, threshold)


@kernel
def _shrink_locally(values: np.ndarray, variances: np.ndarray) -> None:
    """Apply the Wiener gain for noise of variance 1."""
    floor = np.float32(_NOISE_FLOOR)
    for i in range(len(values)):
        values[i] -= values[i] * floor / max(variances[i], floor)


@kernel
def _analyze(
    source: np.ndarray, slots: np.ndarray, steps: np.ndarray, taps: np.ndarray, out: np.ndarray
) -> None:
    for first in range(0, out.shape[1], 2048):  # Pieces that stay in the processor's cache.
        for c in range(len(taps)):
            piece = out[c, first : first + 2048]
            for i in range(len(piece)):
                piece[i] = 0
            for k in range(len(slots)):
                voxels, tap = source[slots[k], first + steps[k] :], taps[c, k]
                for i in range(len(piece)):
                    piece[i] += tap * voxels[i]


@kernel
def _synthesize(
    components: np.ndarray, slots: np.ndarray, steps: np.ndarray, taps: np.ndarray, out: np.ndarray
) -> None:
    for first in range(0, components.shape[1], 2048):
        for k in range(len(slots)):
            voxels = out[slots[k], first + steps[k] :]
            for c in range(len(taps)):
                piece, tap = components[c, first : first + 2048], taps[c, k]
                for i in range(len(piece)):
                    voxels[i] += tap * piece[i]


def _moments(vectors: np.ndarray) -> np.ndarray:
    """The second moments of vectors read both forwards and backwards."""
    moments = vectors.T @ vectors / len(vectors)
    return (moments + moments[::-1, ::-1]) / 2


def _without_common(filters: Filters) -> Filters:
    """Drop what a neighbourhood's voxels have in common, which leaves its edges."""
    synthesis = filters.synthesis - filters.synthesis.mean(axis=1, keepdims=True)
    return Filters(filters.analysis, synthesis, filters.variances)
