"""What users stored with a release opens whole. ``stored/store.py`` wrote each folder."""

import csv
import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.base import clone

from skachene import InputError, detect, load_model
from skachene.batch import COLUMNS, count_scans
from skachene.io import load_labels
from skachene.metrics import evaluate
from skachene.report import Review
from skachene.traits import measure

SCAN = "scans/fruit.ply"
LOADERS = {"safetensors": load_model, "joblib": joblib.load}


@pytest.fixture(autouse=True, params=["1", "2"])
def expected(request, tmp_path, monkeypatch):
    """Work in a copy of one format version's folder."""
    source = Path(__file__).parent / "stored" / request.param
    monkeypatch.chdir(shutil.copytree(source, tmp_path / "stored"))
    return json.loads(Path("expected.json").read_text()) | {"format": request.param}


def rows(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("suffix", LOADERS)
def test_models_count_as_they_did(expected, make_spots, suffix):
    samples = {"scan": SCAN, **np.load("samples.npz")}
    for name, (kind, count) in expected["counts"].items():
        model = LOADERS[suffix](f"{name}.{suffix}")
        count -= (name, expected["format"]) == ("nms", "1")  # Its views counted one achene twice.
        assert detect(model, [samples[kind]])[0].count == pytest.approx(count, rel=1e-4), name
        assert clone(model)[-1].get_params() == model[-1].get_params()
    if expected["format"] == "1":
        assert evaluate(LOADERS[suffix](f"spots.{suffix}"), *make_spots(3, seed=5))["f1"] == 1


def test_a_model_file_is_tied_to_its_delta():
    with pytest.raises(InputError, match="fitted at delta=2"):
        detect(load_model("gnet.safetensors").set_params(sphericalprojector__delta=4), [SCAN])


def test_pickled_searches_labels_and_results(expected):
    stored = joblib.load("objects.joblib")
    for model in (stored["loaded"], stored["retraining"].model):
        assert detect(model, [SCAN])[0].count == pytest.approx(expected["n_achenes"], abs=4)
    search = stored["search"]
    assert search.score([SCAN], [np.asarray(stored["labels"][0])]) == search.best_score_
    assert stored["labels"][0].region.degrees == (45, 135)
    found = stored["detection"]
    assert found.status.startswith(expected["status"]) and len(stored["scan"].vertices) > 100
    assert [reason.code for reason in found.reasons[:3]] == [
        "not_spheroid",
        "low_coverage",
        "coarse",
    ]
    assert measure(found)["density"] > 0
    assert stored["focus_map"].unit_length == 0.1 and stored["denoised"].shape == (8, 16, 16, 3)
    assert stored["depth_scorer"].metric([[0.0]], [[2.0]]) == 2


def test_a_table_keeps_its_rows_under_the_new_columns():
    before = rows(Path("counts.csv").read_text())
    shutil.copy(SCAN, "z.ply")
    count_scans("z.ply", model="nms.safetensors", units="mm", output="counts.csv")
    *kept, new = rows(Path("counts.csv").read_text())
    assert [{name: row[name] for name in before[0]} for row in kept] == before
    assert tuple(new) == COLUMNS
    assert (kept[1]["fruit"], kept[1]["model_count"]) == ("1", before[1]["count"])


def test_its_points_files_are_still_ours():
    (row,) = count_scans(SCAN, model="gnet.safetensors", output="counts.csv", points="points")
    assert len(load_labels(SCAN, "points")[1][0]) == row["count"]


def test_corrections_are_shown_and_can_be_saved_again(expected):
    review = Review("scans", "labels", model="nms.safetensors")
    review.count()
    labels = review.labels(1)
    assert len(labels.points) == expected["n_achenes"] - 3 and not labels.obstacle
    review.save(1, labels.points[:9], labels.scan, labels.version)
    assert rows(review.table())[1]["count"] == "9"


def test_labels_on_a_map_land_where_they_did(expected):
    np.testing.assert_allclose(load_labels(SCAN, "maps")[1][0], expected["lifted"])


@pytest.mark.parametrize(
    ("old", "new"), [(b"threshold_", b"threshole_"), (b"head.bias", b"head.biar")]
)
def test_a_damaged_name_is_one_clear_error(old, new):
    Path("bad").write_bytes(Path("gnet.safetensors").read_bytes().replace(old, new))
    with pytest.raises(InputError, match=r"bad: it (cannot be read as a model|is damaged)"):
        load_model("bad")
