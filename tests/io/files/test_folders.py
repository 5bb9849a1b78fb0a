import ntpath
from types import SimpleNamespace

from skachene.io.files import folders


def test_paths_on_two_drives(monkeypatch):
    monkeypatch.setattr(folders, "os", SimpleNamespace(path=ntpath, sep="\\"))
    paths = [r"C:\a\1.ply", r"D:\a\1.ply", r"\\lab\share\1.ply"]
    names = folders.names_below(paths, list(map(ntpath.dirname, paths)))
    assert names == ["C/a/1.ply", "D/a/1.ply", "lab/share/1.ply"]
    assert folders.names_below(paths[:1], ["C:\\"]) == ["a/1.ply"]
    assert [folders.relative_path(p, r"C:\b") for p in paths[:2]] == [r"..\a\1.ply", paths[1]]
