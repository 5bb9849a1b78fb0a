import numpy as np
import pytest

from skachene import Detection, Keypoints
from skachene.counting.calibration import best_inset
from skachene.counting.inputs import as_surface


@pytest.mark.parametrize(("labelled", "inset"), [(slice(3, None), 0.9), (slice(None), 0)])
def test_the_inset_drops_the_excess_along_the_border(labelled, inset):
    surface = as_surface(np.zeros((40, 40)), "image")
    points = np.array([[-0.4, 9], [39.3, 9], [20, -0.1], [0.4, 30], [2, 20], [20, 20]])
    found = Detection(surface=surface, count=6, points=points, response=surface.height)
    assert best_inset([(found, Keypoints(points[labelled]))]) == pytest.approx(inset)
