"""Depth from focus and denoising: accuracy and speed against their targets."""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from measuring import print_table
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat
from sklearn.decomposition import FastICA

from skachene import FocusDepthEstimator, ICADenoiser
from skachene.datasets import make_cone_stack
from skachene.focus.shrinkage import SEVEN_VOXELS
from skachene.io import read_stack
from skachene.io.images.numbering import find_frames
from skachene.metrics import depth_correlation, depth_rmse

Rows = Iterator[tuple[str, str, str]]


def textbook(frames: Iterator[np.ndarray] | np.ndarray) -> np.ndarray:
    """A Gaussian filter, a 9 × 9 sum of the modified Laplacian, and arg-max."""
    sums = []
    for frame in frames:
        smooth = ndimage.gaussian_filter(frame, 1)
        laplacian = sum(np.abs(ndimage.convolve1d(smooth, [-1, 2, -1], axis)) for axis in (0, 1))
        sums.append(ndimage.uniform_filter(laplacian, 9))
    return np.argmax(sums, axis=0)


def depth_of(stack: Path | np.ndarray) -> np.ndarray:
    return FocusDepthEstimator().transform([stack])[0].depth


def cpu_seconds(call: Callable[[], object], repeats: int) -> float:
    """The least processor time, over all threads, so that extra cores favour neither side."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def psnr(stack: np.ndarray, clean: np.ndarray) -> float:
    return float(-10 * np.log10(np.mean(np.square(stack - clean))))


def best_gaussian(noisy: np.ndarray, clean: np.ndarray) -> float:
    """The PSNR of the best 3D Gaussian filter, found with the clean stack in hand."""
    scores = []
    for along in (3, 4, 5.5, 7, 9):
        smooth = ndimage.gaussian_filter1d(noisy, along, axis=0)
        for across in (1, 1.25, 1.5, 1.9):
            scores.append(psnr(ndimage.gaussian_filter(smooth, (0, across, across)), clean))
    return max(scores)


def fastica_on_the_table(stack: np.ndarray) -> np.ndarray:
    """Only the table of vectors and its components: shrinking and going back would add to it."""
    frames, rows, columns = np.subtract(stack.shape, 2)
    shifted = [stack[z : z + frames, y : y + rows, x : x + columns] for z, y, x in SEVEN_VOXELS]
    return FastICA(random_state=0).fit_transform(np.stack(shifted, axis=-1).reshape(-1, 7))


def cone_rows() -> Rows:
    clean, truth = make_cone_stack(random_state=1)
    for variance, limit in {0: 0.5, 0.05: 2, 0.1: 4}.items():
        stack, _ = make_cone_stack(noise_variance=variance, random_state=1)
        name, depth = f"Simulated cone, variance {variance}", depth_of(stack)
        error = depth_rmse(truth, depth)
        result = f"{error:.2f}, {depth_correlation(truth, depth):.4f}"
        yield f"{name}: RMSE, correlation", result, f"≤ {limit}, ≥ 0.97"
        plain = textbook(stack)
        result = f"{depth_rmse(truth, plain):.2f}, {depth_correlation(truth, plain):.3f}"
        yield f"{name}: the textbook's", result, "correlation < 0.15" if variance == 0.1 else ""
        if variance:
            (denoised,) = ICADenoiser().transform([stack])
            result = f"{psnr(denoised, clean):.1f} dB"
            target = f"> {best_gaussian(stack, clean):.1f} dB (the best Gaussian filter)"
            yield f"{name}: PSNR after `ICADenoiser`", result, target
            result = f"{depth_rmse(truth, depth_of(denoised)):.2f}"
            yield f"{name}: RMSE after `ICADenoiser`", result, f"≤ {error:.2f}"
    ours = cpu_seconds(lambda: ICADenoiser().transform([stack]), 3)
    table = cpu_seconds(lambda: fastica_on_the_table(stack), 1)
    result = f"{table:.1f} s / {ours:.2f} s = {table / ours:.1f}"
    yield "Denoising the cone: speed against FastICA on the full table", result, "≥ 8"


def data_rows(folder: Path) -> Rows:
    def summary(errors: list[float], digits: int) -> str:
        return f"{np.mean(errors):.{digits}f} ({', '.join(f'{e:.{digits}f}' for e in errors)})"

    # HCI's truth has its own scale and offset in each scene.
    scores = [
        depth_correlation(loadmat(path)[path.stem], depth_of(path.parent))
        for path in sorted(folder.glob("hci/*/*D.mat"))
    ]
    yield "HCI, rendered: mean correlation (each scene's)", summary(scores, 3), "≥ 0.96"
    errors = [
        depth_rmse(-np.load(path), depth_of(path.parent)[20:379, 20:379])
        for path in sorted(folder.glob("cou/*/reference.npy"))
    ]
    yield "Cou, rendered: mean RMSE (each surface's)", summary(errors, 3), "≤ 0.15"
    board, rng = read_stack(folder / "pcb"), np.random.default_rng(0)
    board += 0.01 * rng.standard_normal(board.shape, np.float32)
    sound = depth_of(board)
    board[3] += 0.01 * 3**0.5 * rng.standard_normal(board.shape[1:], np.float32)
    moved = f"{np.mean(np.abs(depth_of(board) - sound) > 2):.2%}"
    yield "Circuit board, real: pixels that one noisier frame moves by over 2 frames", moved, ""
    files = find_frames(folder / "pcb")[0]
    ours = cpu_seconds(lambda: depth_of(folder / "pcb"), 3)
    plain = cpu_seconds(
        lambda: textbook(np.asarray(Image.open(file).convert("L"), "f4") for file in files), 3
    )
    result = f"{plain:.2f} s / {ours:.2f} s = {plain / ours:.1f}"
    yield "Circuit board, real: speed with reading, against the textbook", result, "≥ 1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with stacks/hci, cou and pcb")
    args = parser.parse_args()
    print_table(chain(cone_rows(), data_rows(args.data / "stacks") if args.data else ()))


if __name__ == "__main__":
    main()
