import numpy as np
import pytest

from skachene import FruitFinder
from skachene.datasets.photos.fruit import view_fruit
from skachene.datasets.photos.scene import photograph
from skachene.datasets.randomness import RandomGenerator
from skachene.photographs import body
from skachene.projection.harmonics import even_directions

TURNS = np.linspace(0, 2 * np.pi, 61)[1:]
CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS)])


@pytest.mark.parametrize("angle", [0, 1, 2.5, 4])
@pytest.mark.parametrize("tilt", [0, 0.5])
def test_an_ellipsoids_sizes_in_any_pose(angle, tilt):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    edge = CIRCLE * [np.hypot(300 * np.cos(tilt), 200 * np.sin(tilt)), 200] @ turn + 1000
    shape = body.Revolution.of(edge, np.append(turn[0] * np.cos(tilt), np.sin(tilt)))
    assert (shape.length, shape.width) == pytest.approx((600, 400), rel=0.01)
    assert np.ptp(shape.middles[1:-1]) < 4


def test_density_is_that_of_the_curved_skin():
    points = 100 * even_directions(2000)
    ball = body.Revolution.of(100 * CIRCLE, np.array([1.0, 0, 0]))
    side = body.Side.of(ball, lambda at: at[:, 1] < 30, points[points[:, 2] > 0, :2])
    assert side.density == pytest.approx(2000 / (4 * np.pi * 100**2), rel=0.04)
    assert side.estimate_total() == pytest.approx(2000, rel=0.12)


def test_a_view_down_the_axis_gives_only_a_width():
    ball = body.Revolution.of(100 * CIRCLE, np.array([0.3, 0, 0.95]))
    side = body.Side.of(ball, lambda at: np.ones(len(at), bool), 50 * CIRCLE)
    assert ball.width == pytest.approx(200, rel=0.01)
    assert np.isnan([ball.length, side.density, side.estimate_total()]).all()


@pytest.mark.parametrize(("degrees", "is_end_on"), [(0, False), (55, True), (-55, True)])
def test_a_fruit_that_points_at_the_camera_has_no_length(degrees, is_end_on):
    def view(rng, light, radius, wild, real):
        return view_fruit(rng, light, radius, np.radians(degrees), wild)

    rng = RandomGenerator(np.random.PCG64(0))
    photo = photograph(rng, (300, 300), 90, np.full((1, 2), 150), "plain", view)
    (surface,) = FruitFinder().transform([photo.image])
    assert np.isnan(surface.geometry.body.length) == is_end_on
