import numpy as np

from skachene.numerics.matching import match_scores, merge_repeats


def test_scores_of_numbers_and_of_none():
    assert match_scores(3, 4, 6) == {"precision": 0.5, "recall": 0.75, "f1": 0.6}
    assert match_scores(0, 0, 0) == {"precision": 1, "recall": 1, "f1": 1}
    assert match_scores(0, 0, 2) == {"precision": 0, "recall": 1, "f1": 0}


def test_merging_keeps_the_weight_and_its_centre_and_never_joins_one_view():
    rng = np.random.default_rng(0)
    for _ in range(20):
        points, weights = rng.random((40, 3)), rng.uniform(0.1, 1, 40)
        merged, kept = merge_repeats(points, rng.integers(3, size=40), weights, 0.3)
        assert (kept == 0).any()
        np.testing.assert_allclose([kept.sum(), *kept @ merged], [weights.sum(), *weights @ points])
        assert merge_repeats(points, np.zeros(40), weights, 0.3)[1].all()
