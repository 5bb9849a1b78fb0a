from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from skachene import load_model, retraining
from skachene.cli import main
from skachene.datasets import simulate_strawberry
from skachene.io import read_points, write_points

pytestmark = pytest.mark.usefixtures("harvest")


@pytest.mark.parametrize("start", ["", "--fresh"])
def test_the_new_model_is_scored_and_counts(start):
    Path("labels/b/3.csv").rename("labels/b/4.csv")
    result = CliRunner().invoke(
        main, f"train scans labels -o new.safetensors --max-time 0.2 --force {start}"
    )
    assert result.exit_code == 0, result.output
    assert "2 for training, 1 held out" in result.stdout
    assert "\nBefore " in result.stdout and "\nAfter " in result.stdout
    assert "4.csv" in result.stderr and "3.ply" in result.stderr
    assert not load_model("new.safetensors")[-1].warm_start
    assert CliRunner().invoke(main, "count scans/b/3.ply --model new.safetensors").exit_code == 0


def test_nothing_is_written_over_a_model_or_from_wrong_labels():
    assert "--overwrite" in CliRunner().invoke(main, "train scans labels").stderr
    write_points("labels/a/2.csv", read_points("labels/a/2.csv") / 1000)
    result = CliRunner().invoke(main, "train scans labels --model model.safetensors -o new")
    assert result.exit_code == 1 and "a/2.ply" in result.stderr and not Path("new").exists()


@pytest.mark.parametrize("kept", [np.s_[:0], np.s_[:150], np.s_[::2]])
def test_labels_that_leave_clear_achenes_unmarked_are_refused_by_name(kept):
    fruit = simulate_strawberry(0, n_achenes=300)
    fruit.scan.export("sharp.ply")
    write_points("sharp.csv", fruit.points[kept])
    result = CliRunner().invoke(main, "train sharp.ply sharp.csv -o new")
    assert result.exit_code == 1 and not Path("new").exists()
    assert "sharp.ply (" in result.stderr and "unmarked" in result.stderr


def test_a_worse_model_is_written_only_if_asked(monkeypatch):
    monkeypatch.setattr(retraining, "fine_tune", lambda *a, **k: load_model("model.safetensors"))
    result = CliRunner().invoke(main, "train scans labels -o new --holdout 0")
    assert result.exit_code == 1 and "clearly worse" in result.stderr and not Path("new").exists()
    assert CliRunner().invoke(main, "train scans labels -o new --force").exit_code == 0
