"""The shipped model says ``ok`` only to counts that are right."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from skachene import detect, load_pretrained
from skachene.counting.views import merge_views
from skachene.datasets import make_strawberries, simulate_strawberry
from skachene.datasets.strawberries import cut_off_calyx, scan_one_side
from skachene.io import read_scan
from skachene.traits import measure


@pytest.fixture(scope="module")
def count():
    model = load_pretrained()
    return lambda scan: detect(model, [scan])[0]


def codes(found):
    return [reason.code for reason in found.reasons]


@pytest.mark.parametrize("seed", range(4))
def test_sound_irregular_fruit(count, seed):
    fruit = simulate_strawberry(seed, "irregular")
    found = count(fruit.scan)
    traits = measure(found)
    assert found.status == "ok" and found.count == pytest.approx(fruit.total, rel=0.025)
    low, total, high = (traits[name] for name in ("total_low", "total", "total_high"))
    assert 0.95 * total <= low <= total <= high <= 1.05 * total
    for name in ("length", "width", "thickness"):
        assert traits[name] == pytest.approx(getattr(fruit, name), rel=0.03)


@pytest.mark.parametrize("flaw", ["cap", "fill", "holder", "hole"])
def test_lost_skin_is_neither_coverage_nor_area(count, flaw):
    fruit = simulate_strawberry(5, flaw=flaw, strength=0.6)
    found = count(fruit.scan)
    traits, whole = measure(found), measure(count(simulate_strawberry(5).scan))
    assert codes(found)[-1] == ("low_coverage" if flaw == "hole" else "unreadable")
    assert found.coverage == pytest.approx(len(fruit.points) / fruit.total, abs=0.1)
    assert traits["total"] == pytest.approx(fruit.total, rel=0.12)
    assert traits["density"] == pytest.approx(whole["density"], rel=0.15)


@pytest.mark.parametrize("flaw", ["smooth", "noise"])
@pytest.mark.parametrize("strength", [0.3, 0.65, 1])
def test_blur_and_noise_are_counted_right_or_flagged(count, flaw, strength):
    fruit = simulate_strawberry(6, flaw=flaw, strength=strength)
    found = count(fruit.scan)
    assert found.reasons or found.count == pytest.approx(fruit.total, rel=0.05)


def test_no_achenes_deserve_a_check(count):
    found = count(trimesh.creation.icosphere(6))
    assert (found.count, codes(found)) == (0, ["no_achenes"]) and np.isnan(found.total).all()


@pytest.mark.parametrize("strength", [0, 0.35, 1])
@pytest.mark.parametrize(
    "form", [lambda mesh: mesh, lambda mesh: trimesh.PointCloud(mesh.vertices)]
)
def test_a_hollow_shell_is_its_outer_wall(count, strength, form):
    hollow, solid = (
        measure(count(form(simulate_strawberry(7, flaw=flaw, strength=strength).scan)))
        for flaw in ("hollow", None)
    )
    for name in ("count", "volume"):
        assert hollow[name] == pytest.approx(solid[name], rel=0.01)


def test_repeating_its_points_makes_a_cloud_no_finer(count):
    points = simulate_strawberry(0, n_faces=12_000).scan.vertices
    assert "coarse" in codes(count(trimesh.PointCloud(np.repeat(points, 8, axis=0))))


def test_a_rough_cut_adds_no_achenes(count):
    (mesh,), (truth,) = make_strawberries(1, n_faces=100_000, random_state=7)
    found = count(mesh)
    assert found.status == "ok" and found.count == pytest.approx(len(truth), rel=0.015)


def test_the_axis_of_a_flattened_fruit(count):
    mesh = simulate_strawberry(1).scan.apply_scale([1.25, 0.85, 1])
    traits = measure(count(mesh))
    assert [traits[name] for name in ("width", "thickness", "length")] == pytest.approx(
        mesh.extents, rel=0.03
    )


def test_an_achene_that_the_views_place_apart_counts_once(count):
    found = count(simulate_strawberry(0, n_achenes=250).scan)
    surface, views = found.surface, found.surface.geometry.to_views(found.points)
    shares = np.nan_to_num(surface.geometry.share(views[0]))
    views[1, np.abs(shares - 0.5) < 0.15, 1] += 6.5
    pixels = views.reshape(-1, 2)
    merged = merge_views(surface, found.response, pixels[np.isfinite(pixels[:, 0])], 5)
    assert len(merged.points) == pytest.approx(found.count, abs=2)


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 0, 1)])
def test_the_real_scan_with_a_lid_or_noise_is_flagged(count, shared_data, direction):
    scan = read_scan(shared_data / "scans/real_strawberry.pcd")
    heights = scan.vertices @ direction
    beyond = (heights - np.quantile(heights, 0.7)).clip(0)
    colors = np.where(beyond[:, None] > 0, np.uint8([150, 40, 50]), scan.colors)
    capped = count(
        replace(scan, vertices=scan.vertices - np.outer(beyond, direction), colors=colors)
    )
    assert capped.reasons and capped.coverage < 0.8
    noise = np.random.default_rng(0).normal(
        0, 0.025 * capped.surface.geometry.body.size, scan.vertices.shape
    )
    assert count(replace(scan, vertices=scan.vertices + noise, colors=None)).reasons


@pytest.mark.parametrize("toward", [(1, 0, 0), (0, 1, 0.3), (-1, 0.5, -0.3)])
def test_a_missing_side_is_not_taken_for_the_calyx(count, toward):
    fruit = simulate_strawberry(2_000_540)
    found = count(scan_one_side(fruit.scan, np.array(toward)))
    assert codes(found) == ["low_coverage"] and found.whole.frame[2] @ -fruit.axis > 0.95
    assert found.total[0] == pytest.approx(fruit.total, rel=0.15)


@pytest.mark.parametrize("seed", [65, 113, 148])
def test_sepals_and_stalk_are_no_part_of_the_length(count, seed):
    fruit = simulate_strawberry(seed, "irregular")
    assert measure(count(fruit.scan))["length"] == pytest.approx(fruit.length, rel=0.03)


def test_a_tip_on_which_achenes_run_together_is_flagged(count):
    fruit = simulate_strawberry(925896218, "wild")
    found = count(fruit.scan)
    assert codes(found) == ["crowded"] and found.count < 0.9 * fruit.total


@pytest.mark.parametrize("seed", [1, 4, 5])
def test_a_cut_that_takes_achenes_with_the_calyx_is_flagged(count, seed):
    found = count(cut_off_calyx(simulate_strawberry(seed, n_faces=80_000), 0.07))
    assert found.reasons and np.isnan(measure(found)["length"])


@pytest.mark.parametrize("index", [284, 404, 405])
def test_a_half_scan_has_a_total_however_its_axis_first_seems(count, index):
    rng = np.random.default_rng(index)
    rng.random()
    fruit = simulate_strawberry(3_000_000 + index, "irregular")
    found = count(scan_one_side(fruit.scan, rng.normal(size=3)))
    assert found.coverage == pytest.approx(0.5, abs=0.12)
    assert found.total[1] <= fruit.total <= found.total[2]


@pytest.mark.parametrize("flaw", ["cap", "fill", "holder", "hole"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_size_of_a_fruit_with_lost_skin_is_right_or_empty(count, flaw, seed):
    fruit = simulate_strawberry(seed, flaw=flaw, strength=0.5, n_faces=60_000)
    traits = measure(count(fruit.scan))
    errors = [traits[name] / getattr(fruit, name) - 1 for name in ("length", "width", "thickness")]
    assert np.isfinite(errors).any() and np.nanmax(np.abs(errors)) < 0.05


def test_a_scan_too_blurred_to_count_keeps_its_sizes(count):
    fruit = simulate_strawberry(6, flaw="smooth", strength=1, n_faces=60_000)
    found = count(fruit.scan)
    assert found.coverage < 0.2
    # Without achenes on it, the last of its pointed tip passes for a holder.
    assert measure(found)["length"] == pytest.approx(fruit.length, rel=0.06)
