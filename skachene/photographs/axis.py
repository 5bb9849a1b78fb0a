"""A photographed fruit's axis, from its outline, its sepals and the network's guess."""

import numpy as np

from skachene.photographs.outlines import Outline

_TURNS = np.linspace(0, 2 * np.pi, 180, endpoint=False)
DIRECTIONS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
# Fitted by `python -m skachene.pretrained.photo_calibration`: the weights of `axis_cues`, and those
# of `tilt_cues` that give the sine of the tilt, and its square.
WEIGHTS = np.array([-47.9, -75.7, 11.0, -213.0, 62.5, -1.6, 7.8])
TILT = np.array([0.094, 7.92, 0.056, 1.018, -0.05])
TILT_SQUARED = np.array([0.593, 18.032, -0.191, -0.103, 0.277])
# An estimate of that square. Estimates shrink towards their mean, and just above this a third of
# rendered fruit are end on.
_END_ON = 0.36
_MOST_TILT = 0.6  # Of a fruit that is not end on.


def find_axis(outline: Outline) -> np.ndarray:
    """The unit vector towards the tip: down, right, and to the camera."""
    cues = axis_cues(outline)
    best = (cues @ WEIGHTS).argmax()
    evidence = tilt_cues(outline, cues[best])
    tilt = np.clip(evidence @ TILT, -_MOST_TILT, _MOST_TILT)
    if evidence @ TILT_SQUARED > _END_ON:
        tilt = np.copysign(1, tilt)
    return np.append(DIRECTIONS[best] * np.sqrt(1 - tilt**2), tilt)


def axis_cues(outline: Outline) -> np.ndarray:
    """The evidence for each of `DIRECTIONS` leading to the tip."""
    inside = np.argwhere(outline.body >= outline.body.max() / 2)
    places = (inside - inside.mean(axis=0)) / np.sqrt(len(inside) / np.pi)
    covered = (outline.body - outline.bare)[tuple(inside.T)].clip(0)
    along, across = places @ DIRECTIONS.T, places @ (DIRECTIONS[:, ::-1] * [1, -1]).T
    long, wide = along * along, across * across
    # A mirror image about the axis changes the first two.
    shear = np.abs((along * across).mean(axis=0))
    lopsided = np.hypot((wide * across).mean(axis=0), (long * across).mean(axis=0))
    length, taper, skew = (x.mean(axis=0) for x in (long - wide, along * wide, along * long))
    sepals = covered @ along / (covered.sum() + 0.05 * len(inside))
    return np.column_stack(
        [shear, lopsided, length, taper, skew, sepals, DIRECTIONS @ outline.slope[:2]]
    )


def tilt_cues(outline: Outline, cues: np.ndarray) -> np.ndarray:
    """The evidence of a tilt, given the axis's own ``cues``. An end view has no taper."""
    towards = outline.slope[2]
    return np.array([1, cues[3], np.linalg.norm(outline.slope[:2]), towards, abs(towards)])
