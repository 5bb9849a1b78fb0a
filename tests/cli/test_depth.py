import errno
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile
import trimesh
from click.testing import CliRunner
from PIL import Image

from skachene.cli import main
from skachene.datasets import make_cone_stack
from skachene.focus import export
from skachene.io import read_image

STACK, DEPTH = make_cone_stack(size=64, n_frames=11, random_state=0)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "cône 1.5"
    folder.mkdir()
    for name, frame in [*enumerate(STACK), ("stacked", STACK[0])]:
        Image.fromarray(np.rint(255 * frame).astype(np.uint8)).save(folder / f"{name}.png")
    return folder


def run(*arguments):
    return CliRunner().invoke(main, ["depth", *map(str, arguments)])


def test_outputs(folder, tmp_path):
    result = run(folder, "--step", 0.5, "--pixel-size", 0.1, "--ply")
    assert result.exit_code == 0 and "stacked.png" in result.stderr and not result.stdout
    output = tmp_path / "cône 1.5_depth"
    assert sorted(path.name for path in output.iterdir()) == sorted(export.file_names(True))
    depth = tifffile.imread(output / "depth.tif")
    assert depth.dtype == np.float32 and np.abs(depth - DEPTH / 2).mean() < 0.15
    assert read_image(output / "all_in_focus.png").std() > 0.08
    assert np.allclose(trimesh.load(output / "surface.ply").extents, [6.3, 6.3, np.ptp(depth)])
    assert "--overwrite" in run(folder).stderr
    assert run(folder, "--overwrite").exit_code == 0


def test_listed_files_and_positions(folder):
    files = [folder / f"{i}.png" for i in (10, 7, 4, 1)]
    assert run(*files, "--positions", "10, 7, 4, 1", "-o", "out").exit_code == 0
    assert np.abs(tifffile.imread("out/depth.tif") - DEPTH).mean() < 0.7


def test_sixteen_bit_colour_stays_so(folder):
    tifffile.imwrite("a.tif", (STACK[..., None] * [4095, 2000, 500]).astype(np.uint16))
    assert run("a.tif").exit_code == 0
    image = read_image("a_depth/all_in_focus.png")
    assert len(np.unique(image)) > 256 and np.allclose(image.mean((0, 1)), [0.5, 0.24, 0.06], 0.05)


def test_a_bad_frame_gives_one_line_and_no_output(folder, tmp_path):
    (folder / "5.png").write_bytes(b"")
    result = run(folder)
    assert result.exit_code == 1 and "5.png" in result.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("option", [("--step", "nan"), ("--positions", "1,x"), ("--pixel-size", 0)])
def test_bad_options(folder, option):
    assert run(folder, *option).exit_code == 2


def test_a_full_disk_leaves_no_part_of_the_result(folder, tmp_path, monkeypatch):
    def fail(surface):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(export, "_preview", fail)
    result = run(folder, "-o", "out")
    assert result.exit_code == 1 and "no space" in result.stderr
    assert not list((tmp_path / "out").iterdir())


def test_a_folder_of_stacks_is_a_batch_that_continues(folder, tmp_path, monkeypatch):
    bench = tmp_path / "bench"
    shutil.copytree(folder, bench / "may/a")
    (shutil.copytree(folder, bench / "b") / "5.png").write_bytes(b"")
    tifffile.imwrite(bench / "b.tif", STACK)
    tifffile.imwrite(bench / "c.tif", STACK[::-1])
    monkeypatch.chdir(bench)  # The results then lie among the stacks.
    result = run(".")
    assert (
        result.exit_code == 1 and "3 done, 1 failed." in result.stderr and "5.png" in result.stderr
    )
    for name, depth in {"may/a": DEPTH, "b.tif": DEPTH, "c": 10 - DEPTH}.items():
        assert np.abs(tifffile.imread(f"bench_depth/{name}/depth.tif") - depth).mean() < 0.3
    shutil.copy(folder / "5.png", "b")
    assert "1 done, 0 failed, 3 kept" in run(".").stderr
    assert "2 done, 0 failed." in run("may", "c.tif", "-o", tmp_path / "two").stderr


def test_the_command_needs_neither_torch_nor_scikit_learn(folder):
    code = "import sys, skachene.cli as c; c.main(standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, "depth", folder], text=True)
    assert "cv2" in loaded.split() and not {"torch", "sklearn"} & set(loaded.split())
