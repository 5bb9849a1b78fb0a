import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

from skachene import Detection, FocusDepthEstimator, NMSCounter, SphericalProjector
from skachene.batch import COLUMNS
from skachene.datasets import make_strawberry_stacks
from skachene.traits import measure, trait_table


def traits(mesh, points=(), units=None):
    (surface,) = SphericalProjector().transform([mesh])
    found = Detection(surface=surface, count=len(points), points=np.array(points), response=None)
    return measure(found, units)


@pytest.mark.parametrize("length", [1.6, 2.0, 3.0])
@pytest.mark.parametrize("cluttered", [False, True])
def test_a_spheroid_in_any_pose(length, cluttered):
    body = trimesh.creation.icosphere(6).apply_scale([1, 1, length / 2])
    stem = trimesh.creation.cylinder(0.05, 1).apply_translation([0, 0, length / 2 + 0.5])
    scan = body + stem if cluttered else body.copy()
    scan.vertices = Rotation.random(random_state=0).apply(scan.vertices.copy()) + 40
    expected = {"length": length, "width": 2, "area": body.area, "volume": np.pi * length * 2 / 3}
    found = traits(scan)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.006)


def test_density_spacing_and_units():
    ball, points = trimesh.creation.icosphere(5), np.vstack([np.eye(3), -np.eye(3)])
    plain, scaled = traits(ball, points), traits(ball, points, "cm")
    assert (plain["units"], scaled["units"]) == ("file", "mm")
    assert plain["density"] == pytest.approx(6 / (4 * np.pi), rel=0.005)
    assert (plain["spacing_mean"], plain["spacing_std"]) == pytest.approx((2**0.5, 0))
    for name, power in {"density": -2, "spacing_mean": 1, "area": 2, "volume": 3}.items():
        assert scaled[name] == pytest.approx(plain[name] * 10.0**power)
    np.testing.assert_equal(traits(ball, points, 10), scaled)
    with pytest.raises(ValueError, match="'mm'"):
        traits(ball, points, "furlong")


def test_the_table_has_a_row_for_each_sample_even_a_bad_one(fruit, tmp_path):
    model = make_pipeline(SphericalProjector(1), NMSCounter()).fit(fruit[0][:1])
    table = trait_table(model, [fruit[0][0], tmp_path / "missing.ply"], units="mm")
    assert table["volume"][0] == pytest.approx(fruit[0][0].volume, rel=0.01)
    assert table["status"][1].startswith("error: ") and np.isnan(table["count"][1])
    assert tuple(table) == COLUMNS and table["fruit"].tolist() == [1, 1]


def test_a_stack_is_measured_by_its_pixel_size():
    stacks, keypoints = make_strawberry_stacks(1, size=96, n_frames=12, random_state=0)
    model = make_pipeline(FocusDepthEstimator(), NMSCounter("pits")).fit(stacks, keypoints)

    def row(pixel_size, units):
        model[0].set_params(pixel_size=pixel_size)
        return trait_table(model, stacks, units).iloc[0]

    pixels = row(None, None)
    for size, units, millimetres in [(0.05, "mm", 0.05), (1, "um", 0.001), (None, 0.2, 0.2)]:
        scaled = row(size, units)
        assert scaled["spacing_mean"] == pytest.approx(pixels["spacing_mean"] * millimetres)
        assert scaled["density"] == pytest.approx(pixels["count"] / (96 * millimetres) ** 2)
        assert scaled["units"] == "mm"
    assert row(None, "mm")["status"].startswith("error: its pixels have no known size")
