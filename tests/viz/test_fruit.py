from dataclasses import replace

import numpy as np
import pytest
import trimesh

from skachene import Detection, InputError, SphericalProjector, viz
from skachene.datasets import make_strawberries
from skachene.surface import Geometry
from skachene.viz.globe import Globe


@pytest.mark.parametrize("roi", [None, (0.235, 0.765)])
@pytest.mark.parametrize("seed", [0, 1])
def test_true_achenes_lie_on_the_globe_in_any_pose(seed, roi):
    (mesh,), (truth,) = make_strawberries(1, n_faces=40_000, n_achenes=150, random_state=seed)
    pose = trimesh.transformations.random_rotation_matrix(np.random.default_rng(seed).random(3))
    pose[:3, 3] = 1e4
    (surface,) = SphericalProjector(1.0, roi).transform([mesh.apply_transform(pose)])
    globe = Globe.from_detection(Detection(surface=surface, count=0, response=None), rows=180)
    truth = trimesh.transform_points(truth, pose)
    points = globe.place(truth[surface.sees(truth)])
    radii = globe.sample(globe.radius, points.T[:, None])[0]
    assert np.percentile(np.abs(radii / np.linalg.norm(points, axis=1) - 1), 90) < 0.01
    assert np.linalg.det(globe.frame) == pytest.approx(1)  # Not mirrored.
    assert globe.valid.all() == (roi is None)


def test_a_ball_is_drawn_round_and_whole_with_only_its_near_marks(fruit):
    (surface,) = SphericalProjector(1.0).transform([trimesh.creation.icosphere(4)])
    globe = Globe.from_detection(Detection(surface=surface, count=0, response=None), rows=90)
    front, back = np.array([[0.6, -0.8, 0], [0, 1, 0]]) @ globe.frame + globe.center
    ball = replace(fruit[0], surface=surface, points=np.array([front, back]), count=2)
    ax = viz.plot_fruit(ball, views=[(0, 0)]).axes[0]

    left, right, bottom, top = ax.images[0].get_extent()
    covered = np.mean(ax.images[0].get_array()[..., 3]) / 255 * (right - left) * (top - bottom)
    assert covered == pytest.approx(np.pi, rel=0.02)
    (ring,) = ax.collections[0].get_paths()
    assert np.allclose(ring.vertices.mean(axis=0), [(left + right) / 2 + 0.6, 0], atol=0.02)
    assert ax.get_title() == "2 achenes"


@pytest.mark.parametrize("points", [None, np.zeros((0, 3))])
def test_a_fruit_without_points_is_drawn_bare(fruit, points):
    figure = viz.plot_fruit(replace(fruit[0], points=points), views=[(0, 90)])
    figure.canvas.draw()
    assert figure.axes[0].collections[0].get_paths() == []


def test_a_photograph_is_refused(fruit):
    flat = replace(fruit[0].surface, geometry=Geometry())
    with pytest.raises(InputError, match="not a 3D scan"):
        viz.plot_fruit(replace(fruit[0], surface=flat))
