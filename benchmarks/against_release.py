"""Depth and denoising, against an earlier commit of this repository."""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import print_table, ratio, run_command

from skachene.datasets import make_strawberry_stacks

ROOT = Path(__file__).resolve().parents[1]
DENOISE = """
import sys, time, numpy, skachene
stack, denoiser = numpy.load(sys.argv[1]), skachene.ICADenoiser()
denoiser.transform([stack[:, :64, :64]])
start = time.perf_counter()
denoiser.transform([stack])
print(time.perf_counter() - start)
"""


def rows(folder, commit, board):
    subprocess.run(["git", "archive", "-o", folder / "old.tar", commit], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "old.tar", folder / "old")
    # Both are compiled by their first run, as an installed package is.
    plain = {name: text for name, text in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    versions = [plain | {"PYTHONPATH": str(path)} for path in (ROOT, folder / "old")]

    depth = "depth", board, "--output", folder / "depth", "--overwrite"
    runs = [[run_command(*depth, env=env) for env in versions] for _ in range(6)]
    seconds, memory = np.min(runs, axis=0).T
    yield "`skachene depth` on the circuit board, with start-up", ratio(*seconds), "≤ 0.6"
    yield "Its peak memory", " / ".join(f"{peak / 1e6:.0f} MB" for peak in memory), ""

    (stack,), _ = make_strawberry_stacks(1, size=250, n_frames=20, random_state=31)
    stack = np.tile(stack, (1, 8, 8, 1))
    stack += 0.05 * np.random.default_rng(0).standard_normal(stack.shape, np.float32)
    np.save(folder / "stack.npy", (255 * stack.clip(0, 1)).astype("u1"))
    command = [sys.executable, "-c", DENOISE, folder / "stack.npy"]
    seconds = [float(subprocess.check_output(command, env=env)) for env in versions]
    yield "Denoising 20 frames of 4 megapixels", ratio(*seconds), "≤ 0.5"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with stacks/pcb")
    parser.add_argument("--commit", default="d2d32b9", help="the default is release 0.1.0")
    args = parser.parse_args()
    board = args.data.resolve() / "stacks/pcb"
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        print_table(rows(Path(name), args.commit, board))
