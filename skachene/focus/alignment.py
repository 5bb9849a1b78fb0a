"""Find how a stack's frames are shifted, turned and scaled, and how their exposure differs."""

import math

import cv2
import numpy as np

from skachene.focus.smoothing import reduced, resize
from skachene.numerics.jit import kernel

_THUMBNAIL_PIXELS = 50_000, 250_000  # For the longest stacks and for the shortest.
_TILES = 6  # A side. The tiles' disagreement gives each motion its standard error.
_VISIBLE = 0.4  # Pixels. A smaller motion does less harm than resampling would.
_SIGNIFICANT = 7.0  # Standard errors.


def estimate_motion(grey: np.ndarray) -> np.ndarray | None:
    """Similarity transforms ``(Z, 3, 3)`` from the middle frame's ``(x, y)`` to each frame's.

    Neighbouring frames are compared, since they have nearly the same blur. Blur and noise alone
    suggest small motions too, but not the same one in each part of the picture. So the result is
    None unless some frame has moved by more than chance explains.
    """
    n_frames, *size = grey.shape
    budget = np.clip(3e6 / n_frames, *_THUMBNAIL_PIXELS)
    shape = reduced(grey.shape[1:], max(1, np.ceil(np.sqrt(np.prod(size) / budget))))
    if min(shape) < 4 * _TILES:
        return None
    chain, errors = [np.eye(3)], [np.zeros((_TILES**2, 4))]
    anchor = _pyramid(resize(grey[0], shape))
    contrasts = grey[:, ::4, ::4].std(axis=(1, 2))
    for frame, contrast in zip(grey[1:], contrasts[1:], strict=True):
        link, influence = np.eye(3), np.zeros_like(errors[0])
        if contrast > 0.2 * np.median(contrasts):  # The chain steps over a misfired flash.
            pyramid = _pyramid(resize(frame, shape))
            link, influence = _register(anchor, pyramid)
            anchor = pyramid
        chain.append(link @ chain[-1])
        # Summed by tile, so that a frame's noise cancels between its two links, as it does in fact.
        errors.append(errors[-1] + influence)
    middle = n_frames // 2
    motion = np.array(chain) @ np.linalg.inv(chain[middle])
    variances = np.square(np.array(errors) - errors[middle]).sum(axis=1)

    radius = math.hypot(*shape) / 2
    about_centre = np.linalg.inv(_centring(shape)) @ motion @ _centring(shape)
    parameters = (about_centre - np.eye(3))[:, [0, 1, 0, 1], [2, 2, 0, 0]] * [1, 1, radius, radius]
    visible = _VISIBLE * shape[0] / size[0]
    is_sure = np.abs(parameters) > np.maximum(visible, _SIGNIFICANT * np.sqrt(variances))
    # A rail rarely turns, and not every lens breathes: leave out the kinds that were not seen.
    parameters *= [is_sure[:, :2].any(), is_sure[:, :2].any(), *is_sure[:, 2:].any(axis=0)]
    if parameters[:, 2].any():
        parameters[:, 2] *= _true_share_of_zoom(grey, parameters, shape)
    if np.abs(parameters).max() < visible:
        return None
    motion = np.array([_similarity(frame, shape) for frame in parameters])
    return rescale_motion(motion, shape, grey.shape[1:])


def rescale_motion(motion: np.ndarray, old: tuple[int, ...], new: tuple[int, ...]) -> np.ndarray:
    """Express transforms between frames of shape ``old`` for the same frames resized to ``new``."""
    y, x = new[0] / old[0], new[1] / old[1]
    zoom = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return zoom @ motion @ np.linalg.inv(zoom)


def warp(frame: np.ndarray, transform: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Resample a frame so that it lies on the middle frame."""
    return cv2.warpAffine(
        frame,
        transform[:2],
        (frame.shape[1], frame.shape[0]),
        flags=method | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def common_window(motion: np.ndarray | None, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of the middle frame that every frame shows."""
    if motion is None:
        return slice(0, shape[0]), slice(0, shape[1])
    right, bottom = shape[1] - 1, shape[0] - 1
    x, y, _ = np.moveaxis(
        np.linalg.inv(motion) @ [[0, right, 0, right], [0, 0, bottom, bottom], [1, 1, 1, 1]], 1, 0
    )
    return (
        slice(round(y[:, :2].max()), max(0, round(y[:, 2:].min()) + 1)),
        slice(round(x[:, ::2].max()), max(0, round(x[:, 1::2].min()) + 1)),
    )


def estimate_gains(grey: np.ndarray) -> np.ndarray:
    """The factors that give aligned frames the same exposure. Defocus keeps a frame's mean."""
    means = grey.mean(axis=(1, 2))
    usual = np.median(means)
    # A mean near zero says nothing of exposure, and less than 1% is no more than blur explains.
    if usual <= 0.1 * grey[len(grey) // 2].std() or np.abs(means - usual).max() < 0.01 * usual:
        return np.ones(len(grey), np.float32)
    return usual / np.clip(means, usual / 4, usual * 4)


def _true_share_of_zoom(grey: np.ndarray, parameters: np.ndarray, shape: tuple[int, ...]) -> float:
    """The share of the zoom that makes distant frames most alike.

    From one frame to the next, focus travelling down a dome looks just like a zoom.
    """
    some = np.unique(np.linspace(0, len(grey) - 1, 12).astype(int))
    half = reduced(shape, 2)
    frames = [cv2.GaussianBlur(resize(grey[i], half), (0, 0), 1) for i in some]
    inner = tuple(slice(side // 8, -(side // 8)) for side in half)
    shares, spreads = np.linspace(0, 1, 9), []
    for share in shares:
        motion = np.array([_similarity(parameters[i] * [1, 1, share, 1], shape) for i in some])
        moved = np.array(
            [
                warp(frame, transform, cv2.INTER_CUBIC)[inner]
                for frame, transform in zip(
                    frames, rescale_motion(motion, shape, half), strict=True
                )
            ]
        )
        spreads.append((moved * estimate_gains(moved)[:, None, None]).var(axis=0).mean())
    return float(shares[np.argmin(spreads)]) if min(spreads) < 0.995 * spreads[0] else 0.0


def _pyramid(frame: np.ndarray) -> list[np.ndarray]:
    levels = [frame]
    while min(levels[-1].shape) >= 8 * _TILES:
        levels.append(cv2.pyrDown(levels[-1]))
    return [cv2.GaussianBlur(level, (0, 0), 1.2) for level in levels]


def _register(fixed: list[np.ndarray], moving: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Newton from coarse to fine: the transform, and each tile's influence on it."""
    transform, influence = _first_guess(fixed[-1], moving[-1]), np.zeros((_TILES**2, 4))
    for level in reversed(range(len(fixed))):
        target, trial = fixed[level], transform
        for _ in range(10 if level else 4):
            sums = np.zeros((_TILES**2, 10, 10))
            likeness = _normal_equations(target, warp(moving[level], trial), trial, sums)
            step, trial_influence = _solve(sums)
            trial = trial @ _similarity(step, target.shape)
            if np.abs(step).max() < (0.1 if level else 0.05):
                break
        if likeness > 0.7:  # Otherwise this level shows mostly noise, and is passed over.
            transform, influence = trial, trial_influence * 2**level / likeness
        if level:
            transform = transform * [[1, 1, 2], [1, 1, 2], [1, 1, 1]]
    return transform, influence


def _first_guess(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """No motion, unless a jump of up to a fifth of the frame matches far better."""
    top, left = (side // 5 for side in fixed.shape)
    scores = cv2.matchTemplate(moving, fixed[top:-top, left:-left], cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if best < 0.8 or scores[top, left] > best - 0.2:
        return np.eye(3)
    return np.array([[1.0, 0, x - left], [0, 1, y - top], [0, 0, 1]])


def _solve(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The motion that best explains the tiles' normal equations, and each tile's influence."""
    # Each tile has its own light and blur, so those terms are taken out first.
    sums = sums[:, :5, :5] - sums[:, :5, 5:] @ _invert(sums[:, 5:, 5:]) @ sums[:, 5:, :5]
    for _ in range(2):
        total = sums.sum(axis=0)
        inverse = _invert(total[:4, :4])
        fit = np.append(-inverse @ total[:4, 4], 1)
        influence = (sums @ fit)[:, :4] @ inverse
        # A tile counts for less where the model fits badly, as at the edge of a near object.
        misfits = np.abs(sums @ fit @ fit)
        sums = sums / (1 + misfits / (2 * np.median(misfits) + 1e-30))[:, None, None]
    return np.clip(fit[:4], -2, 2), influence


def _invert(matrices: np.ndarray) -> np.ndarray:
    """Invert normal equations of any units, damped so that a blank frame gives no motion."""
    scales = np.sqrt(np.abs(np.diagonal(matrices, axis1=-2, axis2=-1))) + 1e-30
    units = scales[..., None] * scales[..., None, :]
    return np.linalg.inv(matrices / units + 1e-6 * np.eye(units.shape[-1])) / units


def _centring(shape: tuple[int, ...]) -> np.ndarray:
    return np.array([[1, 0, (shape[1] - 1) / 2], [0, 1, (shape[0] - 1) / 2], [0, 0, 1]])


def _similarity(parameters: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From the shift in x and y, the zoom and the turn, each in pixels at a corner."""
    x, y = parameters[:2]
    zoom, turn = parameters[2:] / (math.hypot(*shape) / 2)
    about_centre = np.array([[1 + zoom, -turn, x], [turn, 1 + zoom, y], [0, 0, 1]])
    return _centring(shape) @ about_centre @ np.linalg.inv(_centring(shape))


@kernel
def _normal_equations(
    fixed: np.ndarray, moved: np.ndarray, transform: np.ndarray, sums: np.ndarray
) -> float:
    """Sum each tile's products of four motions, the difference, gain, offset and three of blur.

    Returns how alike the frames' gradients are: 1 if they are the same, 0 if they are only noise.
    """
    rows, columns = fixed.shape
    radius = (rows**2 + columns**2) ** 0.5 / 2
    terms = np.empty(10)
    shared, power = 0.0, 1e-30
    for y in range(2, rows - 2):
        for x in range(2 + y % 2, columns - 2, 2):  # The frames are smooth, so half are enough.
            u = transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]
            v = transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]
            if not (1 <= u <= columns - 2 and 1 <= v <= rows - 2):
                continue
            # With the mean of both frames' gradients, a change of blur looks like no motion.
            left, right = fixed[y, x - 1] + moved[y, x - 1], fixed[y, x + 1] + moved[y, x + 1]
            up, down = fixed[y - 1, x] + moved[y - 1, x], fixed[y + 1, x] + moved[y + 1, x]
            dx, dy = (right - left) / 4, (down - up) / 4
            u, v = (x - (columns - 1) / 2) / radius, (y - (rows - 1) / 2) / radius
            terms[0], terms[1], terms[2], terms[3] = dx, dy, dx * u + dy * v, dy * u - dx * v
            terms[4], terms[5], terms[6] = moved[y, x] - fixed[y, x], fixed[y, x] + moved[y, x], 1.0
            # On a slope the blur changes more on one side, which would otherwise pass for a shift.
            blur = left + right + up + down - 4 * terms[5]
            terms[7], terms[8], terms[9] = blur, blur * u, blur * v
            products = sums[y * _TILES // rows * _TILES + x * _TILES // columns]
            for i in range(10):
                for j in range(10):
                    products[i, j] += terms[i] * terms[j]
            shared += (fixed[y, x + 1] - fixed[y, x - 1]) * (moved[y, x + 1] - moved[y, x - 1])
            shared += (fixed[y + 1, x] - fixed[y - 1, x]) * (moved[y + 1, x] - moved[y - 1, x])
            power += 4 * (dx * dx + dy * dy)
    return shared / power
