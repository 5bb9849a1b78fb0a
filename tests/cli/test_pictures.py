"""Every command, on photographs and stacks."""

import csv
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from skachene import load_model
from skachene.batch.job import Job
from skachene.cli import main
from skachene.counting import training
from skachene.datasets import make_fruit_stacks
from skachene.io import read_points, write_points
from skachene.metrics import point_scores
from skachene.pretrained import PHOTO_COUNTER, PRETRAINED

pytestmark = pytest.mark.usefixtures("album")


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    return result, list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture
def counted(monkeypatch):
    """The names of the samples that are counted."""
    names, count = [], Job.run
    monkeypatch.setattr(Job, "run", lambda j, *t: names.append(Path(t[0]).name) or count(j, *t))
    return names


@pytest.fixture(scope="module")
def stack():
    (frames,), (points,) = make_fruit_stacks(n_frames=6, random_state=0)
    return np.uint8(frames * 255), points


@pytest.fixture
def stacks(album, stack):
    Path("stacks/berry").mkdir(parents=True)
    for number, frame in enumerate(stack[0], 8):
        Image.fromarray(frame).save(f"stacks/berry/{number}.png")
    return stack[1]


def test_each_fruit_gets_a_row_its_points_and_a_marked_picture(photos):
    result, rows = run("count", "photos", "--points", "out", "--units", "0.1")
    assert result.exit_code == 0
    assert [row["fruit"] for row in rows] == list("11234") and rows[0]["status"] == "ok"
    assert float(rows[0]["width"]) == pytest.approx(0.1 * photos[0].fruit[0].width, rel=0.04)
    points = read_points("out/tray.png#3.csv")
    assert len(points) == int(rows[3]["count"])
    assert point_scores([photos[1].fruit[2].points], [points])["f1"] > 0.88
    marked = np.asarray(Image.open("out/tray.png.fruit.jpg")).astype(int)
    rows, columns = np.round(points).astype(int).T
    change = np.abs(marked - photos[1].image).max(axis=-1)
    assert (
        np.median(change[rows + round(photos[1].fruit[2].radius / 40), columns])
        > 40
        > np.median(change[rows, columns])
    )


def test_a_run_continues_and_never_counts_its_own_pictures(counted):
    arguments = "count", "photos", "--points", "photos/out", "-o", "counts.csv"
    run(*arguments)
    run(*arguments)
    assert counted == ["one.jpg", "tray.png"]
    Image.open("photos/one.jpg").save("photos/tray.png")
    assert run(*arguments)[0].exit_code == 0 and counted[2:] == ["tray.png"]
    assert sorted(p.name for p in Path("photos/out").glob("*.csv")) == [
        "one.jpg.csv",
        "tray.png.csv",
    ]


@pytest.mark.parametrize("name", ["one.jpg.csv", "one.jpg.fruit.jpg"])
def test_a_file_that_was_edited_is_kept(name):
    run("count", "photos/one.jpg", "--points", "out")
    Path("out", name).write_text("row,column\n1,2\n")
    result, (row,) = run("count", "photos/one.jpg", "--points", "out")
    assert result.exit_code == 1 and name in row["status"]
    assert Path("out", name).read_text() == "row,column\n1,2\n"


def test_what_does_not_fit_pictures_is_refused():
    assert "millimetres a pixel" in run("count", "photos", "--units", "mm")[0].stderr
    assert "holds no scans" in run("count", "photos", "--kind", "scans")[0].stderr
    assert (
        "model for scans"
        in run("count", "photos", "--kind", "photos", "--model", PRETRAINED)[0].stderr
    )
    Path("photos/one.jpg").write_bytes(Path("photos/one.jpg").read_bytes()[:9000])
    assert [row["status"][:5] for row in run("count", "photos")[1]][:2] == ["error", "ok"]


def test_stacks_are_counted_again_when_a_frame_changes(stacks, counted):
    arguments = "count", "stacks", "--kind", "stacks", "--points", "out", "-o", "counts.csv"
    assert "1 ok" in run(*arguments)[0].stderr
    assert point_scores([stacks], [read_points("out/berry.csv")])["f1"] > 0.9
    run(*arguments)
    shutil.copy("stacks/berry/13.png", "stacks/berry/14.png")
    run(*arguments, "--model", PHOTO_COUNTER)
    assert counted == ["berry"] * 2


def test_evaluate_takes_labels_of_a_whole_picture_or_counts(photos):
    write_points("labels/tray.csv", photos[1].points)
    *_, n, _, _, _, _, _, _, f1 = run("evaluate", "photos", "labels")[0].stdout.split()
    assert int(n) == 4 and float(f1) > 0.9
    Path("counts.csv").write_text(f"file,count\none,{len(photos[0].points)}\n")
    assert abs(float(run("evaluate", "photos", "counts.csv")[0].stdout.split()[-1])) < 12


def test_evaluate_takes_naparis_points_on_a_stack(stacks):
    rows = "".join(f"{i},2,{row},{column}\n" for i, (row, column) in enumerate(stacks))
    Path("berry.csv").write_text(f"index,axis-0,axis-1,axis-2\n{rows}")
    assert (
        float(run("evaluate", "stacks", "berry.csv", "--kind", "stacks")[0].stdout.split()[-1])
        > 0.9
    )


def test_train_gives_a_model_for_both_kinds(photos, stacks, monkeypatch):
    monkeypatch.setattr(training, "_BATCHES_PER_EPOCH", 1)
    for name, photo in zip(["one", "tray"], photos, strict=True):
        write_points(f"labels/{name}.csv", photo.points)
    result, _ = run("train", "photos", "labels", "--holdout", "0", "--force")
    assert result.exit_code == 0
    assert list(load_model("model.safetensors").named_steps) == ["find", "count"]
    (row,) = run("count", "stacks", "--kind", "stacks", "--model", "model.safetensors")[1]
    assert int(row["count"]) == pytest.approx(len(stacks), rel=0.15)


def test_half_labelled_photographs_are_refused(photos):
    write_points("labels/one.csv", photos[0].points[::2])
    assert "unmarked" in run("train", "photos/one.jpg", "labels")[0].stderr


@pytest.mark.parametrize("kind", ["photos", "stacks"])
def test_demo(kind):
    true, predicted = map(int, re.findall(r"count: +(\d+)", run("demo", "--kind", kind)[0].stdout))
    assert predicted == pytest.approx(true, rel=0.1)
    assert Image.open("skachene-demo.png").width > 300
