"""One focal stack to one surface map, in two passes over its frames."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod

import numpy as np
from tqdm import tqdm

from skachene.errors import InputError
from skachene.estimators.parameters import check_number
from skachene.focus.alignment import rescale_motion
from skachene.focus.depth import fit_surface, sum_windows
from skachene.focus.fusion import fuse
from skachene.focus.map import FocusMap, make_focus_map
from skachene.focus.measures import DEFAULT_MEASURE, SUMS_OF_SQUARES
from skachene.focus.pooling import pool_focus
from skachene.focus.scales import choose_scale
from skachene.focus.smoothing import resize
from skachene.focus.survey import Survey, survey_stack
from skachene.io.images.stacks import Stack
from skachene.numerics.memory import keep_freed_memory
from skachene.numerics.threads import serial_blas

_KEPT_BYTES = 2**28  # A larger stack is decoded twice.
_NEAREST = 0.75  # A blend that reaches this many frames is mostly of the nearest one.


@serial_blas
def reconstruct(
    stack: Stack,
    positions: np.ndarray,
    *,
    measure: str = DEFAULT_MEASURE,
    window: int | None = None,
    align: bool,
    pixel_size: float | None,
    verbose: bool,
) -> FocusMap:
    """Find a stack's depth and sharp image. `FocusDepthEstimator` describes the parameters."""
    keep_freed_memory()
    frames = list(stack) if prod(stack.shape) * stack.dtype.itemsize <= _KEPT_BYTES else stack

    def progress(task: str) -> Iterable[np.ndarray]:
        return tqdm(frames, task, unit="frame", leave=False, disable=not verbose)

    survey = survey_stack(stack, progress("Measuring"), measure, align, repair=window is None)
    depth, confidence, reach = _find_surface(survey, measure, window)
    gains, motion, repairs, size = survey.gains, survey.motion, survey.repairs, stack.shape[1:3]
    del survey  # Its volumes make room for the full-size images.
    if motion is not None:
        motion = rescale_motion(motion, depth.shape, size)
    image = fuse(
        progress("Blending"),
        resize(depth, size),
        reach=reach,
        gains=gains,
        motion=motion,
        repairs=repairs,
    )
    if stack.dtype.kind != "f":
        np.clip(image, 0, 1, out=image)
    for index, repair in repairs.items():
        message = f"{stack.labels[index]}: it is {repair.cause} than its neighbours"
        warnings.warn(f"{message}, so it was left out wherever they can stand in.", stacklevel=3)
    surface = make_focus_map(
        depth, confidence, image, positions=positions, pixel_size=pixel_size, name=stack.name
    )
    return replace(surface, left_out=tuple(repairs))


def check_geometry(
    step: float | None, positions: Sequence[float] | None, pixel_size: float | None
) -> None:
    """Raise ValueError unless these parameters of `FocusDepthEstimator` can place frames."""
    check_number("step", step, -1e12, 1e12, also=(None,))
    check_number("pixel_size", pixel_size, 1e-12, 1e12, also=(None,))
    if step == 0:
        raise ValueError("step must not be 0.")
    if positions is None:
        return
    if step is not None:
        raise ValueError("Give step or positions, not both.")
    places = np.asarray(positions, dtype=float)
    gaps = np.diff(places) if places.ndim == 1 else np.zeros(1)
    if not (np.isfinite(gaps).all() and (all(gaps > 0) or all(gaps < 0))):
        raise ValueError("positions must be finite numbers that only rise or only fall.")


def frame_positions(stack: Stack, step: float | None, given: Sequence[float] | None) -> np.ndarray:
    """Each frame's distance from the camera: as given, or ``step`` apart."""
    if given is None:
        if step is not None and stack.gap:
            warnings.warn(
                f"{stack.name}: the numbers skip after {stack.gap}. If frames are missing, "
                "give each frame's position in place of a step.",
                stacklevel=2,
            )
        return np.arange(len(stack)) * (step or 1.0)
    if len(given) != len(stack):
        raise InputError(
            f"{stack.name}: has {len(stack)} frames, but {len(given)} positions were given."
        )
    return np.asarray(given, dtype=float)


def _find_surface(
    survey: Survey, measure: str, window: int | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Depth, confidence, and how many frames on each side the sharp image may average."""
    if window is not None:
        terms = survey.energy if measure in SUMS_OF_SQUARES else np.sqrt(survey.energy)
        return *sum_windows(terms, window), _NEAREST
    focus = choose_scale(survey, measure)
    # Averaging frames within the depth of field removes more noise than detail.
    reach = max(_NEAREST, focus.width * min(0.5, 8 * survey.noise / survey.contrast))
    return *fit_surface(focus, pool_focus(focus, survey.chroma)), reach
