"""The counting paper's Table 1, its ablation and its Figure 3, with our defaults beside them."""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
from measuring import print_table
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skachene import DensityCounter, GNetCounter, NMSCounter, SphericalProjector, make_preset, viz
from skachene.datasets import load_dryad, make_strawberries
from skachene.metrics import evaluate
from skachene.presets import PAPER_ROI


def methods(args):
    """Each method's name, Δ and unfitted pipeline."""
    shared = {"random_state": 0}
    gnet, density = {}, {}
    if not args.as_published:
        # The published learning rates move nothing in a minute, and GNet learns far sooner from
        # crops. CAN pools the whole map, so the density baselines keep whole maps.
        shared |= {
            "max_time": args.seconds,
            "max_epochs": 10**6,
            "schedule": "cosine",
            "patience": None,
        }
        gnet = {"width": args.gnet_width, "learning_rate": 5e-3, "crop_size": 64, "batch_size": 8}
        density = {"width": args.density_width, "learning_rate": 1e-3, "batch_size": 1}
        density |= {"max_time": args.density_seconds, "validation_fraction": 0}
    for delta in (0.5, 1.0):
        yield "GNet", delta, make_preset("gnet", delta, **shared, **gnet)
        yield "GNet adaptive", delta, make_preset("gnet-adaptive", delta, **shared, **gnet)
        yield "CSRNet", delta, make_preset("csrnet", delta, **shared | density)
        yield "CAN", delta, make_preset("can", delta, **shared | density)
        yield "NMS", delta, make_preset("nms", delta)
    for decoder in ("bilinear", "transposed"):
        model = make_preset("gnet-adaptive", decoder=decoder, **shared, **gnet)
        yield f"GNet adaptive, {decoder} decoder", 0.5, model
    for counter in (GNetCounter(**shared), DensityCounter(**shared), NMSCounter()):
        projector = SphericalProjector(roi=PAPER_ROI, center="centroid")
        yield f"Default {type(counter).__name__}", 0.5, make_pipeline(projector, counter)


def rows(args, results):
    if args.dryad:
        X, X_test, y, y_test = train_test_split(
            *load_dryad(args.dryad), test_size=0.2, random_state=0
        )
    else:
        X, y = make_strawberries(args.train, random_state=0)
        X_test, y_test = make_strawberries(args.test, random_state=1)
    for name, delta, model in methods(args):
        start = time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        result = results[name, delta] = evaluate(model, X_test, y_test)
        errors = [f"{result[key]:.2f}" for key in ("rmse", "mae", "fp_percent", "fn_percent")]
        f1 = f"{result['f1']:.3f}".replace("nan", "")
        yield name, delta, getattr(model[-1], "width", ""), *errors, f1, f"{seconds:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dryad", type=Path, help="a local copy of the paper's scans and labels")
    parser.add_argument("--train", type=int, default=24, help="simulated fruit to train on")
    parser.add_argument("--test", type=int, default=50, help="simulated fruit to test on")
    parser.add_argument("--seconds", type=float, default=50, help="training time of each network")
    parser.add_argument("--density-seconds", type=float, default=180, help="of CSRNet and CAN")
    parser.add_argument("--gnet-width", type=int, default=4)
    parser.add_argument("--density-width", type=int, default=6)
    parser.add_argument(
        "--as-published", action="store_true", help="the authors' widths and training; needs a GPU"
    )
    parser.add_argument("--figure", type=Path, default=Path("paper-figure-3.png"))
    args = parser.parse_args()

    results = {}
    print_table(
        rows(args, results), ("Method", "Δ", "Width", "RMSE", "MAE", "FP%", "FN%", "F1", "Fit, s")
    )
    true = results["GNet", 0.5]["true"]
    print(f"\nThe band holds {true.mean():.0f} ± {true.std():.0f} achenes.")
    shown = {
        n: r["predicted"] for (n, delta), r in results.items() if delta == 0.5 and "," not in n
    }
    figure, axes = plt.subplots(1, 2, figsize=(13, 5.5), layout="constrained")
    viz.plot_regression(true, shown, ax=axes[0])
    viz.plot_errors(true, shown, ax=axes[1])
    figure.suptitle(f"{'Dryad scans' if args.dryad else 'Simulated fruit'}, Δ = 0.5°")
    figure.savefig(args.figure, dpi=90)


if __name__ == "__main__":
    main()
