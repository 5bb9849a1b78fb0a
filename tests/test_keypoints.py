import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import cross_val_score, train_test_split

from skachene import KeypointList, Keypoints, NMSCounter
from skachene.keypoints import Band


def test_a_region_survives_pickling_and_indexing():
    band = Band((0, 0, 0), (0, 0, 2), (45, 135))
    points = pickle.loads(pickle.dumps(Keypoints([[1, 0, 0], [0, 0, 1]], band)))
    assert points[:1].region == band
    assert points.covers(points).tolist() == [True, False]


def test_stock_scorers_read_a_keypoint_list(make_spots):
    images, keypoints = make_spots(4)
    y = KeypointList(points[1:] for points in keypoints)
    counter = NMSCounter(sigma=2, threshold=0.5)
    scores = cross_val_score(counter, images, y, cv=2, scoring="neg_mean_absolute_error")
    assert scores.tolist() == [-1, -1]
    first, _ = train_test_split(y, shuffle=False)
    np.testing.assert_array_equal(first[1], y[1])


@pytest.mark.parametrize("sizes", [(3, 5, 0), (2, 2), (4,)])
@pytest.mark.parametrize(
    "hold",
    [pd.Series, lambda y: pd.DataFrame({"y": y})["y"], lambda y: np.array(y, object), np.asarray],
)
def test_points_survive_in_containers(hold, sizes):
    band = Band((0, 0, 0), (0, 0, 1), (45, 135))
    y = KeypointList(Keypoints(np.full((n, 3), n), band) for n in sizes)
    held = hold(y)
    assert held.shape == (len(sizes),)
    assert all(a is b for a, b in zip(held, y, strict=True))


def test_where_numbers_are_needed_they_are_the_counts():
    y = KeypointList([np.zeros((3, 2)), np.zeros((5, 2))])
    assert np.asarray(y, float).tolist() == [3, 5] and (np.array([4, 4]) - y).tolist() == [1, -1]
    assert (np.sum(y), np.mean(y), np.std(y), np.max(y)) == (8, 4, 1, 5)
    for metric, expected in [("median_absolute_error", 1), ("max_error", 1), ("r2_score", 0)]:
        assert getattr(metrics, metric)(y, [4, 4]) == expected
