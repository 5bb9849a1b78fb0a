import numpy as np
import pytest
import tifffile

from skachene import InputError
from skachene.io import find_scans, name_scans, write_points
from skachene.io.find import guess_kind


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


def test_photographs_are_counted_only_where_there_is_no_scan(tmp_path):
    touch(tmp_path, "a/1.JPG", "a/2.heic", "maps/1.stl.png", "maps/1.stl.map.npz")
    touch(tmp_path, "maps/tray.ply.fruit.png", "b/1.obj", "b/texture.png")
    assert [guess_kind(tmp_path / name) for name in ("a", "a/1.JPG")] == ["photos"] * 2
    assert [guess_kind(tmp_path / name) for name in ("", "b", "maps")] == ["scans"] * 3
    assert list(name_scans(tmp_path, "photos").values()) == ["a/1.JPG", "a/2.heic", "b/texture.png"]


def test_stacks_are_folders_of_frames_or_tiffs_of_pages(tmp_path):
    touch(tmp_path, "a/1/0.png", "a/1/1.png", "a/1/2.png", "a/rig.jpg", "short/0.png")
    tifffile.imwrite(tmp_path / "a/2.tif", np.zeros((5, 8, 8), np.uint8))
    assert list(name_scans(tmp_path, "stacks").values()) == ["a/1", "a/2.tif", "short"]
    assert name_scans(tmp_path / "a/1", "stacks") == {tmp_path / "a/1": "1"}
