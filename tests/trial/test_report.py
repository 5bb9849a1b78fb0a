import csv
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from skachene import InputError
from skachene.batch import count_scans
from skachene.cli import main
from skachene.results.record import HEADER, Record, format_rows
from skachene.results.status import Reason, Status
from skachene.trial import summarize_trial, write_report


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_table(*rows):
    usual = {"units": "mm", "model": "sha256-1 a", "version": "1", "checksum": "xxh-0"}
    records = [
        Record(**usual | row | {"status": Status.parse(row.get("status", "ok"))}) for row in rows
    ]
    Path("counts.csv").write_text(HEADER + format_rows(records), encoding="utf-8")


def means(trait="count", **options):
    return [row for row in summarize_trial("counts.csv", **options) if row["trait"] == trait]


def tags(path="report.html"):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(Path(path).read_text("utf-8"))
    return found


@pytest.mark.parametrize("seed", range(3))
def test_each_group_gets_students_interval_and_a_dot_a_fruit(seed):
    rng = np.random.default_rng(seed)
    counts = {name: rng.integers(200, 500, rng.integers(2, 9)).tolist() for name in "ab"}
    rows = [{"file": f"{g}/{i}.ply", "count": n} for g in counts for i, n in enumerate(counts[g])]
    write_table(*rng.permutation(rows))
    for mean, own in zip(means(group_by="folder"), counts.values(), strict=True):
        assert (mean["n"], mean["mean"]) == (len(own), pytest.approx(np.mean(own)))
        interval = stats.ttest_1samp(own, 0).confidence_interval(0.95)
        assert (mean["low"], mean["high"]) == pytest.approx(interval)
    write_report("counts.csv", "report.html", group_by="folder")
    assert tags().count("circle") == len(rows)


def test_only_sound_or_reviewed_rows_are_averaged_and_the_rest_are_listed():
    write_table(
        {"file": "sound.ply", "count": 100},
        {"file": "seen.ply", "count": 200, "status": "check: dented", "reviewed": "confirmed"},
        {"file": "doubted.ply", "count": 900, "status": "check: torn"},
        {"file": "broken.ply", "status": "error: it is empty"},
    )
    assert [(mean["n"], mean["mean"]) for mean in means()] == [(2, 150)]
    write_report("counts.csv", "report.html")
    left_out = Path("report.html").read_text("utf-8").split("<h2")[2]
    assert re.findall(r"\w+\.ply", left_out) == ["doubted.ply", "broken.ply"]
    assert "torn" in left_out


def test_pictures_of_one_fruit_are_one_estimate():
    views = [("x/1", 300, 10), ("x/2", 400, 100), ("y/1", 500, 10)]
    write_table(
        *(
            {
                "file": f"{n}.jpg",
                "count": t // 2,
                "total": t,
                "total_low": t - d,
                "total_high": t + d,
            }
            for n, t, d in views
        )
    )
    Path("groups.csv").write_text("File;Berry\nx/1;first\nx/2.jpg;First\ny/1;second\n")
    for options in {"pool_by": "folder"}, {"pool_by": "berry", "groups": "groups.csv"}:
        ((count,), (total,)) = means(**options), means("total", **options)
        assert (count["n"], count["mean"]) == (2, (175 + 250) / 2)
        assert 400 < total["mean"] < 402  # The surer view decides.


@pytest.mark.parametrize("other", [{"units": "file"}, {"model": "sha256-2 a"}])
def test_units_and_models_are_never_mixed(other):
    write_table({"file": "1.ply", "count": 100}, {"file": "2.ply", "count": 200} | other)
    with pytest.warns(UserWarning, match="mixes units or models"):
        assert [mean["mean"] for mean in means()] == [100, 200]
        write_report("counts.csv", "report.html")
    assert "mixes units or models" in Path("report.html").read_text("utf-8")


def test_files_in_metres_and_millimetres_give_no_mean_length():
    write_table(
        *({"file": f"{w}.ply", "count": 9, "width": w, "units": "file"} for w in (0.03, 30))
    )
    with pytest.warns(UserWarning, match="must differ"):
        assert means("width") == [] and means()[0]["n"] == 2


def test_a_review_does_not_let_a_wrong_unit_into_the_means():
    odd = {"status": f"check: {Reason('odd_size', '0.03')}", "reviewed": "confirmed", "width": 0.03}
    write_table({"file": "1.ply", "count": 9, "width": 30}, {"file": "2.ply", "count": 9} | odd)
    assert (means("width")[0]["mean"], means()[0]["n"]) == (30, 2)


def test_names_stay_text():
    name, group = "<script>alert(1)</script>é.ply", '=HYPERLINK("x");<img src=x>'
    write_table({"file": name, "count": 1}, {"file": "2.ply", "status": "error: <iframe>"})
    with open("groups.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["file", "cultivar"], [name, group]])
    write_report("counts.csv", "report.html", groups="groups.csv", group_by="Cultivar")
    assert not {"script", "img", "iframe"} & set(tags())
    (row,) = csv.DictReader(Path("report_summary.csv").read_text("utf-8-sig").splitlines())
    assert row["group"] == f"'{group}"


def test_a_table_with_the_users_title_and_column_and_decimal_commas():
    write_table(*({"file": f"{n}.ply", "count": n, "width": n + 0.5} for n in (30, 32)))
    header, *lines = (
        Path("counts.csv").read_text().replace(",", ";").replace(".5", ",5").split("\n")
    )
    text = f"Trial 2026\n{header};Cultivar\n{lines[0]};Élan\n\n{lines[1]};élan\n"
    Path("counts.csv").write_text(text, "utf-8-sig")
    (mean,) = means("width", group_by="cultivar")
    assert (mean["group"], mean["n"], mean["mean"], mean["unit"]) == ("Élan", 2, 31.5, "mm")


def test_a_status_typed_by_hand_and_missing_values_from_r():
    write_table({"file": "1.ply", "count": 10}, {"file": "2.ply", "count": 20})
    text = Path("counts.csv").read_text().replace(",ok,,,", ", OK ,NA,NaN,").replace(",1,", ",1.0,")
    Path("counts.csv").write_text(text)
    assert means()[0]["mean"] == 15 and means("total") == []
    Path("counts.csv").write_text(text.replace("OK", "fine"))
    with pytest.raises(InputError, match="line 2: its status"):
        means()


def test_mistakes_are_named_and_overwrite_nothing():
    write_table({"file": "1.ply", "count": 1}, {"file": "2.ply", "count": 1})
    Path("groups.csv").write_text("file,cultivar\n1.ply,a\n")
    with pytest.raises(InputError, match=r"no cultivar for .*2\.ply"):
        means(groups="groups.csv", group_by="cultivar")
    with pytest.raises(InputError, match="no column 'cultivar'"):
        means(group_by="cultivar")
    with pytest.raises(InputError, match="named twice"):
        write_report("counts.csv", "report.html", summary="counts.csv")
    Path("report_summary.csv").write_text("mine")
    assert "--overwrite" in CliRunner().invoke(main, "report counts.csv").stderr
    assert Path("report_summary.csv").read_text() == "mine" and not Path("report.html").exists()


def test_the_command_pictures_each_fruit_even_on_another_machine(harvest, tmp_path, monkeypatch):
    count_scans("scans", model="model.safetensors", output="counts.csv", labels="labels")
    command = "report counts.csv --group-by folder --overwrite"
    assert CliRunner().invoke(main, command).exit_code == 0
    first = Path("report.html").read_text("utf-8")
    assert tags().count("img") == 4 and not re.search(r"https?:|<script", first)
    assert [(mean["group"], mean["n"]) for mean in means(group_by="folder")] == [("a", 2), ("b", 2)]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    shutil.copy("scans/a/1.ply", "scans/b/3.ply")  # Its picture would be of another fruit.
    CliRunner().invoke(main, f"{command} --model model.safetensors --labels labels")
    assert tags().count("img") == 3
