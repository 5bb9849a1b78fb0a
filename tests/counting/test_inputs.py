from dataclasses import replace

import cv2
import numpy as np
import pytest

from skachene import DensityCounter, GNetCounter, InputError, NMSCounter, detect
from skachene.counting.detection import integrate
from skachene.counting.inputs import as_surface


@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_an_image_is_the_same_as_a_file_and_as_an_array(
    make_spots, tmp_path, white, channels, suffix
):
    (image,), _ = make_spots(1)
    image = (0.1 + 0.8 * image).clip(0, 1)
    pixels = np.dstack([image * white] * channels).round().astype(np.uint8 if white < 256 else "u2")
    pixels[..., 3:] = np.iinfo(pixels.dtype).max
    cv2.imwrite(path := str(tmp_path / f"a{suffix}"), pixels)
    samples = [path, pixels, pixels.astype(np.int64), pixels[..., :3] / white]
    for sample in samples:
        found = as_surface(sample, "a").channels
        np.testing.assert_allclose(found, [image] * min(channels, 3), atol=1 / white)


@pytest.mark.parametrize("hot", [np.s_[3, 60], np.s_[0, 0], np.s_[3, 60:62], np.s_[:, 63]])
def test_hot_pixels_leave_the_brightness_alone(make_spots, hot):
    pixels = (4000 * (0.1 + 0.8 * make_spots(1)[0][0]).clip(0, 1)).astype(np.uint16)
    expected = as_surface(pixels, "a").channels
    pixels[hot] = 65535
    np.testing.assert_allclose(as_surface(pixels, "a").channels, expected, atol=0.1)


@pytest.mark.parametrize("channels", [2, 4, 5])
def test_a_last_channel_that_is_no_alpha_is_kept(channels):
    pixels = np.random.default_rng(0).random((8, 8, channels))
    assert len(as_surface(pixels, "a").names) == channels


@pytest.mark.parametrize("kind", [GNetCounter, DensityCounter, NMSCounter])
def test_nan_is_an_error_and_never_a_count(make_spots, tiny, kind):
    images, keypoints = make_spots(1)
    counter = kind(**{} if kind is NMSCounter else tiny | {"max_epochs": 1}).fit(images, keypoints)
    surface = as_surface(images[0], "fruit")
    spoiled = surface.channels.copy()
    spoiled[0, 5, 5] = np.nan
    with pytest.raises(InputError, match=r"fruit: .*NaN"):
        detect(counter, [replace(surface, channels=spoiled)])
    with pytest.raises(InputError, match=r"fruit: .*NaN"):
        integrate(surface, spoiled[0])
    if kind is not NMSCounter:
        counter.weights_.state["head.bias"][0] = np.nan
        counter.weights_ = replace(counter.weights_)
        with pytest.raises(InputError, match=r"sample 0: .*NaN"):
            counter.predict(images)


def test_a_lone_float_is_data():
    image = np.random.default_rng(0).normal(0, 0.02, (16, 16))
    image[8, 8] = 10
    assert as_surface(image, "spot").channels.max() == 10
