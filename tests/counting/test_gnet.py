import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline

from skachene import (
    GNetCounter,
    InputError,
    Keypoints,
    SphericalProjector,
    detect,
    predict_keypoints,
)
from skachene.counting import training
from skachene.counting.crops import Example
from skachene.keypoints import Band
from skachene.metrics import evaluate


def test_it_learns_spots_to_a_fraction_of_a_pixel(make_spots, tiny):
    counter = GNetCounter(**tiny | {"max_epochs": 4}).fit(*make_spots(8))
    result = evaluate(counter, *make_spots(5, seed=1))
    assert result["f1"] == 1 and result["position_error"] < 0.5
    assert [row["epoch"] for row in counter.history_] == [1, 2, 3, 4]


def test_it_learns_achenes_over_the_whole_fruit(fruit, tiny):
    counter = GNetCounter(**tiny | {"max_epochs": 6, "batch_size": 8, "sigma": 2.5})
    model = make_pipeline(SphericalProjector(delta=1), counter).fit(fruit[0][:4], fruit[1][:4])
    assert evaluate(model, fruit[0][4:], fruit[1][4:])["f1"] > 0.9


def test_one_sample_no_keypoints_and_odd_mixed_sizes_all_train(make_spots, tiny):
    (small,), (few,) = make_spots(1, (21, 27))
    (large,), (many,) = make_spots(1, (70, 45))
    assert GNetCounter(**tiny).fit([large], [many]).predict([large]) == len(many)
    empty = np.zeros((9, 13))
    counter = GNetCounter(**tiny).fit([small, large, empty], [few, many, []])
    assert counter.predict([small, large, empty]).tolist() == [len(few), len(many), 0]
    assert predict_keypoints(counter, [empty])[0].shape == (0, 2)
    assert GNetCounter(**tiny).fit([empty], [[]]).predict([empty]) == 0


def test_the_seed_decides_the_weights_and_leaves_torch_alone(make_spots, tiny):
    data, before = make_spots(2), torch.get_rng_state()
    a, b, c = (
        GNetCounter(**tiny | {"max_epochs": 1, "random_state": seed}).fit(*data).weights_.state
        for seed in (0, 0, 1)
    )
    assert np.array_equal(a["head.weight"], b["head.weight"])
    assert not np.array_equal(a["head.weight"], c["head.weight"])
    assert torch.equal(before, torch.get_rng_state())


def test_warm_start_goes_on_from_the_weights(make_spots, tiny):
    data = make_spots(3)
    counter = GNetCounter(**tiny, warm_start=True).fit(*data)
    first = counter.history_[0]["train_loss"]
    assert counter.fit(*data).history_[0]["train_loss"] < 0.9 * first
    with pytest.raises(ValueError, match="width"):
        counter.set_params(width=16).fit(*data)


def test_patience_and_time_stop_training_early(make_spots, tiny):
    endless = tiny | {"max_epochs": 10**5, "crop_size": None}
    assert (
        len(GNetCounter(**endless, patience=2, learning_rate=0).fit(*make_spots(2)).history_) < 500
    )
    assert (
        len(GNetCounter(**endless, patience=None, max_time=0.2).fit(*make_spots(2)).history_)
        < 10**5
    )


def test_ctrl_c_stops_the_fit(make_spots, tiny, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(training.MaskedLoss, "forward", interrupt)
    counter = GNetCounter(**tiny)
    with pytest.raises(KeyboardInterrupt):
        counter.fit(*make_spots(1))
    assert not hasattr(counter, "weights_")


def test_the_progress_bar_goes_to_standard_error(make_spots, tiny, capsys):
    GNetCounter(**tiny | {"max_epochs": 1}, verbose=True).fit(*make_spots(1))
    out, err = capsys.readouterr()
    assert out == "" and "/56 [" in err and "valid_loss" in err


@pytest.mark.parametrize("roi", [None, (0.235, 0.765)])
@pytest.mark.parametrize("fault", ["units", "file", "offset", "shape", "nan"])
def test_keypoints_off_the_surface_are_refused_by_sample(fruit, fault, roi):
    meshes, (good, right, other) = fruit[0][:2], fruit[1][:3]
    bad = {
        "units": right / 1000,
        "file": other,
        "offset": right + 1000,
        "shape": right[:, :2],
        "nan": right * np.nan,
    }[fault]
    with pytest.raises(InputError, match="sample 1"):
        make_pipeline(SphericalProjector(1, roi), GNetCounter()).fit(meshes, [good, bad])


def test_swapped_rows_and_columns_and_wrong_channels_are_refused(make_spots, tiny):
    images, keypoints = make_spots(1, (32, 96))
    with pytest.raises(InputError, match=r"sample 0.*\(row, column\)"):
        GNetCounter(**tiny).fit(images, [keypoints[0][:, ::-1]])
    counter = GNetCounter(**tiny | {"max_epochs": 1}).fit(images, keypoints)
    with pytest.raises(InputError, match=r"sample 0.*channels"):
        counter.predict([np.zeros((32, 32, 3))])
    for lone in (np.zeros((32, 32)), np.zeros((32, 32, 3))):
        with pytest.raises(InputError, match="list"):
            counter.predict(lone)


def test_an_unlabelled_achene_is_never_background(fruit):
    (surface,), points = SphericalProjector(1).transform(fruit[0][:1]), fruit[1][0]
    band = Band(surface.geometry.center, (0, 0, 1), (60, 120))
    inside = band.contains(points)
    mask = Example.of(
        surface, surface.channels, surface.height, Keypoints(points[inside], band)
    ).mask
    for view in surface.geometry.to_views(points[~inside]):
        assert not surface.lookup(mask, view).any()
    assert surface.lookup(mask, surface.to_pixels(points[inside])).mean() > 0.7


def test_it_learns_where_objects_can_be_told_from_their_points_alone(make_spots, tiny):
    images, keypoints = make_spots(6, (48, 160))
    for image in images:
        image[:, 96:] = 0.4
    keypoints = [points[points[:, 1] < 96] for points in keypoints]
    counter = GNetCounter(skin=True, **tiny | {"max_epochs": 5}).fit(images[1:], keypoints[1:])
    (found,) = detect(counter, images[:1])
    assert found.readable[:, :88].mean() > 0.7 and not found.readable[:, 112:].any()
    assert found.count == len(keypoints[0]) and found.reasons[0].code == "unreadable"
