import copy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

from skachene import (
    FineTuner,
    GNetCounter,
    load_model,
    load_pretrained,
    predict_keypoints,
    retraining,
    save_model,
)
from skachene.counting import training
from skachene.datasets import make_strawberries
from skachene.metrics import f1_scorer
from skachene.retraining import retrain

POINTS = np.array([[8, 8], [20, 24]])
IMAGE = np.zeros((32, 32))
IMAGE[tuple(POINTS.T)] = 1


@pytest.fixture(scope="module")
def model():
    counter = GNetCounter(width=8, batch_size=4, max_epochs=2, random_state=0)
    return Pipeline([("count", counter)]).fit([IMAGE], [POINTS])


def test_fine_tuning_goes_on_from_a_copy(model):
    before = {key: value.copy() for key, value in model[-1].weights_.state.items()}
    tuned = FineTuner(model, max_epochs=1, random_state=0).fit([IMAGE], [POINTS]).estimator_
    fresh = clone(tuned).fit([IMAGE], [POINTS])
    assert tuned[-1].history_[0]["train_loss"] < fresh[-1].history_[0]["train_loss"]
    np.testing.assert_equal(model[-1].weights_.state, before)
    assert any((tuned[-1].weights_.state[key] != value).any() for key, value in before.items())


@pytest.mark.parametrize(
    ("n", "holdout", "held"), [(1, 0.2, 0), (2, 0.2, 1), (2, 0.9, 1), (10, 0.2, 2), (5, 0, 0)]
)
def test_held_out_samples_are_not_trained_on(model, monkeypatch, n, holdout, held):
    images, seen = [IMAGE.copy() for _ in range(n)], []
    monkeypatch.setattr(retraining, "fine_tune", lambda start, X, y, **_: seen.extend(X) or start)
    result = retrain(images, [POINTS] * n, model=model, holdout=holdout, random_state=0)
    assert len(result.held_out) == held
    assert list(map(id, seen)) == [id(x) for i, x in enumerate(images) if i not in result.held_out]
    assert len(result.after["true"]) == held if held else result.after is None


@pytest.fixture(scope="module")
def sharp_fruit():
    return make_strawberries(2, random_state=100)


@pytest.mark.parametrize("way", ["tuner", "step", "warm_start", "grid", "frozen"])
def test_clones_of_the_shipped_model_keep_what_it_knows(sharp_fruit, way, monkeypatch):
    monkeypatch.setattr(training, "_BATCHES_PER_EPOCH", 1)
    monkeypatch.setattr(training, "_VALIDATION_BATCHES", 1)
    shipped = load_pretrained().set_params(count__max_epochs=1, count__random_state=0)
    if way == "grid":
        search = GridSearchCV(shipped, {"count__warm_start": [True]}, cv=2, refit=False)
        assert search.fit(*sharp_fruit).best_score_ > -10
        return
    model = {
        "tuner": FineTuner(max_epochs=1, random_state=0),
        "step": make_pipeline(shipped[0], FineTuner(shipped[1], max_epochs=1, random_state=0)),
        "warm_start": shipped.set_params(count__warm_start=way == "warm_start"),
        "frozen": FrozenEstimator(shipped),
    }[way]
    assert cross_val_score(model, *sharp_fruit, cv=2, error_score="raise").min() > -10


def test_a_clone_has_not_seen_what_its_original_was_tuned_on(model):
    start = model[-1].weights_
    warm = clone(model).set_params(count__warm_start=True, count__max_epochs=1)
    first = warm.fit([IMAGE], [POINTS])[-1].history_
    assert first[0]["train_loss"] < model[-1].history_[0]["train_loss"]
    assert clone(warm).fit([IMAGE], [POINTS])[-1].history_ == first
    assert model[-1].weights_ is start


@pytest.mark.parametrize(
    "wrap",
    [
        FrozenEstimator,
        lambda model: make_pipeline(FrozenEstimator(model[-1])),
        lambda model: FineTuner(FrozenEstimator(model), max_epochs=1, random_state=0),
    ],
)
def test_wrapped_models_locate_score_and_save(model, wrap, tmp_path):
    wrapped = clone(wrap(model)).fit([IMAGE], [POINTS])
    save_model(wrapped, tmp_path / "model")
    (points,) = predict_keypoints(wrapped, [IMAGE])
    assert abs(points - POINTS).max() < 2 and f1_scorer(wrapped, [IMAGE], [POINTS]) == 1
    np.testing.assert_array_equal(
        predict_keypoints(load_model(tmp_path / "model"), [IMAGE])[0], points
    )


def test_a_fresh_network_trains_on_the_starting_model_s_device(model):
    start = copy.deepcopy(model).set_params(count__device="cpu")
    trained = retrain([IMAGE], [POINTS], model=start, fresh=True, max_time=0.01).model
    assert trained[-1].device == "cpu"
