import os

import pytest
import trimesh
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skachene import NMSCounter, SphericalProjector
from skachene.projection import cache


def test_a_search_projects_each_scan_once_for_each_setting(fruit, monkeypatch):
    calls, project = [], cache.project_scan
    monkeypatch.setattr(cache, "project_scan", lambda *a, **k: calls.append(1) or project(*a, **k))
    model = Pipeline([("project", SphericalProjector()), ("count", NMSCounter(sigma=1))])
    grid = {"project__delta": [1.51, 2.01], "count__threshold": [0.2, 0.4]}
    GridSearchCV(model, grid, cv=2).fit(fruit[0][:4], fruit[1][:4])
    assert len(calls) == 4 * 2


@pytest.mark.parametrize("in_folder", [False, True])
def test_an_edited_file_is_never_stale(tmp_path, in_folder):
    path, step = (
        tmp_path / "a.ply",
        SphericalProjector(2, cache=tmp_path / "maps" if in_folder else True),
    )
    for radius in (1, 2, 1):
        trimesh.creation.icosphere(3, radius).export(path)
        os.utime(path, (0, 0))
        assert step.transform([path])[0].height.mean() == pytest.approx(radius, rel=0.01)
    assert len(list(tmp_path.glob("maps/*"))) == 2 * in_folder


def test_equal_scans_keep_their_own_names():
    ball = trimesh.creation.icosphere(2)
    assert [m.name for m in SphericalProjector(2).transform([ball, ball])] == [
        "sample 0",
        "sample 1",
    ]
