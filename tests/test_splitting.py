import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner
from PIL import Image

from skachene import CountWarning, InputError, detect, load_pretrained, split_fruit
from skachene.batch import count_scans
from skachene.cli import main
from skachene.datasets import make_tray
from skachene.evaluation import score_scans
from skachene.io import (
    FruitPath,
    find_scans,
    load_counts,
    load_groups,
    load_labels,
    read_scan,
    write_points,
)
from skachene.io.scan import Texture
from skachene.projection import search
from skachene.report import Review
from skachene.traits import trait_table


@pytest.fixture(scope="module")
def tray():
    return make_tray(3, n_faces=100_000, random_state=0)


@pytest.fixture
def folder(tray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    tray[0].export("scans/tray.ply")


@pytest.mark.parametrize(
    ("n", "on_tray", "cloud"), [(6, True, False), (2, False, True), (14, True, True)]
)
def test_each_fruit_is_found_in_reading_order(n, on_tray, cloud):
    scan, keypoints = make_tray(n, tray=on_tray, n_faces=8000, random_state=n)
    if cloud:
        scan = trimesh.PointCloud(trimesh.sample.sample_surface(scan, 15_000 * n, seed=0)[0])
    fruit = split_fruit(scan)
    assert [part.name for part in fruit] == [f"scan#{i + 1}" for i in range(n)]
    for part, points in zip(fruit, keypoints, strict=True):
        assert np.linalg.norm((np.median(part.vertices, 0) - points.mean(0))[:2]) < 10


def test_one_fruit_stays_whole_and_too_many_are_refused(fruit, tray, monkeypatch):
    (only,) = split_fruit(fruit[0][0])
    assert len(only.faces) == len(fruit[0][0].faces)
    monkeypatch.setattr(search, "MAX_FRUIT", 2)
    with pytest.raises(InputError, match="limit of 2 fruit"):
        split_fruit(tray[0])


def test_a_part_keeps_its_faces_colours_and_textures():
    rng, scan = np.random.default_rng(0), read_scan(trimesh.creation.icosphere(2))
    images = [Texture(np.full((1, 1, 3), i), 160 * i, 160 * i + 160) for i in range(2)]
    scan = replace(scan, uv=rng.random((162, 2)), colors=rng.random((162, 3)), textures=images)
    kept = np.flatnonzero(rng.random(320) < 0.3)
    part = scan.select(kept)
    for field in ("vertices", "uv", "colors"):
        np.testing.assert_array_equal(
            getattr(part, field)[part.faces], getattr(scan, field)[scan.faces[kept]]
        )
    assert [(t.start, t.stop) for t in part.textures] == [
        (0, n := (kept < 160).sum()),
        (n, len(kept)),
    ]


def test_python_counts_each_fruit_or_the_largest_with_a_warning(tray):
    model, (scan, keypoints) = load_pretrained(), tray
    table = trait_table(model, [scan])
    assert (
        table["fruit"].tolist() == [1, 2, 3] and not table["status"].str.contains("more than").any()
    )
    assert table["count"].tolist() == pytest.approx(np.asarray(keypoints, float), rel=0.03)
    with pytest.warns(CountWarning, match="more than one fruit"):
        assert model.predict([scan])[0] == table["count"][table["volume"].argmax()]


@pytest.mark.usefixtures("folder")
def test_count_gives_a_row_and_points_for_each_and_continues():
    rows = count_scans("scans", output="counts.csv", points="scans")
    assert [(row["file"], row["fruit"]) for row in rows] == [
        ("scans/tray.ply", n) for n in (1, 2, 3)
    ]
    assert Image.open("scans/tray.ply.fruit.png").width > 500 and len(find_scans("scans")) == 1
    paths, keypoints = load_labels("scans", "scans")
    assert paths == [FruitPath(Path("scans/tray.ply"), n) for n in (1, 2, 3)]
    np.testing.assert_array_equal(detect(load_pretrained(), paths[1:2])[0].points, keypoints[1])

    whole, written = (
        Path("counts.csv").read_bytes(),
        Path("scans/tray.ply#2.csv").stat().st_mtime_ns,
    )
    np.testing.assert_equal(count_scans("scans", output="counts.csv", points="scans"), rows)
    assert Path("scans/tray.ply#2.csv").stat().st_mtime_ns == written
    Path("counts.csv").write_bytes(whole[:-60])
    count_scans("scans", output="counts.csv")
    assert Path("counts.csv").read_bytes() == whole


@pytest.mark.usefixtures("folder")
def test_evaluate_takes_labels_or_counts_of_each_fruit(tray):
    model, keypoints = load_pretrained(), tray[1]
    write_points("labels/tray.csv", np.concatenate(keypoints[1:]))
    with pytest.warns(UserWarning, match="tray.ply#1: it has no labels"):
        scores = score_scans(model, *load_labels("scans", "labels"), groups=["a"])
    assert scores["file"].tolist() == ["scans/tray.ply#2", "scans/tray.ply#3"]
    assert (scores["matched"] > 0.96 * scores["true"]).all()

    lines = [
        f"{'tray' if i else 'TRAY'},{i + 1}.0,{len(keypoints[i])},{'ab'[i // 2]}\n" for i in (2, 0)
    ]
    Path("manual.csv").write_text("file,fruit,count,cultivar\n" + "".join(lines))
    paths, counts = load_counts("scans", "manual.csv")
    assert load_groups(paths, "manual.csv", "cultivar") == ["a", "b"]
    assert score_scans(model, paths, counts)["predicted"].tolist() == pytest.approx(
        counts, rel=0.03
    )
    for name, cause in [("tray", "holds 3 fruit"), ("tray.ply#4", "no such fruit")]:
        Path("manual.csv").write_text(f"file,count\n{name},300\n")
        assert cause in CliRunner().invoke(main, "evaluate scans manual.csv").stderr


@pytest.mark.usefixtures("folder")
def test_review_lists_each_fruit_and_its_corrections_train():
    review = Review("scans", "labels")
    review.fruit(0)
    assert [row["file"] for row in review.rows()["rows"]] == [f"tray.ply#{n}" for n in (1, 2, 3)]
    points = np.array(review.fruit(2)["predicted"])[1:]
    review.save(2, points, review.labels(2).scan, None)

    later = Review("scans", "labels")
    later.count()
    assert [row["corrected"] for row in later.rows()["rows"]] == [None, None, len(points)]
    later.save(2, points[1:], later.labels(2).scan, later.labels(2).version)
    table = list(csv.DictReader(later.table().splitlines()))
    assert [(row["fruit"], row["reviewed"]) for row in table] == [
        ("1", "no"),
        ("2", "no"),
        ("3", "corrected"),
    ]
    result = CliRunner().invoke(main, "train scans labels --max-time 0.01")
    assert result.exit_code == 0, result.output
