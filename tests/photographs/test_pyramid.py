import numpy as np
import pytest

from skachene.photographs.pyramid import BLANK, Pyramid


@pytest.mark.parametrize("seed", range(12))
def test_a_cut_leads_back_to_the_full_size_pixels(seed):
    rng = np.random.default_rng(seed)
    size, step = rng.integers(400, 700, 2), 0.4 * 30 ** rng.random()
    spot = size / 2 + rng.uniform(-20, 20, 2)
    distance = np.linalg.norm(np.moveaxis(np.indices(size), 0, -1) - spot, axis=-1)
    image = np.uint8(BLANK + 0.5 + 130 * np.exp(-((distance / (4 * step + 2)) ** 2)))
    cut, window = Pyramid(np.dstack([image] * 3)).cut(spot - 31 * step, np.array([70, 60]), step)
    weights = cut[..., 0] - float(BLANK)
    middle = (np.indices(weights.shape) * weights).sum(axis=(1, 2)) / weights.sum()
    np.testing.assert_allclose(window.to_picture(middle), spot, atol=0.1 * max(step, 1))
