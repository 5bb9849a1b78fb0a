import pytest

from skachene import InputError
from skachene.io.images.numbering import find_frames


def find(folder, names):
    for name in names:
        (folder / name).touch()
    return find_frames(folder)


@pytest.mark.parametrize(
    "names",
    [
        ["1.png", "2.png", "10.png"],
        ["Img-8.JPG", "img-9.jpg", "IMG-10.jpeg"],
        ["z_-10.tif", "z_-2.tif", "z_0.tif", "z_5.tif"],
        ["z0.25mm.png", "z0.5mm.png", "z1mm.png"],
        ["fraisé 3 (9).png", "fraisé 3 (10).png", "fraisé 3 (11).png"],
        ["f1_z30.png", "f2_z20.png", "f3_z10.png"],
        ["12-59-50.png", "12-59-55.png", "13-00-00.png"],
        ["IMG_125955.jpg", "IMG_125957.jpg", "IMG_125959.jpg", "IMG_130001.jpg"],
        ["IMG_125958.jpg", "IMG_125959.jpg", "IMG_130000.jpg", "IMG_130001.jpg"],
        ["DSC_9998.jpg", "DSC_9999.jpg", "DSC_0001.jpg", "DSC_0002.jpg"],
    ],
)
def test_order(tmp_path, names):
    assert [path.name for path in find(tmp_path, names)[0]] == names


def test_other_images_are_left_out(tmp_path):
    frames = ["a1.png", "a2.png", "a3.png"]
    others = ["a2 copy.png", "aAIF.png", "result2.png"]
    found, skipped, gap = find(tmp_path, [*frames, *others, "._a4.png", "a5.txt"])
    assert [path.name for path in found] == frames
    assert [path.name for path in skipped] == others and gap is None


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["sharp.png"], "no numbered images"),
        (["1.png", "2.png", "02.png", "3.png"], "02.png and 2.png"),
        (["1.png", "2.png", "3.png", "3.jpg"], "3.jpg and 3.png"),
        (["1.png", "2.png", "3.png", "2024.png"], "3.png to 2024.png"),
        ([f"{side}{i}.png" for side in "ab" for i in range(3)], "a0.png and b0.png"),
        ([f"s{s}_z{z}.png" for s in (1, 2) for z in range(3)], "s1_z0.png and s2_z0.png"),
        ([f"z{z}_c{c}.png" for c in (1, 2) for z in range(3)], "more than one"),
        (["s1_z1.png", "s1_z2.png", "s1_z3.png", "s1_z4.png", "s7_z2.png"], "s7_z2.png"),
    ],
)
def test_doubt_is_an_error_that_names_the_files(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        find(tmp_path, names)
