import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from skimage.color import rgb2lab

from skachene import Detection, SphericalProjector, detect, load_pretrained
from skachene.datasets import simulate_strawberry
from skachene.traits import achene_table, measure

make_egg = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/analytic.py"))["make_egg"]


def detection(mesh, points):
    (surface,) = SphericalProjector().transform([mesh])
    return Detection(surface=surface, count=len(points), points=np.array(points), response=None)


@pytest.fixture(scope="module")
def egg():
    return make_egg("cap", size=1.5, height=0.2, pit=0.2)


@pytest.fixture(scope="module")
def simulated():
    fruit = simulate_strawberry(3)
    return fruit, detect(load_pretrained(), [fruit.scan])[0]


@pytest.mark.parametrize(("size", "height", "pit"), [(1.3, 0.3, 0), (1.7, -0.15, 0.55)])
def test_raised_and_sunken_achenes_of_a_known_shape(size, height, pit):
    traits = measure(detection(*make_egg("cap", size, height, pit)), "mm")
    assert traits["size_median"] == pytest.approx(size, rel=0.1)
    assert traits["height_median"] == pytest.approx(height, abs=0.05)
    assert traits["size_iqr"] < 0.1 * size and traits["height_iqr"] < 0.05


@pytest.mark.parametrize("seed", range(2))
def test_traits_do_not_depend_on_pose_or_unit(egg, seed):
    mesh, points = egg
    turn, moved = Rotation.random(random_state=seed), mesh.copy()
    moved.vertices = turn.apply(np.array(mesh.vertices)) / 1000 + 3
    plain = achene_table(detection(mesh, points), "mm")
    other = achene_table(detection(moved, turn.apply(points) / 1000 + 3), "m")
    assert other["size"].median() == pytest.approx(plain["size"].median(), rel=0.02)
    assert other["height"].median() == pytest.approx(plain["height"].median(), abs=0.01)
    # A spheroid's ends are alike.
    np.testing.assert_allclose(abs(other["position"] - 0.5), abs(points[:, 2]) / 43.2, atol=0.02)


def test_thirds_shape_and_colour(egg):
    mesh, points = egg[0].copy(), egg[1]
    skin, achene = np.array([190, 30, 40]), np.array([210, 180, 60])
    is_achene = mesh.kdtree.query_ball_point(points, 0.6)
    colors = np.tile(skin, (len(mesh.vertices), 1))
    colors[np.concatenate(is_achene)] = achene
    mesh.visual.vertex_colors = colors
    traits = measure(detection(mesh, points))
    for part, color in {"skin": skin, "achene": achene}.items():
        lab = [traits[f"{part}_{axis}"] for axis in "lab"]
        np.testing.assert_allclose(lab, rgb2lab(color / 255), atol=1)
    assert traits["length_to_width"] == pytest.approx(1.2, abs=0.01)
    assert traits["widest_at"] == pytest.approx(0.5, abs=0.03)
    assert traits["density_tip"] == pytest.approx(traits["density_shoulder"], rel=0.03)
    # The points are even on the ball that was stretched, and the stretch thins its middle most.
    assert traits["density_middle"] == pytest.approx(250 / (4 * np.pi * 18**2 * 1.195), rel=0.03)


def test_a_counted_scan_gives_the_simulators_values(simulated):
    fruit, found = simulated
    table, traits = achene_table(found, units="mm"), measure(found, "mm")
    np.testing.assert_array_equal(table[["x", "y", "z"]], found.points)
    assert table["size"].median() == traits["size_median"]
    assert traits["size_median"] == pytest.approx(np.median(fruit.sizes), rel=0.1)
    assert traits["height_median"] == pytest.approx(np.median(fruit.heights), abs=0.05)
    assert np.corrcoef(table["position"], found.points @ fruit.axis)[0, 1] < -0.99
    assert traits["density_tip"] > traits["density_shoulder"]


def test_what_a_sample_cannot_give_is_empty(simulated):
    coarse = simulate_strawberry(3, n_faces=20_000)
    traits = measure(detection(coarse.scan, coarse.points))
    assert np.isnan([traits["size_median"], traits["height_median"]]).all()
    assert 0 < traits["position_median"] < 1

    found = simulated[1]
    bare = detection(trimesh.creation.icosphere(6), trimesh.creation.icosphere(2).vertices)
    assert np.isnan([measure(bare)[name] for name in ("size_median", "skin_l")]).all()
    for n in 0, 1, 3:
        few = replace(found, count=n, points=found.points[:n], confidence=found.confidence[:n])
        assert len(achene_table(few)) == n and np.isnan(measure(few)["size_median"])


def test_a_photograph_gives_sizes_and_colour_but_no_height(photos):
    (found,), (fruit,) = detect(load_pretrained("photo"), [photos[0].image]), photos[0].fruit
    table, traits = achene_table(found), measure(found, 0.1)
    assert list(table) == ["row", "column", "confidence", "size", "height", "position"]
    assert table["height"].isna().all() and np.isnan(traits["height_median"])
    assert traits["size_median"] == pytest.approx(0.1 * np.median(fruit.sizes), rel=0.25)
    assert np.isfinite([traits["skin_a"], traits["achene_l"], traits["widest_at"]]).all()


@pytest.mark.parametrize("stretch", [0.85, 1.1, 1.4])
def test_a_spheroid_with_even_achenes_lies_along_its_own_axis(stretch):
    found = detection(*make_egg("cap", 1.5, 0.2, 0.2, stretch=stretch, subdivisions=6))
    assert measure(found)["length_to_width"] == pytest.approx(stretch, abs=0.01)
