import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from skachene import SphericalProjector
from skachene.datasets import make_strawberries
from skachene.projection.harmonics import basis, even_directions


def project(sample):
    return SphericalProjector(delta=1).transform([sample])[0]


def cloud(mesh, n=80_000):
    return trimesh.PointCloud(trimesh.sample.sample_surface(mesh, n, seed=0)[0])


def test_harmonics_are_orthonormal():
    values = basis(even_directions(5000))
    np.testing.assert_allclose(values.T @ values / 5000, np.eye(81), atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_axis_points_to_the_tip(fruit, seed):
    mesh, rotation = fruit[0][seed], Rotation.random(random_state=seed)
    turned = trimesh.Trimesh(rotation.apply(mesh.vertices.copy()), mesh.faces, process=False)
    assert project(turned).geometry.axis @ rotation.apply([0, 0, -1]) > np.cos(np.radians(15))


@pytest.mark.parametrize("form", [lambda mesh: mesh, lambda mesh: cloud(mesh, 300_000)])
def test_a_holder_and_a_table_do_not_move_the_body(fruit, form):
    mesh, keypoints = fruit[0][0], fruit[1][0]
    low = mesh.bounds[0, 2]
    table = trimesh.creation.box([150, 150, 2]).apply_translation([30, 0, low - 31])
    pin = trimesh.creation.cylinder(2, 30).apply_translation([0, 0, low - 15])
    surface = project(form(mesh + table + pin))
    assert np.linalg.norm(surface.geometry.center - project(mesh).geometry.center) < 0.5
    assert surface.concerns == ()
    assert surface.geometry.is_off_surface(keypoints).mean() < 0.02


def test_a_separate_seed_stays_and_a_broad_cover_is_looked_under():
    ball = trimesh.creation.icosphere(5)
    seed = trimesh.creation.icosphere(2, 0.04).apply_translation([1, 0, 0])
    leaf = trimesh.creation.box([0.8, 0.8, 0.01]).apply_translation([0, 0, 1.03])
    wall = trimesh.creation.box([0.1, 5, 5]).apply_translation([1.5, 0, 0])
    surface = project(ball + seed + leaf + wall)
    points = surface.to_points(surface.to_pixels([[1, 0, 0], [0, 0, 1]]))
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), [1.04, 1], atol=0.005)


@pytest.mark.parametrize("form", [lambda mesh: mesh, cloud])
@pytest.mark.parametrize(
    ("case", "concern"),
    [
        ("half", "of the surface was scanned"),
        ("apart", "more than one fruit"),
        ("touching", "more than one fruit"),
        ("box", "not a spheroid"),
        ("cylinder", "not a spheroid"),
        ("torus", "not a spheroid"),
        ("rod", "not a spheroid"),
    ],
)
def test_doubtful_scans_say_why(fruit, form, case, concern):
    mesh, other = fruit[0][:2]
    gap = mesh.bounds[1, 0] - other.bounds[0, 0]
    sample = {
        "half": lambda: mesh.submesh([mesh.triangles_center[:, 0] > 0], append=True),
        "apart": lambda: mesh + other.copy().apply_translation([3 * gap, 0, 0]),
        "touching": lambda: mesh + other.copy().apply_translation([0.97 * gap, 0, 0]),
        "box": lambda: trimesh.creation.box(),
        "cylinder": lambda: trimesh.creation.cylinder(1, 2),
        "torus": lambda: trimesh.creation.torus(1, 0.4),
        "rod": lambda: trimesh.creation.capsule(8, 1),
    }[case]()
    assert concern in "; ".join(project(form(sample)).concerns)


def test_a_coarse_scan_says_so(fruit):
    (mesh,), _ = make_strawberries(1, n_faces=8000, random_state=0)
    for sample in (mesh, cloud(fruit[0][0], 5000)):
        assert "too coarse" in "; ".join(project(sample).concerns)


def test_coverage_is_the_share_of_the_surface_scanned():
    ball = trimesh.creation.icosphere(6)
    capless = ball.submesh([ball.triangles_center[:, 2] < 0.8], append=True)
    assert project(capless).coverage == pytest.approx(0.9, abs=0.01)
