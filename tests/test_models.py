import json
import statistics
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import trimesh
from sklearn.pipeline import make_pipeline

from skachene import (
    CountWarning,
    DensityCounter,
    GNetCounter,
    InputError,
    NMSCounter,
    SphericalProjector,
    detect,
    load_model,
    load_pretrained,
    models,
    predict_keypoints,
    save_model,
)
from skachene.datasets import make_strawberries
from skachene.io import read_scan
from skachene.keypoints import Band
from skachene.metrics import evaluate, match_points
from skachene.pretrained import PRETRAINED


def edited(folder, change, sealed=True):
    with safetensors.safe_open(PRETRAINED, "numpy") as file:
        header = json.loads(file.metadata()["skachene"])
    change(header)
    path = folder / "edited.safetensors"
    tensors = safetensors.numpy.load_file(PRETRAINED)
    if sealed:
        header["checksum"] = models._checksum(tensors, header["steps"])
    safetensors.numpy.save_file(tensors, path, {"skachene": json.dumps(header)})
    return path


def test_the_shipped_model_is_small_and_right_on_simulated_fruit():
    assert PRETRAINED.stat().st_size < 5e6
    clean = evaluate(load_pretrained(), *make_strawberries(3, random_state=100))
    assert clean["f1"] > 0.98
    wild = evaluate(load_pretrained(), *make_strawberries(5, kind="wild", random_state=100))
    assert wild["f1"] > 0.9


def test_the_format_of_a_fruit_does_not_change_its_count(tmp_path):
    (mesh,), _ = make_strawberries(1, random_state=101)
    mesh.export(tmp_path / "a.stl")
    inverted = trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1], process=False)
    counts = load_pretrained().predict(
        [mesh, tmp_path / "a.stl", inverted, trimesh.PointCloud(mesh.vertices)]
    )
    assert np.ptp(counts) <= 0.02 * counts[0]


def test_python_callers_are_told_of_a_doubtful_count(fruit):
    mesh = fruit[0][0]
    half = mesh.submesh([mesh.triangles_center[:, 0] > 0], append=True)
    model = load_pretrained()
    for call in (model.predict, lambda X: predict_keypoints(model, X)):
        with pytest.warns(CountWarning, match="sample 1: check: .*surface was scanned"):
            call([mesh, half])
    whole, part = detect(model, [mesh, half])
    assert whole.status == "ok" and whole.coverage > 0.99 and whole.agreement > 0.95
    assert whole.confidence.shape == (whole.count,) and whole.confidence.min() > 0
    assert "low_coverage" in [reason.code for reason in part.reasons]
    assert 0.3 < part.count / whole.count < 0.7


def test_third_party_scans(shared_data):
    names = ["modelled_strawberry.glb", "plastic_apple.ply", "plastic_lemon.ply", "apple_draco.glb"]
    berry, *bare = detect(load_pretrained(), [shared_data / "scans" / name for name in names])
    assert 230 <= berry.count <= 256 and max(found.count for found in bare) <= 5


@pytest.mark.parametrize("kind", [GNetCounter, DensityCounter, NMSCounter])
def test_a_saved_model_predicts_the_same(kind, fruit, tiny, tmp_path):
    counter = kind() if kind is NMSCounter else kind(**tiny | {"max_epochs": 1})
    model = make_pipeline(SphericalProjector(2, (0.2, 0.8)), counter).fit(
        fruit[0][:1], fruit[1][:1]
    )
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    a, b = (detect(m, fruit[0][1:2])[0] for m in (model, loaded))
    np.testing.assert_array_equal(a.response, b.response)
    assert a.count == b.count and loaded[-1].get_params() == counter.get_params()


@pytest.mark.parametrize("delta", [0.25, 0.45, 0.55, 1, 2])
def test_another_delta_gives_the_right_count_or_a_refusal(delta):
    meshes, (truth,) = make_strawberries(1, random_state=100)
    model = load_pretrained().set_params(project__delta=delta, count__sigma=30)
    if 0.4 < delta < 0.6:
        assert model.predict(meshes)[0] == pytest.approx(len(truth), rel=0.02)
    else:
        with pytest.raises(InputError, match=r"sample 0: .*fitted at delta=0\.5"):
            model.predict(meshes)


def test_a_setting_changed_after_fitting_does_not_spoil_the_file(tmp_path):
    save_model(load_pretrained().set_params(count__width=8, project__delta=2), tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert (loaded[-1].width, loaded[-1].deltas_) == (24, (0.5, 0.5))


@pytest.mark.parametrize(("colored", "least"), [(True, 0.99), (False, 0.85)])
def test_the_real_scan(shared_data, colored, least):
    scan = read_scan(shared_data / "scans/real_strawberry.pcd")
    truth = json.loads((shared_data / "scans/real_strawberry_achenes.json").read_text())
    (found,) = detect(load_pretrained(), [scan if colored else replace(scan, colors=None)])
    zone, labels = Band(truth["centre"], truth["axis"], truth["polar_degrees"]), truth["achenes"]
    hit, right = match_points(labels, found.points, truth["match_radius"])
    precision = zone.contains(found.points[right]).sum() / zone.contains(found.points).sum()
    recall = zone.contains(np.array(labels)[hit]).sum() / zone.contains(labels).sum()
    assert statistics.harmonic_mean([precision, recall]) >= least
    # Its holder and sepals hide some achenes, and nothing else is amiss.
    assert not colored or (
        [r.code for r in found.reasons] == ["unreadable"] and found.coverage > 0.85
    )


@pytest.mark.parametrize("damage", ["empty", "truncated", "flipped", "foreign", "missing"])
def test_a_damaged_model_is_one_clear_error(tmp_path, damage):
    content, path = PRETRAINED.read_bytes(), tmp_path / "model.safetensors"
    if damage != "missing":
        path.write_bytes(
            {
                "empty": b"",
                "truncated": content[:-1000],
                "flipped": content[:-1] + bytes([content[-1] ^ 1]),
                "foreign": safetensors.numpy.save({"a": np.zeros(1)}),
            }[damage]
        )
    with pytest.raises(InputError, match=r"model\.safetensors: "):
        load_model(path)


def test_a_file_cannot_name_code_a_folder_or_a_future_format(tmp_path):
    with pytest.raises(InputError, match="unknown step"):
        load_model(edited(tmp_path, lambda h: h["steps"][0].update({"class": "save_model"})))
    with pytest.raises(InputError, match="or later"):
        load_model(edited(tmp_path, lambda h: h.update(format_version=99)))
    model = load_model(edited(tmp_path, lambda h: h["steps"][0]["parameters"].update(cache="x")))
    assert model[0].cache is False


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["steps"][1]["fitted"].update(threshold_=0.9),
        lambda header: header["steps"][1]["fitted"].pop("inset_"),
        lambda header: header.update(format_version=1),
    ],
)
def test_changed_settings_are_damage(tmp_path, change):
    with pytest.raises(InputError, match="do not match their checksum"):
        load_model(edited(tmp_path, change, sealed=False))
