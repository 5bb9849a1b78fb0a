import numpy as np
import pytest
from PIL import Image

from skachene import InputError
from skachene.io import load_labels, read_image, read_points


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("text", ["index,axis-0,axis-1\n0,10,20\n", " ,Area,X,Y\n1,0,20,10\n"])
def test_a_point_on_the_stored_image_follows_it_upright(tmp_path, orientation, text):
    pixels, exif = np.zeros((60, 90), np.uint8), Image.Exif()
    pixels[10, 20], exif[274] = 255, orientation
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    (tmp_path / "a.csv").write_text(text)
    (points,) = load_labels(tmp_path, tmp_path)[1]
    np.testing.assert_array_equal(points, np.argwhere(read_image(tmp_path / "a.png")))
    (tmp_path / "a.csv").write_text("row,column\n10,20\n")
    assert load_labels(tmp_path, tmp_path)[1][0].tolist() == [[10, 20]]


def test_calibrated_points_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text(" ,X,Y\n1,0.067,0.033\n2,0.233,0.133\n")
    with pytest.raises(InputError, match="calibrated units"):
        read_points(tmp_path / "a.csv")
    Image.new("L", (900, 600)).save(tmp_path / "a.tif", resolution=20)
    (tmp_path / "a.csv").write_text(" ,X,Y\n1,12.5,10.1\n2,30.2,24\n")
    with pytest.raises(InputError, match="calibrated units"):
        load_labels(tmp_path, tmp_path)
    (tmp_path / "a.csv").write_text(" ,X,Y\n1,250,202\n2,604,480\n")
    assert load_labels(tmp_path, tmp_path)[1][0].tolist() == [[202, 250], [480, 604]]
