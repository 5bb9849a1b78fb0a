import cv2
import numpy as np
import pytest

from skachene.datasets.defocus import render_stack
from skachene.datasets.stacks import make_cone_stack


@pytest.fixture(scope="session")
def cone():
    """A clean stack and its depth, read-only as under ``n_jobs``."""
    stack, depth = make_cone_stack(size=128, n_frames=25, random_state=0)
    stack.flags.writeable = False
    return stack, depth


@pytest.fixture(scope="session")
def noisy_cone():
    """The stack of `cone`, with noise of variance 0.01."""
    stack, _ = make_cone_stack(size=128, n_frames=25, noise_variance=0.01, random_state=0)
    stack.flags.writeable = False
    return stack


@pytest.fixture(scope="session")
def texture():
    noise = np.random.default_rng(0).standard_normal((120, 160), np.float32)
    grain = sum(sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (0.8, 2, 5))
    return np.clip(0.5 + 0.1 * grain / grain.std(), 0, 1)


@pytest.fixture(scope="session")
def ramp(texture):
    """A stack of 13 frames of a tilted plane, and its depth."""
    rows, columns = np.indices(texture.shape)
    depth = 2 + 0.04 * columns + 0.015 * rows
    return render_stack(texture, depth, 13, blur=0.6), depth
