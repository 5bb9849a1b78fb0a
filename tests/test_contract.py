"""What scikit-learn expects, asked of every estimator in the pipeline where it belongs."""

import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

import skachene
from skachene import InputError, detect
from skachene.datasets import make_strawberry_stacks
from skachene.metrics import mae_scorer, rmse_scorer

pytestmark = pytest.mark.filterwarnings("ignore::skachene.errors.CountWarning")

ESTIMATORS = [
    "SphericalProjector",
    "ICADenoiser",
    "FocusDepthEstimator",
    "FruitFinder",
    "GNetCounter",
    "DensityCounter",
    "NMSCounter",
]
# The others feed tables of numbers.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]
QUICK = {"width": 8, "crop_size": None, "batch_size": 1, "max_epochs": 3, "random_state": 0}


@pytest.fixture(scope="module", params=["GNetCounter", "DensityCounter", "NMSCounter", "stacks"])
def case(request, fruit):
    """An unfitted pipeline, six labelled samples, and a grid across its steps."""
    if request.param == "stacks":
        steps = {
            "denoise": skachene.ICADenoiser(),
            "depth": skachene.FocusDepthEstimator(),
            "count": skachene.GNetCounter(**QUICK),
        }
        data = make_strawberry_stacks(6, size=48, n_frames=8, noise_variance=0.005, random_state=0)
        grid = {"denoise__n_bands": [2], "depth__window": [5, 9], "count__sigma": [3]}
    else:
        counter = getattr(skachene, request.param)(**{} if request.param == "NMSCounter" else QUICK)
        steps = {"project": skachene.SphericalProjector(3), "count": counter}
        data, grid = fruit, {"project__delta": [3, 4], "count__sigma": [1, 2]}
    return Pipeline(list(steps.items())), *data, grid


@pytest.fixture(scope="module")
def fitted(case):
    model, X, y, _ = case
    return clone(model).fit(X, y), X


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", [*ESTIMATORS, "FineTuner"])
def test_estimator_checks(name, check):
    getattr(estimator_checks, check)(name, getattr(skachene, name)())


def test_predict_needs_fit_and_transform_does_not(case):
    model, X, _, _ = case
    maps = model[:-1].transform(X[:1])
    with pytest.raises(NotFittedError):
        model[-1].predict(maps)


def test_labels_must_pair_with_samples(case):
    model, X, y, _ = case
    with pytest.raises(InputError, match="2 samples, got 1"):
        clone(model).fit(X[:2], y[:1])


def test_refitting_changes_neither_parameters_nor_results(case, fitted):
    unfitted, X, y, _ = case
    model = fitted[0]
    expected = detect(model, X[:1])[0].response
    np.testing.assert_array_equal(detect(model.fit(X, y), X[:1])[0].response, expected)
    assert [step.get_params() for step in model] == [step.get_params() for step in unfitted]


def test_scores_take_counts_and_table_columns(case, fitted):
    model, X, y = fitted[0], case[1][:2], case[2][:2]
    counts = [len(points) for points in y]
    expected = -np.abs(model.predict(X) - counts).mean()
    for truth in (counts, np.c_[counts], pd.DataFrame({"y": counts}), pd.DataFrame({"y": y})):
        assert model.score(X, truth) == mae_scorer(model, X, truth) == pytest.approx(expected)
    with pytest.raises(InputError, match="sample 1: expected keypoints or a count"):
        model.score(X, [3, np.nan])


def test_only_a_counter_without_a_network_fits_on_counts(make_spots):
    images, keypoints = make_spots(4)
    counts = [len(points) for points in keypoints]
    assert cross_validate(skachene.NMSCounter(), images, counts, cv=2)["test_score"].min() == 0
    with pytest.raises(InputError, match="sample 0: training needs keypoints"):
        skachene.GNetCounter().fit(images, counts)


def test_paths_may_be_a_table_and_set_output_is_accepted(harvest):
    paths = ["scans/a/1.ply", "scans/b/3.ply"]
    model = skachene.load_model("model.safetensors")
    expected = model.predict(paths).tolist()
    plain = Pipeline(model.steps).set_output(transform="pandas")
    for X in (pd.DataFrame({"path": paths}, index=[7, 3]), pd.Series(paths), np.c_[paths]):
        assert model.predict(X).tolist() == plain.fit(X).predict(X).tolist() == expected
    with pytest.raises(InputError, match="one column"):
        model.predict(pd.DataFrame({"path": paths, "cultivar": "a"}))


def test_every_way_to_count_calls_an_overridden_transform(fruit):
    class Halving(skachene.SphericalProjector):
        def transform(self, X):
            return super().transform([m.submesh([m.triangles_center[:, 0] > 0])[0] for m in X])

    X = fruit[0][:2]
    model = Pipeline([("project", Halving(1)), ("count", skachene.NMSCounter("pits"))]).fit(X)
    counts = model.predict(X).tolist()
    assert max(counts) < 150 and mae_scorer(model, X, counts) == 0
    assert [len(points) for points in skachene.predict_keypoints(model, X)] == counts
    assert skachene.traits.trait_table(model, X)["count"].tolist() == counts
    with pytest.raises(InputError, match=r"^sample 1: expected a path"):
        detect(model.set_params(project=skachene.SphericalProjector(3)), [X[0], 7])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_word_is_no_boolean(name):
    estimator = getattr(skachene, name)()
    for key, value in estimator.get_params().items():
        if (isinstance(value, bool) or key == "verbose") and key != "cache":  # That is a folder.
            with pytest.raises(ValueError, match=key):
                clone(estimator).set_params(**{key: "no"}).fit([np.zeros((8, 8))], [[]])


def test_the_order_of_samples_does_not_matter(fitted):
    model, X = fitted
    forward, backward = detect(model, X[:3]), detect(model, X[2::-1])
    assert model.predict(X[:3]).tolist() == [found.count for found in forward]
    for a, b in zip(forward, backward[::-1], strict=True):
        np.testing.assert_array_equal(a.response, b.response)


def test_cross_validation_by_group(case):
    model, X, y, _ = case
    splits = {"cv": GroupKFold(2), "groups": [0, 0, 0, 1, 1, 1]}
    scores = cross_validate(model, X, y, scoring={"mae": mae_scorer, "rmse": rmse_scorer}, **splits)
    errors = cross_val_predict(model, X, y, **splits) - [len(points) for points in y]
    assert -scores["test_mae"].mean() == pytest.approx(np.abs(errors).mean())
    assert (scores["test_rmse"] <= scores["test_mae"] + 1e-9).all()


@pytest.mark.parametrize(
    ("search", "options"),
    [(GridSearchCV, {}), (HalvingGridSearchCV, {"min_resources": 4, "max_resources": 6})],
)
def test_searches_in_parallel(case, search, options):
    model, X, y, grid = case
    found = search(model, grid, scoring=mae_scorer, cv=2, n_jobs=2, error_score="raise", **options)
    assert np.isfinite(found.fit(X, y).cv_results_["mean_test_score"]).all()
    assert detect(found, X[:1])[0].count == found.predict(X[:1])[0]


def test_joblib_carries_the_model_but_no_data_to_a_fresh_process(fitted, tmp_path):
    model, X = fitted
    expected = detect(model, X[:1])[0].response
    stored = pickle.dumps(model)
    assert len(stored) < 200_000 and b"torch" not in stored and b"SurfaceMap" not in stored
    joblib.dump((model, X[:1]), tmp_path / "in")
    code = "import joblib, skachene; joblib.dump(skachene.detect(*joblib.load('in'))[0], 'out')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(joblib.load(tmp_path / "out").response, expected)
