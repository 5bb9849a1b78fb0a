"""Fruit a second through ``skachene count``, on the processor and on another device."""

import argparse
import os
import tempfile
from pathlib import Path

import pandas as pd
from measuring import print_table, run_command

from skachene.datasets import make_strawberries

N_SCANS = 200


def rows(folder, device):
    meshes, _ = make_strawberries(8, n_faces=450_000, random_state=0)
    for number in range(N_SCANS):
        path = folder / f"{number}.ply"
        meshes[number].export(path) if number < 8 else os.link(folder / f"{number % 8}.ply", path)
    run_command("count", folder / "0.ply")  # This compiles the kernels.
    first = None
    runs = [f"--device {name}{jobs}" for name in ("cpu", device) for jobs in ("", " -j 1")]
    for index, options in enumerate(runs):
        seconds, _ = run_command("count", folder, "-o", folder / f"{index}.csv", *options.split())
        counts = pd.read_csv(folder / f"{index}.csv")["count"]
        first = counts if first is None else first
        yield f"`{options}`", f"{N_SCANS / seconds:.1f}", (counts - first).abs().max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    header = "Options", "Fruit a second, with start-up", "Largest change of a count"
    with tempfile.TemporaryDirectory() as name:
        print_table(rows(Path(name), parser.parse_args().device), header)
