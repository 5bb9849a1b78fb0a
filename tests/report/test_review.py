import csv
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from skachene import InputError, load_model, save_model
from skachene.batch import count_scans
from skachene.batch.job import Job
from skachene.report import Review


@pytest.fixture
def counted(monkeypatch):
    """The folders of the scans that the batch counts."""
    folders, run = [], Job.run
    monkeypatch.setattr(
        Job, "run", lambda j, *t: folders.append(Path(t[0]).parent.name) or run(j, *t)
    )
    return folders


def test_the_table_is_there_before_the_counts_and_then_only_changes_are_sent(start):
    review = start()
    before = review.rows()
    assert [(row["file"], row["status"]) for row in before["rows"]] == [
        ("a/fruit.ply", None),
        ("b/fruit.ply", None),
    ]
    assert before["counting"]
    assert review.rows(before["next"])["rows"] == []

    review.count()
    after = review.rows(before["next"])
    assert not after["counting"]
    assert after["rows"][1]["count"] == len(review.fruit(1)["predicted"]) > 0


def test_a_later_review_counts_only_what_changed(start, scans, counted):
    start().count()
    shutil.copy(scans / "a/fruit.ply", scans / "b/fruit.ply")
    review = start()
    review.count()
    assert counted == ["a", "b", "b"]
    assert len({row["count"] for row in review.rows()["rows"]}) == 1


def test_a_given_table_is_used_while_it_holds_and_never_written(start, scans, model, counted):
    table = scans.parent / "counts.csv"
    rows = count_scans(scans, model=model, units="cm", output=table)
    before = table.read_bytes()
    shutil.copy2(scans / "a/fruit.ply", scans / "b/fruit.ply")  # It stays older than the table.
    counted.clear()
    review = start(counts=table)
    assert review.rows()["rows"][0]["count"] == rows[0]["count"]
    review.count()
    assert review.rows()["rows"][1]["count"] == rows[0]["count"] != rows[1]["count"]
    assert counted == ["b"]
    assert table.read_bytes() == before


def test_a_broken_scan_costs_one_row(start, scans):
    (scans / "a/fruit.ply").write_text("not a scan")
    review = start()
    review.count()
    assert [row["status"].startswith("error") for row in review.rows()["rows"]] == [True, False]
    with pytest.raises(InputError, match=r"fruit\.ply"):
        review.fruit(0)


def test_fruit_still_open_when_counting_fails(start, labels):
    review = start()
    (labels / ".review").mkdir()
    (labels / ".review/counts.csv").write_text("something else\n")
    review.count()
    assert "Counting stopped" in review.rows()["problems"][0]
    assert review.fruit(0)["predicted"]


def test_the_download_prefers_corrections_and_keeps_names_as_text(start, scans, monkeypatch):
    monkeypatch.chdir(scans)
    os.rename("a/fruit.ply", "=1+1;=2.ply")
    first = start(".")
    first.save(0, np.array(first.fruit(0)["predicted"][:3]), first.labels(0).scan, None)
    review = start(".")
    review.count()
    text = review.table()
    corrected, plain = csv.DictReader(io.StringIO(text))
    assert '"./=1+1;=2.ply"' in text
    assert (corrected["count"], corrected["reviewed"]) == ("3", "corrected")
    assert int(corrected["model_count"]) > 3
    assert (plain["count"], plain["reviewed"]) == (plain["model_count"], "no")


def test_a_model_of_one_band_is_refused(scans, labels, model, tmp_path):
    band = tmp_path / "band.safetensors"
    save_model(load_model(model).set_params(project__roi=(0.3, 0.7)), band)
    with pytest.raises(InputError, match="whole of a 3D scan"):
        Review(scans, labels, model=band)
    assert not labels.exists()


def test_the_download_is_the_table_of_count_with_labels(start, scans, labels, model):
    table = scans.parent / "counts.csv"
    count_scans(scans, model=model, units="cm", output=table)
    review = start(counts=table)
    review.count()
    assert review.table() == (before := table.read_text())
    review.save(0, np.array(review.fruit(0)["predicted"][5:]), review.labels(0).scan, None)
    count_scans(scans, model=model, units="cm", output=table, labels=labels)
    assert review.table() == table.read_text() != before
    review.unsave(0, review.labels(0).scan, review.labels(0).version)
    assert review.table() == before


def test_the_download_takes_no_unedited_points_for_a_review(start, scans, labels, model):
    count_scans(scans, model=model, points=labels)
    review = start()
    review.count()
    assert [row["reviewed"] for row in csv.DictReader(io.StringIO(review.table()))] == ["no"] * 2
