"""The shipped model on renderings that no training or calibration used."""

import argparse
import tempfile
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_table, run_command
from PIL import Image

from skachene import (
    FocusDepthEstimator,
    FruitFinder,
    GNetCounter,
    detect,
    load_pretrained,
    split_fruit,
)
from skachene.datasets import make_fruit_stacks, simulate_photo
from skachene.metrics import evaluate, match_points, point_scores
from skachene.photographs.pyramid import Window
from skachene.traits import measure


def single_rows(model, n):
    for kind in ("plain", "wild"):
        rows = []
        for seed in range(n):
            photo = simulate_photo(seed, kind)
            (found,), (fruit,) = detect(model, [photo.image]), photo.fruit
            row = measure(found)
            errors = {k: row[k] / getattr(fruit, k) - 1 for k in ("total", "length", "width")}
            errors["count"] = found.count / max(len(fruit.points), 1) - 1
            holds = row["total_low"] <= fruit.total <= row["total_high"]
            span = (row["total_high"] - row["total_low"]) / row["total"]
            f1 = point_scores([fruit.points], [found.points], 0.04 * fruit.radius)["f1"]
            rows.append(errors | {"holds": holds, "span": span, "f1": f1, "ok": not found.reasons})
        table = pd.DataFrame(rows)
        ok, whole = table[table["ok"]], table.dropna(subset="total")
        counts = f"count MAE {ok['count'].abs().mean():.1%}, at most {ok['count'].abs().max():.0%}"
        yield (
            f"The {len(ok)} `ok` of {n} {kind} photographs",
            f"F1 {ok['f1'].mean():.3f}; {counts}",
            "",
        )
        interval = f"holds {whole['holds'].mean():.0%}, median width {whole['span'].median():.0%}"
        result = f"MAE {whole['total'].abs().mean():.1%}; {interval}"
        yield f"`total` of the {len(whole)} that have one", result, "≤ 8%, 85% to 95%"
        errors = whole[["length", "width"]].abs().mean()
        yield "Their length and width", "MAE {:.1%} and {:.1%}".format(*errors), ""


def finding_rows(model, n):
    cases = {
        "Trays of 12 fruit": {"size": (1500, 2000), "n_fruit": 12},
        "Wild clusters of 6": {"kind": "wild", "size": (900, 1200), "n_fruit": 6, "radius": 130},
        "200 pixels wide in 24 megapixels": {"size": (4000, 6000), "radius": 100},
    }
    for label, options in cases.items():
        tally = np.zeros(3, int)
        for seed in range(n):
            photo = simulate_photo(seed, **options)
            true = np.array([f.center for f in photo.fruit if len(f.points) > 30])
            found = [o.center for part in split_fruit(photo.image) for o in part.outlines]
            every = np.array([f.center for f in photo.fruit])
            reach = photo.fruit[-1].radius / 2
            extra = len(found) - len(match_points(every, found, reach)[0])
            tally += len(match_points(true, found, reach)[0]), len(true), extra
        yield label, "{} of {} fruit found, and {} other things".format(*tally), ""
    bare = (simulate_photo(seed, "bare", n_fruit=3).image for seed in range(10 * n))
    ok = sum(any(not f.reasons for f in detect(model, split_fruit(image))) for image in bare)
    yield f"{10 * n} pictures of other fruit and things", f"{ok} `ok`", ""


def stack_rows(epochs):
    """New counters on the same stacks, half of which are also shown the relief."""
    plain, with_relief, keypoints = [], [], []
    for seed in range(60):
        (stack,), (points,) = make_fruit_stacks(noise_variance=0.001, random_state=seed)
        (focused,) = FocusDepthEstimator().transform([stack])
        (crop,) = FruitFinder().transform([focused])
        whole = Window.from_corner(0, 1)
        relief = whole.resample(focused.channel("relief"), crop.geometry.window, crop.size)
        channels = np.concatenate([crop.channels, relief[None]])
        plain.append(crop)
        with_relief.append(replace(crop, channels=channels, names=(*crop.names, "relief")))
        keypoints.append(points)
    f1 = evaluate(load_pretrained("stack")[-1], plain[40:], keypoints[40:])["f1"]
    yield "20 noisy stacks, the shipped model", f"F1 {f1:.3f}", ""
    for label, maps in [("the sharp image", plain), ("that and the relief", with_relief)]:
        f1 = []
        for seed in range(3):
            counter = GNetCounter(sigma=3.5, max_epochs=epochs, random_state=seed)
            counter.fit(maps[:40], keypoints[:40])
            f1.append(f"{evaluate(counter, maps[40:], keypoints[40:])['f1']:.3f}")
        yield f"Three new counters fitted on 40 others: {label}", f"F1 {', '.join(f1)}", ""


def command_rows():
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(simulate_photo(0, size=(3000, 4000)).image).save(Path(folder, "a.jpg"))
        seconds, peak = run_command("count", folder, "--points", Path(folder, "points"))
    result = f"{seconds:.1f} s, {peak / 1e9:.2f} GB"
    yield "`skachene count --points` on 12 megapixels, with start-up", result, "< 1 GB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=15, help="for each fit on stacks")
    args = parser.parse_args()
    model = load_pretrained("photo")
    rows = single_rows(model, args.photos), finding_rows(model, 5), stack_rows(args.epochs)
    print_table(chain(*rows, command_rows()))
