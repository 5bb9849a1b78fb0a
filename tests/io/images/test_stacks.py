import numpy as np
import pytest
import tifffile
from PIL import Image

from skachene import InputError
from skachene.io import read_stack
from skachene.io.images import stacks

FRAMES = np.random.default_rng(0).integers(0, 256, (11, 10, 14, 3), dtype=np.uint8)


@pytest.fixture
def folder(tmp_path):
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f"{index}.png")
    return tmp_path


def test_a_folder_a_list_of_files_and_an_array_agree(folder):
    for source in folder, [folder / f"{i}.png" for i in range(11)], FRAMES, list(FRAMES):
        assert np.allclose(read_stack(source), FRAMES / 255)


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw"}, {"imagej": True}, {"bigtiff": True}, {"truncate": True}],
)
@pytest.mark.parametrize("frames", [FRAMES, FRAMES[..., 0]])
def test_multi_page_tiffs(tmp_path, frames, options):
    tifffile.imwrite(tmp_path / "stack.TIFF", frames, **options)
    assert np.allclose(read_stack(tmp_path / "stack.TIFF"), frames / 255)


def test_a_tiffs_thumbnail_is_no_frame(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(FRAMES[0, ::2, ::2], subfiletype=1)
        tiff.write(FRAMES)
    assert read_stack(tmp_path / "a.tif").shape == FRAMES.shape


def test_interleaved_channels_are_not_taken_for_frames(tmp_path):
    planes = np.moveaxis(FRAMES[..., :2], -1, 1)
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    with pytest.raises(InputError, match="ZCYX"):
        read_stack(tmp_path / "a.tif")


@pytest.mark.parametrize("imagej", [False, True])
def test_a_truncated_tiff_is_not_taken_for_a_shorter_stack(tmp_path, imagej):
    path = tmp_path / "cut.tif"
    tifffile.imwrite(path, FRAMES, imagej=imagej, compression="zlib")
    data = path.read_bytes()
    for length in range(0, len(data) - 20, 97):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=r"cut\.tif"):
            read_stack(path)


def test_all_frames_share_one_white_level():
    frames = np.full((3, 8, 8), 100, np.uint16)
    frames[2] = 4095
    assert np.allclose(read_stack(frames), frames / 4095)


def test_a_bad_frame_is_named(folder):
    Image.fromarray(FRAMES[0, :9]).save(folder / "7.png")
    with pytest.raises(InputError, match=r"7\.png: is 14 x 9 .*0\.png is 14 x 10"):
        read_stack(folder)
    (folder / "4.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"4\.png: it cannot be read"):
        read_stack(folder)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FRAMES[:2], "at least 3 frames, found 2"),
        (FRAMES[0], "too small"),
        (FRAMES[0, ..., 0], "shape"),
        (np.zeros((3, 8, 8, 5)), "RGB"),
        (np.full((3, 8, 8), np.nan), "NaN"),
        (np.zeros((3, 8, 8), complex), "real numbers"),
        (np.broadcast_to(0, (10**7, 8, 8)), "limit of 2000 frames"),
        (np.broadcast_to(0.0, (3, 10**5, 10**5)), "megapixels"),
        ("nowhere", "no such file"),
        (None, "shape"),
    ],
)
def test_bad_stacks(source, message):
    with pytest.raises(InputError, match=message):
        read_stack(source)


def test_a_stack_too_large_for_memory_goes_through_a_file(monkeypatch):
    monkeypatch.setattr(stacks, "_IN_MEMORY_BYTES", 0)
    assert np.allclose(read_stack(FRAMES[:3, :9, :9]), FRAMES[:3, :9, :9] / 255)


def test_a_tiff_of_one_channel_is_a_stack(tmp_path):
    frames = np.arange(5, dtype=np.uint8)[:, None, None, None] * np.ones((5, 1, 9, 9), np.uint8)
    tifffile.imwrite(
        tmp_path / "a.tif", frames, metadata={"axes": "ZCYX"}, photometric="minisblack"
    )
    np.testing.assert_allclose(read_stack(tmp_path / "a.tif") * 255, frames[:, 0], atol=1e-4)


def test_a_wildcards_order_is_mended_and_any_other_is_kept(tmp_path):
    def order(files):
        return np.round(read_stack(files)[:, 0, 0] * 255).tolist()

    files = [tmp_path / f"{n}.png" for n in range(12)]
    for n, file in enumerate([*files, tmp_path / "sharp.png"]):
        Image.new("L", (9, 9), n).save(file)
    like_a_locale = sorted(files, key=lambda file: file.name.replace(".", ""))
    assert order(sorted(files)) == order(like_a_locale) == list(range(12))
    assert order(sorted(tmp_path.glob("*.png"))) == list(range(12))
    assert order(files[::-1]) == list(range(11, -1, -1))
    assert order([files[n] for n in (5, 10, 2)]) == [5, 10, 2]


def test_a_hot_pixel_among_floats_is_replaced():
    frames = np.random.default_rng(0).random((3, 9, 9), np.float32)
    frames[1, 4, 4] = 6e4
    assert read_stack(frames).max() <= 1
