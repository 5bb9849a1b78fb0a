from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from skachene import InputError
from skachene.io import read_image
from skachene.io.images import pixels as conversion

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".bmp"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_modes(tmp_path, suffix, mode):
    image, path = Image.fromarray(PIXELS).convert(mode), tmp_path / f"fraise é{suffix}"
    image.save(path)
    expected = np.asarray(image.convert("L" if mode == "L" else "RGB")) / 255
    assert np.allclose(read_image(path), expected, atol=0.004 if mode == "P" else 1e-6)


@pytest.mark.parametrize("suffix", [".png", ".tif"])  # OpenCV writes TIFFs with LZW.
@pytest.mark.parametrize("white", [4095, 65535])
def test_sixteen_bit_colour_keeps_its_low_bits(tmp_path, suffix, white):
    pixels = np.random.default_rng(0).integers(0, white + 1, (12, 20, 3), dtype=np.uint16)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), pixels[..., ::-1])
    assert np.allclose(read_image(tmp_path / f"a{suffix}"), pixels / white, atol=1e-6)


def test_planar_and_inverted_tiffs(tmp_path):
    planes = np.moveaxis(PIXELS, -1, 0)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    tifffile.imwrite(tmp_path / "b.tif", 255 - planes[0], photometric="miniswhite")
    assert np.allclose(read_image(tmp_path / "a.tif"), PIXELS / 255)
    assert np.allclose(read_image(tmp_path / "b.tif"), planes[0] / 255)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_orientation(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[274] = orientation
    Image.fromarray(PIXELS).save(path, exif=exif)
    with Image.open(path) as image:
        assert np.allclose(read_image(path), np.asarray(ImageOps.exif_transpose(image)) / 255)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.8])
def test_a_truncated_file_is_named(tmp_path, suffix, kept, capfd):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(np.tile(PIXELS, (9, 9, 1))).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut{suffix}"):
        read_image(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_too_many_pixels(tmp_path, suffix, monkeypatch):
    Image.fromarray(PIXELS).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(conversion, "MAX_PIXELS", 100)
    with pytest.raises(InputError, match="20 x 12 pixels"):
        read_image(tmp_path / f"a{suffix}")


def test_a_phones_heic_is_turned_upright_once():
    image = read_image(Path(__file__).with_name("turned.heic")) * 255
    assert image.shape == (128, 64, 3)
    np.testing.assert_allclose(image[[20, 100], 30], [[200, 30, 40], [30, 200, 40]], atol=6)


@pytest.mark.parametrize(
    ("mode", "compression"), [("CMYK", None), ("YCbCr", None), ("YCbCr", "jpeg")]
)
def test_other_colour_models_of_tiff(tmp_path, mode, compression):
    image = Image.new("RGB", (32, 32), (200, 30, 40)).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    np.testing.assert_allclose(read_image(tmp_path / "a.tif")[9, 9] * 255, [200, 30, 40], atol=2.5)


def test_black_ink_darkens_and_lab_is_refused(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 0, 155)).save(tmp_path / "a.tif")
    np.testing.assert_allclose(read_image(tmp_path / "a.tif")[0, 0] * 255, [100, 0, 100], atol=0.5)
    Image.new("LAB", (8, 8)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="CIELAB; save it as RGB"):
        read_image(tmp_path / "a.tif")
