"""Depth and its confidence with glints, a spoiled frame, little light and plain backgrounds."""

import warnings

import numpy as np
from measuring import print_table

from skachene import FocusDepthEstimator
from skachene.datasets import make_cone_stack, make_strawberry_stacks, simulate_stack
from skachene.datasets.defocus import disc_lens, render_stack

NOISE = 0.01
SEEDS = range(100, 104)


def estimate(stack):
    with warnings.catch_warnings(action="ignore"):
        return FocusDepthEstimator().transform([stack])[0]


def scenes():
    """Stacks without noise, their depths, and a generator."""
    for seed in SEEDS:
        cone = make_cone_stack(size=192, n_frames=31, random_state=seed)
        yield *cone, np.random.default_rng(seed)
        (skin,), _, (depth,) = make_strawberry_stacks(1, return_depth=True, random_state=seed)
        yield skin, depth, np.random.default_rng(seed)


def photograph(stack, rng, light=1.0, noise=NOISE):
    """``light`` and ``noise`` may have a value for each frame."""
    light, noise = (np.reshape(x, (-1,) + (1,) * (stack.ndim - 1)) for x in (light, noise))
    return np.rint(255 * (stack * light + noise * rng.normal(size=stack.shape)).clip(0, 1)).astype(
        "u1"
    )


def one_frame(stack, rng, value, usual):
    values = np.full(len(stack), usual)
    values[rng.integers(len(stack) // 4, 3 * len(stack) // 4)] = value
    return values


def with_glints(stack, depth, rng):
    light = np.zeros(depth.shape)
    light[tuple(rng.integers(0, len(depth), (2, 12)))] = 150
    glints = render_stack(light, depth, len(stack), blur=20 / len(stack), lens=disc_lens)
    return (stack.T + glints.T).T


CASES = {
    "Sound": lambda s, d, rng: photograph(s, rng),
    "One frame with twice the noise": lambda s, d, rng: photograph(
        s, rng, noise=one_frame(s, rng, 2 * NOISE, NOISE)
    ),
    **{
        f"One frame with {name} light": lambda s, d, rng, share=share: photograph(
            s, rng, light=one_frame(s, rng, share, 1.0)
        )
        for name, share in {"half the": 0.5, "a quarter of the": 0.25, "no": 0}.items()
    },
    "Glints": lambda s, d, rng: photograph(with_glints(s, d, rng), rng),
    "6% exposure": lambda s, d, rng: photograph(s, rng, light=0.06),
}


def shares(errors, confidence, is_textured):
    is_sure = confidence > 0.3
    return f"{np.mean(is_sure & (errors > 2)):.2%}", f"{is_sure[is_textured].mean():.1%}"


def case_rows():
    sound = None
    for name, spoil in CASES.items():
        errors, confidence = [], []
        for stack, depth, rng in scenes():
            surface = estimate(spoil(stack, depth, rng))
            errors.append(np.abs(surface.depth - depth))
            confidence.append(surface.confidence)
        rmse = np.sqrt(np.square(errors).mean(axis=(1, 2)))
        sound = rmse if sound is None else sound
        sure = shares(np.array(errors), np.array(confidence), ...)
        yield name, f"{rmse.mean():.2f}", f"{(rmse / sound).max():.2f}", *sure


def random_scenes():
    """Each pixel's error, confidence and texture, on seeds that training did not use."""
    pixels = []
    for seed in range(80):
        truth = simulate_stack(seed, size=192, n_frames=12 + seed % 20)
        surface = estimate(truth.stack)
        pixels.append([np.abs(surface.depth - truth.depth), surface.confidence, truth.is_textured])
    errors, confidence, is_textured = np.swapaxes(pixels, 0, 1)
    return errors, confidence, is_textured > 0


if __name__ == "__main__":
    errors, confidence, is_textured = random_scenes()
    rmse = np.mean([np.sqrt(np.square(own).mean()) for own in errors])
    scores = "Random scenes", f"{rmse:.2f}", "", *shares(errors, confidence, is_textured)
    header = (
        "Stacks",
        "RMSE",
        "Over the sound one's, at worst",
        "Wrong and sure",
        "Texture that is sure",
    )
    print_table([*case_rows(), scores], header)
    tenths = np.digitize(confidence, [0.1, 0.3, 0.5, 0.7, 0.9])
    right = [f"{((errors <= 2) & is_textured)[tenths == n].mean():.0%}" for n in range(6)]
    print("\nRight and textured, at a confidence from 0, 0.1, 0.3, 0.5, 0.7 and 0.9:", *right)
