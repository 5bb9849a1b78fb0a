"""The default DensityCounter on the VGG synthetic cells: 64 images to fit, and 100 to test."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_table

from skachene import DensityCounter
from skachene.metrics import count_mae


def rows(folder, splits):
    labels = pd.read_csv(folder / "points.csv").groupby("image")
    paths = [folder / name for name, _ in labels]
    keypoints = [group[["row", "col"]].to_numpy() for _, group in labels]
    errors = []
    for split in range(splits):
        order = np.random.default_rng(split).permutation(len(paths))
        (X, y), (X_test, y_test) = (
            ([paths[i] for i in part], [keypoints[i] for i in part])
            for part in (order[:64], order[-100:])
        )
        start = time.process_time()
        counter = DensityCounter(random_state=split).fit(X, y)
        seconds = time.process_time() - start
        errors.append(count_mae(y_test, counter.predict(X_test)))
        yield (
            f"Split {split}",
            f"MAE {errors[-1]:.2f}, fitted in {seconds:.0f} s of processor time",
            "",
        )
    yield "Mean", f"MAE {np.mean(errors):.2f}", "≤ 1.7"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds cells/")
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    print_table(rows(args.data / "cells", args.splits))
