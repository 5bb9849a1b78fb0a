import numpy as np
import pytest

from skachene.datasets import make_fruit_stacks, make_photos, simulate_photo


@pytest.mark.parametrize("kind", ["plain", "wild", "bare"])
@pytest.mark.parametrize("seed", range(3))
def test_achenes_lie_on_their_own_fruits_bare_skin(kind, seed):
    photo = simulate_photo(seed, kind, size=(160, 240), n_fruit=3)
    assert photo.image.shape == (160, 240, 3) and bool(photo.fruit) == (kind != "bare")
    for number, fruit in enumerate(photo.fruit, 1):
        at = tuple(np.round(fruit.points).astype(int).T)
        assert photo.bare[at].all() and (photo.bodies[at] == number).all()
        assert len(fruit.points) < 0.7 * fruit.total


def test_the_sizes_are_those_of_the_outline(photos):
    (fruit,), inside = photos[0].fruit, np.argwhere(photos[0].bodies)
    down, right = fruit.axis[:2] / np.linalg.norm(fruit.axis[:2])
    spans = np.ptp(inside @ [[down, -right], [right, down]], axis=0)
    assert spans == pytest.approx([fruit.length, fruit.width], rel=0.04)
    assert len(inside) == pytest.approx(np.pi * fruit.radius**2, rel=0.01)
    np.testing.assert_allclose(inside.mean(axis=0), fruit.center, atol=3)


def test_a_seed_gives_the_same_pictures():
    (one,), (two, _) = (
        make_photos(n, kind="wild", size=(99, 99), random_state=0)[0] for n in (1, 2)
    )
    np.testing.assert_array_equal(one, two)
    (stack,), (points,) = make_fruit_stacks(size=(64, 80), n_frames=4, random_state=0)
    assert stack.shape == (4, 64, 80, 3) and points.shape[1] == 2
