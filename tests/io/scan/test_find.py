import numpy as np
import pytest

from skachene import InputError
from skachene.io import find_scans, name_scans, write_points


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folders_give_their_visible_scans_once(tmp_path):
    touch(tmp_path, "b/1.STL", "a/1.stl", "a/._1.stl", ".trash/2.stl", "notes.txt", "c.obj.ply")
    write_points(tmp_path / "a/1.stl.ply", np.eye(3))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    names = name_scans([tmp_path, tmp_path / "a/1.stl"])
    assert list(names.values()) == ["a/1.stl", "b/1.STL", "c.obj.ply"]


def test_equal_names_in_separate_arguments_stay_apart(tmp_path):
    touch(tmp_path, "a/1.stl", "b/1.stl")
    assert list(name_scans([tmp_path / "a", tmp_path / "b"]).values()) == ["a/1.stl", "b/1.stl"]


def test_a_folder_without_scans_is_reported(tmp_path):
    with pytest.raises(InputError, match="holds no scans"):
        find_scans(tmp_path)
    with pytest.warns(UserWarning, match="holds no scans"):
        assert find_scans([tmp_path, tmp_path / "absent.stl"]) == [tmp_path / "absent.stl"]
