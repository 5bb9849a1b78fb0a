"""Fitting the few numbers that turn a response into the right count."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from skachene.counting.decoding import CLEAR, Decoder, border_distance
from skachene.counting.detection import Detection
from skachene.counting.labels import Labelled, Truth, labelled_pixels, match_radius, scored_points
from skachene.counting.views import Candidates
from skachene.keypoints import Keypoints
from skachene.numerics.matching import match_points, match_scores
from skachene.surface import SurfaceMap

Respond = Callable[[SurfaceMap], np.ndarray]

_THRESHOLDS = np.arange(0.1, 0.7, 0.025)
_NEARLY_BEST = 0.002  # Of the score.
_RIM = 4.0  # Pixels: wider than the error of a peak on a border.
_MOST_INSET = 1.5
_INSET_SAMPLES = 24
_DENSITY_SAMPLES = 200
_SAMPLES_FOR_OFFSET = 20


def calibrate_decoder(
    decoder: Decoder, respond: Respond, training: Labelled, validation: Labelled, tune: bool
) -> Decoder:
    """Drop a quorum that labelled samples fail, and if ``tune``, fit the threshold and inset."""
    responses = [(surface, respond(surface), keypoints) for surface, keypoints in validation]
    clear = [
        (decoder.candidates(s, r, CLEAR).scores > CLEAR).sum() for s, r, k in responses if len(k)
    ]
    if np.quantile(clear or [0], 0.1) < decoder.quorum:
        decoder = replace(decoder, quorum=0)
    if not tune:
        return decoder
    # Peaks stay where they are as the threshold moves, but components split and vanish.
    groups = [_THRESHOLDS] if decoder.decoding == "peaks" else list(_THRESHOLDS[:, None])
    results = [
        best_threshold([(decoder.candidates(s, r, group[0]), k) for s, r, k in responses], group)
        for group in groups
    ]
    decoder = replace(decoder, threshold=max(results, key=lambda result: result[1])[0])
    if decoder.decoding != "peaks":
        return decoder
    # Few objects lie on a border, so training samples help. Overlapping views have no border.
    samples = (validation + training)[:_INSET_SAMPLES]
    found = [(decoder.decode(s, respond(s)), k) for s, k in samples if s.geometry.n_views == 1]
    return replace(decoder, inset=best_inset(found))


def calibrate_density(respond: Respond, samples: Labelled) -> tuple[float, float]:
    """The scale and offset of a density that fit the labelled counts best."""
    rows = []
    for surface, keypoints in samples[:_DENSITY_SAMPLES]:
        weights = surface.shares() * labelled_pixels(surface, keypoints)
        true = len(scored_points(surface, keypoints))
        rows.append([(weights * respond(surface)).sum(), weights.sum(), true])
    table = np.array(rows)
    predicted, _, counts = table.T
    if len(table) >= _SAMPLES_FOR_OFFSET and counts.std() > 0.1 * counts.mean():
        scale, offset = np.linalg.lstsq(table[:, :2], counts)[0].tolist()
        return scale, offset
    return float(counts.sum() / predicted.sum()) if predicted.sum() > 0 else 1.0, 0.0


def best_threshold(
    samples: Sequence[tuple[Candidates, Truth]], thresholds: np.ndarray
) -> tuple[float, float]:
    """The middle one of the nearly best ``thresholds``, and its score.

    The score is F1 less the relative error of the counts: F1 alone prefers to leave faint objects
    out, which biases the count.
    """
    tallies = np.array([_tally(candidates, truth, thresholds) for candidates, truth in samples])
    hits, true, found = tallies.sum(axis=0)
    error = np.abs(tallies[:, 1] - tallies[:, 2]).sum(axis=0)
    scores = match_scores(hits - error, true, found)["f1"]
    good = np.flatnonzero(scores >= scores.max() - _NEARLY_BEST)
    best = good[len(good) // 2]
    return round(float(thresholds[best]), 6), float(scores[best])


def _tally(candidates: Candidates, truth: Truth, thresholds: np.ndarray) -> np.ndarray:
    """The numbers of hits, true objects and found ones, as ``(3, thresholds)``."""
    if not isinstance(truth, Keypoints):
        counts = [(candidates.scores > threshold).sum() for threshold in thresholds]
        return np.transpose([(min(n, truth), truth, n) for n in counts])
    true = scored_points(candidates.surface, truth)
    covered = truth.covers(candidates.points)
    radius = match_radius(candidates.surface, true)
    kept = [
        candidates.points[covered & (candidates.scores > threshold)] for threshold in thresholds
    ]
    return np.transpose([(len(match_points(true, p, radius)[0]), len(true), len(p)) for p in kept])


def best_inset(samples: list[tuple[Detection, Keypoints]]) -> float:
    """The border to discard so that as many points are found near it as are labelled there.

    A network sees half of an object on the border, and tends to place it inside.
    """
    near, excess = [], 0
    for found, keypoints in samples:
        surface, points = found.surface, np.asarray(found.points)
        predicted, true = (
            border_distance(surface, surface.to_pixels(p))
            for p in (points[keypoints.covers(points)], scored_points(surface, keypoints))
        )
        near += predicted[predicted < _RIM].tolist()
        excess += int((predicted < _RIM).sum() - (true < _RIM).sum())
    return min([*sorted(near), _RIM][excess], _MOST_INSET) if excess > 2 else 0.0
