import warnings

import numpy as np
import pytest

from skachene import InputError
from skachene.io import UnpairedWarning, load_counts, load_groups, load_labels, write_points

pytestmark = pytest.mark.filterwarnings("error::skachene.io.labels.names.UnpairedWarning")


@pytest.fixture
def scans(tmp_path):
    def make(*names):
        for name in names:
            (tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "scans" / name).touch()
        return tmp_path / "scans"

    return make


@pytest.fixture
def labels(tmp_path):
    """Label files that hold 1, 2, 3... points."""

    def make(*names):
        for count, name in enumerate(names, 1):
            write_points(tmp_path / "labels" / name, np.ones((count, 3)))
        return tmp_path / "labels"

    return make


def pair(scans, labels):
    with warnings.catch_warnings(record=True, action="always") as caught:
        paths, keypoints = load_labels(scans, labels)
    names = [path.relative_to(scans).as_posix() for path in paths]
    return dict(zip(names, map(len, keypoints), strict=True)), [str(w.message) for w in caught]


def test_labels_pair_by_path_then_by_name(scans, labels):
    expected = {"a/1.stl": 1, "b/1.stl": 2, "1.stl": 3, "c/Été.PLY": 4, "v1.2.obj": 5, "1.ply": 6}
    files = ["a/1.stl.csv", "b/1.csv", "1.stl.csv", "e\u0301te\u0301.CSV", "v1.2.csv", "1.ply.txt"]
    assert pair(scans(*expected), labels(*files)) == (expected, [])


def test_everything_left_over_is_reported(scans, labels):
    folder = labels("2023/1.csv", "2023/2.csv", "9.csv")
    (folder / "README.txt").write_text("Labelled in May.")
    paired, reports = pair(scans("2023/1.stl", "2024/2.stl"), folder)
    assert paired == {"2023/1.stl": 1}
    assert len(reports) == 4
    for name in ("2023/2.csv", "9.csv", "README.txt", "2024/2.stl"):
        assert any(name in report for report in reports)


@pytest.mark.parametrize(
    ("scan_names", "label_names", "cause"),
    [
        (["a/1.stl", "b/1.stl"], ["1.csv"], "could mean"),
        (["1.stl", "1.ply"], ["1.csv"], "could mean"),
        (["1.stl"], ["1.csv", "1.stl.csv"], "both"),
        (["1.stl"], ["2.csv"], "nothing in it is named after a scan"),
    ],
)
def test_doubtful_pairs_are_refused(scans, labels, scan_names, label_names, cause):
    with pytest.raises(InputError, match=cause):
        pair(scans(*scan_names), labels(*label_names))


def test_a_scans_own_bad_labels_are_an_error(scans, labels):
    folder = labels("1.csv")
    (folder / "2.csv").write_text("x,y,z\n1,2\n")
    with pytest.raises(InputError, match=r"2\.csv: line 2"):
        load_labels(scans("1.stl", "2.stl"), folder)
    (folder / "2.csv").write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match="two coordinates"):
        load_labels(scans("1.stl", "2.stl"), folder)


def test_one_file_can_label_many_scans(scans, tmp_path):
    (tmp_path / "all.csv").write_text("file,x,y,z\nC:\\harvest\\2.stl,1,2,3\n1,0,0,0\n1,1,1,1\n")
    assert pair(scans("1.stl", "2.stl"), tmp_path / "all.csv") == ({"1.stl": 2, "2.stl": 1}, [])


def test_counts_and_groups_from_a_spreadsheet(scans, tmp_path):
    table = tmp_path / "manual.csv"
    table.write_text(
        "May\n\nCultivar;File;Count\nAlbion;02;250\nalbion ;01.stl;199,5\n;Total;450\n"
    )
    with pytest.warns(UnpairedWarning, match=r"line 6 \(Total\)"):
        paths, counts = load_counts(scans("01.stl", "02.stl"), table)
    assert counts.tolist() == [199.5, 250]
    assert load_groups(paths, table, "CULTIVAR") == ["Albion", "Albion"]
    with pytest.raises(InputError, match="no cultivar for"):
        load_groups([*paths, tmp_path / "03.stl"], table, "cultivar")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("1;1.234", "thousands"), ("1;-3", "negative"), ("1;", "missing"), ("1;3\n1.stl;4", "both")],
)
def test_doubtful_counts_are_refused(scans, tmp_path, rows, cause):
    (tmp_path / "manual.csv").write_text(f"file;count\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        load_counts(scans("1.stl"), tmp_path / "manual.csv")
