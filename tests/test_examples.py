"""The examples and the README's Python run as they are written."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skachene import load_model
from skachene.metrics import depth_rmse

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run an example in an empty folder, and return its variables."""
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")


def test_every_example_has_a_test():
    assert all(f"test_{script.stem}" in globals() for script in ROOT.glob("examples/*.py"))


def test_compare_counters(run):
    names = run("compare_counters")
    errors = -names["search"].cv_results_["mean_test_score"] / np.mean(names["keypoints"])
    assert (errors < [0.4, 0.1, 0.15]).all(), errors


def test_count_a_harvest(run):
    names = run("count_a_harvest")
    table = pd.read_csv("counts.csv")
    assert table["count"].tolist() == pytest.approx(np.asarray(names["keypoints"], float), rel=0.03)
    assert len(pd.read_csv("achenes/senga/01.stl.csv")) == table["count"][2]


def test_depth_from_focus(run):
    names = run("depth_from_focus")
    assert depth_rmse(names["step"] * names["depths"][0], names["found"].surface) < 0.05
    assert names["found"].count == pytest.approx(len(names["keypoints"][0]), rel=0.25)
    assert Path("skin_depth/surface.ply").stat().st_size > 10**6


def test_retrain(run):
    names = run("retrain")
    assert names["result"].after["f1"] > 0.95
    counts = load_model("example.safetensors").predict(names["scans"])
    assert counts == pytest.approx(np.asarray(names["keypoints"], float), rel=0.05)


def test_readme(tmp_path, monkeypatch):
    from skachene.counting import training

    monkeypatch.setattr(training, "_BATCHES_PER_EPOCH", 3)
    monkeypatch.chdir(tmp_path)
    names = {}
    for snippet in re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    ):
        exec(snippet, names)
    assert names["points"][0].shape == (names["counts"][0], 3)
    assert names["counts"] == pytest.approx(np.asarray(names["keypoints"], float), rel=0.03)
    assert names["model"].score(names["meshes"], names["keypoints"]) > -40
