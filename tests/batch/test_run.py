import csv
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from skachene import InputError, detect, load_model, save_model
from skachene.batch import count_scans
from skachene.batch.job import Job
from skachene.batch.table import open_table
from skachene.io import load_labels, read_points
from skachene.pretrained import PRETRAINED
from skachene.results.record import NUMBERS

pytestmark = pytest.mark.usefixtures("harvest")
MODEL = "model.safetensors"
FILES = ["scans/a/1.ply", "scans/a/2.ply", "scans/b/1.ply", "scans/b/3.ply"]


@pytest.fixture
def count(monkeypatch):
    """Run a batch, and return the scans that it had to count."""
    seen, run = [], Job.run

    def spy(job, path, labels):
        seen.append(os.path.relpath(path))
        return run(job, path, labels)

    def count(paths="scans", **options):
        seen.clear()
        count_scans(paths, **{"model": MODEL, "output": "counts.csv"} | options)
        return list(seen)

    monkeypatch.setattr(Job, "run", spy)
    return count


def table(path="counts.csv"):
    with open(path, newline="", encoding="utf-8", errors="surrogateescape") as file:
        return list(csv.DictReader(file))


def test_rows_and_points_are_those_of_the_model():
    Path("scans/a/bad.stl").write_text("solid")
    rows = count_scans("scans", model=MODEL, units=2, output="counts.csv", points="points")
    assert rows.pop(2)["status"].startswith("error: it is truncated")
    for row, found in zip(rows, detect(load_model(MODEL), FILES), strict=True):
        assert (row["file"], row["count"], row["status"]) == (found.name, found.count, found.status)
        assert 50 < row["length"] < 140 and row["units"] == "mm" and MODEL in row["model"]
        for suffix in ("csv", "ply"):
            written = read_points(f"points/{found.name.removeprefix('scans/')}.{suffix}")
            np.testing.assert_array_equal(written, found.points)
    assert [row["count"] for row in table() if row["count"]] == [str(r["count"]) for r in rows]
    assert len(load_labels(FILES, "points")[0]) == 4
    assert sorted(os.listdir()) == ["counts.csv", "labels", MODEL, "points", "scans"]


def test_a_stream_gets_the_same_table(count):
    stream = io.StringIO()
    count(output=stream)
    count()
    assert stream.getvalue() == Path("counts.csv").read_text()


def test_the_default_model_is_the_shipped_one():
    assert Job.create(None, None).model_name == Job.create(PRETRAINED, None).model_name


def test_only_missing_or_changed_scans_are_counted_again(count):
    assert count() == FILES
    first = Path("counts.csv").read_bytes()
    assert count() == count(os.path.abspath("scans")) == count("scans/a") == count() == []
    assert Path("counts.csv").read_bytes() == first

    Path("counts.csv").write_bytes(first[:-70])
    assert count() == FILES[-1:]
    assert Path("counts.csv").read_bytes() == first

    status = os.stat(FILES[0])
    Path(FILES[0]).write_bytes(Path(FILES[0]).read_bytes().replace(b"mikedh", b"MIKEDH"))
    os.utime(FILES[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert count() == FILES[:1]
    assert count(units="mm") == FILES
    save_model(load_model(MODEL).set_params(project__delta=2), MODEL)
    assert count(units="mm") == FILES
    os.rename("scans", "moved")
    assert count("moved", units="mm") == []
    assert [row["file"] for row in table()] == [f.replace("scans", "moved") for f in FILES]


def test_a_new_texture_counts_as_a_change():
    Path("a.obj").write_text("mtllib a.mtl\n")
    Path("a.mtl").write_text("newmtl skin\nmap_Kd C:\\export\\skin.png\n")
    job = Job.create(MODEL, None)
    before = job.checksum("a.obj")
    Path("skin.png").write_text("pixels")
    assert job.checksum("a.obj") != before


def test_missing_or_stale_points_are_made_up(count):
    count()
    assert count(points="scans") == FILES
    assert count(points="scans") == []
    os.remove("scans/a/2.ply.csv")
    assert count(points="scans") == FILES[1:2]
    shutil.copy(FILES[3], FILES[0])
    count()
    assert count(points="scans") == FILES[:1]
    assert Path("scans/a/1.ply.csv").read_text() == Path("scans/b/3.ply.csv").read_text()


def test_other_peoples_files_are_never_overwritten(count):
    Path("counts.csv").write_text("file,count\n1,250\n")
    with pytest.raises(InputError, match="not a table that skachene wrote"):
        count()
    assert Path("counts.csv").read_text() == "file,count\n1,250\n"

    count_scans("scans/a", model=MODEL, points="points")
    edited = Path("points/2.ply.csv").read_text() + "1,2,3,1\n"
    Path("points/2.ply.csv").write_text(edited)
    Path("points/3.ply.ply").write_text("mine")
    before = {path: path.read_bytes() for path in Path("points").iterdir()}
    rows = [row for f in "ab" for row in count_scans(f"scans/{f}", model=MODEL, points="points")]
    causes = [rows[0]["status"], "edited", "another scan", "not a file that skachene wrote"]
    assert all(cause in row["status"] for cause, row in zip(causes, rows, strict=True))
    assert not rows[0]["status"].startswith("error")
    assert before == {path: path.read_bytes() for path in Path("points").iterdir()}


def test_a_run_that_cannot_start_costs_no_row(count):
    count()
    before = Path("counts.csv").read_bytes()
    with pytest.raises(ValueError, match="units"):
        count(units="furlong")
    with open_table(Path("counts.csv")), pytest.raises(InputError, match="another run"):
        count()
    Path(MODEL).write_bytes(Path(MODEL).read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        count()
    assert Path("counts.csv").read_bytes() == before


def test_a_full_disk_leaves_whole_rows(count):
    resource = pytest.importorskip("resource")
    count(output="whole.csv")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("whole.csv") - 20, limits[1]))
    try:
        with pytest.raises(OSError, match=r"counts\.csv"):
            count()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert table() == table("whole.csv")[:3]


def test_file_names_stay_text(count):
    names = ["=1+1.ply", "@a.ply", "-b.ply", " +c.ply", "d;=1.ply", 'é "f",\ng.ply', "\udce9.ply"]
    for name in names:
        os.link(FILES[0], name)
    count(names, points="points")
    cells = [row["file"] for row in table()]
    assert sorted(map(os.path.normpath, cells)) == sorted(names)
    assert not any(cell[0] in "=+-@ " for cell in cells)
    assert '"d;=1.ply"' in Path("counts.csv").read_text(errors="replace")
    assert count(names, points="points") == []


def test_one_path_from_two_folders_is_two_rows(count, monkeypatch):
    root = Path.cwd()
    for _ in range(2):
        for month in "ab":
            monkeypatch.chdir(root / "scans" / month)
            counted = count("1.ply", model=root / MODEL, output="../../season.csv")
    monkeypatch.chdir(root)
    assert [(r["folder"], r["file"]) for r in table("season.csv")] == [
        ("scans/a", "1.ply"),
        ("scans/b", "1.ply"),
    ]
    assert counted == count(FILES[0], output="season.csv") == []


def test_rows_that_name_no_folder_continue(count):
    count(output="results/counts.csv")
    path = Path("results/counts.csv")
    path.write_text(path.read_text().replace(",..,", ",,"))
    assert count(output=path) == [] and [row["folder"] for row in table(path)] == [".."] * 4


def test_an_offline_scan_keeps_its_row(count):
    count(FILES)
    before = Path("counts.csv").read_bytes()
    os.rename("scans/b", "elsewhere")
    with pytest.warns(UserWarning, match="its row stays"):
        assert count(FILES) == []
    assert Path("counts.csv").read_bytes() == before


def test_a_renamed_scan_appears_once(count):
    count()
    os.rename(FILES[0], "scans/a/new.ply")
    os.replace(FILES[2], FILES[3])
    assert count() == []
    assert [row["file"] for row in table()] == [FILES[1], "scans/a/new.ply", FILES[3]]


@pytest.mark.parametrize("end", ["", "\n", ",,,," * 5 + ",\n"])
@pytest.mark.parametrize("name", ["by eye", FILES[3]])
def test_a_typed_row_stays(count, name, end):
    count("scans/a")
    with open("counts.csv", "a") as file:
        file.write(f"{name},1,about 300{end}")
    assert (count(), count()) == (FILES[2:], [])
    assert [row["file"] for row in table()] == [*FILES, name] and table()[-1][
        "count"
    ] == "about 300"


@pytest.mark.parametrize(
    ("separator", "mark", "quoting", "encoding"),
    [
        (";", ",", csv.QUOTE_MINIMAL, "cp1252"),
        (",", ".", csv.QUOTE_ALL, "utf-8-sig"),
        ("\t", ".", csv.QUOTE_MINIMAL, "utf-16"),
    ],
)
def test_a_table_from_a_spreadsheet_continues(count, separator, mark, quoting, encoding):
    os.rename(FILES[0], "scans/a/été.ply")
    count()
    before, rows = Path("counts.csv").read_bytes(), table()
    with open("counts.csv", "w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([[name.title() for name in rows[0]][::-1], []])
        for row in rows:
            writer.writerow(
                [v.replace(".", mark) if k in NUMBERS else v for k, v in row.items()][::-1]
            )
    assert count() == [] and Path("counts.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("checksum\n", "checksum,Notes\n", "column 'notes'"),
        ("file,", "Season 1\nfile,", "line 1: it is above the header"),
        ("2.ply,1,", "2.ply,1,about ", "line 3: its count, 'about"),
        (",coverage,", ",", "lacks the column 'coverage'"),
    ],
)
def test_a_table_that_cannot_continue_says_why(count, old, new, cause):
    count("scans/a")
    Path("counts.csv").write_text(edited := Path("counts.csv").read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        count()
    assert Path("counts.csv").read_text() == edited


def test_files_of_other_formats_are_named(count):
    for name in ("a.fbx", "b.LAS", "c.las", "notes.txt", "texture.png"):
        Path("scans", name).touch()
    shutil.make_archive("scans/backup", "zip", "scans/a")
    with pytest.warns(UserWarning, match=r"Skipped 4 .*2 \.las, 1 \.fbx, 1 \.zip.*a\.fbx"):
        assert count(points="scans") == FILES


def test_a_size_that_no_strawberry_has_is_a_check():
    for units in ("um", "cm"):
        assert (
            "units are probably wrong"
            in count_scans(FILES[0], model=MODEL, units=units)[0]["status"]
        )
