import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from skachene import SphericalProjector
from skachene.counting.crops import Cropper, Example


def test_a_rolled_map_is_the_map_of_the_turned_fruit(fruit):
    mesh = fruit[0][0]
    projector = SphericalProjector(2, (0.25, 0.75), channels=["normal"], center="centroid")
    (surface,) = projector.transform([mesh])
    columns = np.indices(surface.size)[1]
    example = Example(surface.channels, columns, surface.valid, True)
    crop = Cropper(surface.names, surface.size, True).crop(example, np.random.default_rng(0))
    shift = crop[-2, 0, 0]
    assert shift > 0
    turned = Rotation.from_euler("z", -2 * shift, degrees=True).apply(mesh.vertices.copy())
    (expected,) = projector.transform([trimesh.Trimesh(turned, mesh.faces, process=False)])
    np.testing.assert_allclose(crop[:3], expected.channels, atol=1e-3)


def test_crops_end_in_every_padding_that_prediction_adds():
    image = np.ones((100, 100), "f4")
    example = Example(image[None], image, image > 0, False)
    cropper, rng = Cropper(("a",), (32, 32), False), np.random.default_rng(0)
    inputs = np.array([cropper.crop(example, rng) for _ in range(600)])
    assert set((inputs[:, 0, :, 0] == 0).sum(axis=1)) == set(range(8))


def test_targets_move_with_their_channels_and_padding_is_masked():
    rng = np.random.default_rng(0)
    image = 1 + rng.random((20, 50), "f4")
    example = Example(image[None], image, np.ones(image.shape, bool), False)
    crops = np.array([Cropper(("a",), (32, 32), True).crop(example, rng) for _ in range(20)])
    inputs, truth = crops[:, :1], crops[:, 1:]
    np.testing.assert_array_equal(inputs[:, 0], truth[:, 0])
    np.testing.assert_array_equal(truth[:, 1], inputs[:, 0] > 0)
