import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from skachene import InputError
from skachene.batch import count_scans
from skachene.cli import main
from skachene.io import read_points, write_points

pytestmark = pytest.mark.usefixtures("harvest")


def count(**options):
    return count_scans("scans/a", model="model.safetensors", output="counts.csv", **options)


@pytest.fixture
def plain(harvest):
    """The model's rows, with its points in points/."""
    return count(points="points")


def test_labels_give_the_count_and_the_traits(plain):
    points = read_points("points/1.ply.csv")
    write_points("mine/1.ply.csv", points[::2])
    write_points("mine/2.ply.csv", read_points("points/2.ply.csv")[::-1])
    half, same = count(labels="mine", points="points")
    assert (half["count"], half["model_count"]) == (len(points[::2]), len(points))
    assert half["density"] == pytest.approx(plain[0]["density"] / 2, rel=0.03)
    assert half["spacing_mean"] > plain[0]["spacing_mean"]
    assert half["total_low"] <= half["total"] < 0.55 * plain[0]["total"]
    assert [row["reviewed"] for row in (half, same, plain[0])] == ["corrected", "confirmed", "no"]
    assert (same["count"], same["density"]) == (plain[1]["count"], plain[1]["density"])
    np.testing.assert_array_equal(read_points("points/1.ply.csv"), points[::2])


def test_a_table_follows_its_labels_and_never_drops_them_unasked(plain):
    points = read_points("points/1.ply.csv")
    for n in 40, 50:
        write_points("mine/1.ply.csv", points[:n])
        assert count(labels="mine")[0]["count"] == n
    assert count()[0]["count"] == 50
    with pytest.raises(InputError, match="--labels"):
        count(units="mm")
    assert count()[0]["count"] == 50
    Path("mine/1.ply.csv").unlink()
    with pytest.warns(UserWarning, match="no labels"):
        assert count(labels="mine")[0]["count"] == len(points)


def test_labels_of_another_shape_cost_one_row(plain):
    write_points("mine/1.ply.csv", read_points("points/1.ply.csv") * 1000)
    wrong, other = count(labels="mine")
    assert wrong["status"].startswith("error") and other["count"] == plain[1]["count"]
    with pytest.raises(InputError, match="two folders"):
        count(labels="points", points="points")


def test_of_an_earlier_runs_points_only_those_that_were_edited_are_corrections(plain):
    write_points("points/1.ply.csv", read_points("points/1.ply.csv")[1:])
    assert [row["reviewed"] for row in count(labels="points")] == ["corrected", "no"]


def test_so_too_on_photographs(album):
    plain = count_scans("photos", points="marked")
    write_points("marked/tray.png#2.csv", read_points("marked/tray.png#2.csv")[3:])
    rows = count_scans("photos", labels="marked")
    assert [row["reviewed"] for row in rows] == ["no", "no", "corrected", "no", "no"]
    assert (rows[2]["count"], rows[2]["model_count"]) == (plain[2]["count"] - 3, plain[2]["count"])


def test_the_command_writes_each_achenes_traits():
    shutil.rmtree("labels/b")
    command = "count scans/a --model model.safetensors --labels labels --points points"
    result = CliRunner().invoke(main, command)
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [(row["count"], row["reviewed"]) for row in rows] == [
        (str(len(read_points(f"labels/a/{n}.csv"))), "corrected") for n in (1, 2)
    ]
    header = Path("points/1.ply.csv").read_text().splitlines()[0]
    assert header == "x,y,z,confidence,size,height,position"
