import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from skachene import DensityCounter, SphericalProjector, predict_keypoints
from skachene.metrics import f1_scorer, mae_scorer


def test_it_counts_spots_but_gives_no_points(make_spots, tiny):
    counter = DensityCounter(**tiny | {"max_epochs": 5}).fit(*make_spots(8))
    images, keypoints = make_spots(5, seed=1)
    assert mae_scorer(counter, images, keypoints) > -0.5
    with pytest.raises(TypeError, match="no points"):
        predict_keypoints(counter, images)
    with pytest.raises(TypeError, match="gives points"):
        f1_scorer(counter, images, keypoints)


@pytest.mark.parametrize("architecture", ["csrnet", "can"])
def test_the_baselines_learn_without_calibration(make_spots, tiny, architecture):
    settings = tiny | {"width": 4, "max_epochs": 3, "learning_rate": 1e-3, "crop_size": 64}
    counter = DensityCounter(
        architecture=architecture, sigma="adaptive", calibrate=False, **settings
    )
    images, keypoints = make_spots(8)
    total = counter.fit(images, keypoints).predict(images).sum()
    assert total == pytest.approx(sum(map(len, keypoints)), rel=0.15)


def test_overlapping_views_are_counted_once(fruit, tiny):
    counter = DensityCounter(**tiny | {"max_epochs": 4}, calibrate=False)
    counts = make_pipeline(SphericalProjector(delta=1), counter).fit(*fruit).predict(fruit[0])
    assert counts.sum() == pytest.approx(np.sum(fruit[1]), rel=0.15)


def test_a_mirrored_image_has_the_same_count(make_spots, tiny):
    images, keypoints = make_spots(2, (45, 61))
    counter = DensityCounter(**tiny | {"max_epochs": 1}).fit(images, keypoints)
    counts = counter.predict([images[0], images[0][::-1], images[0][:, ::-1]])
    assert counts == pytest.approx([counts[0]] * 3, rel=1e-5) and counts[0] > 1
