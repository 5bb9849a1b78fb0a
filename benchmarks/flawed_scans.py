"""The shipped model on sound, flawed and crowded scans that no training or calibration used."""

import argparse
from itertools import chain

import numpy as np
import pandas as pd
from measuring import print_table

from skachene import detect, load_model, split_fruit
from skachene.datasets import make_tray, simulate_strawberry
from skachene.datasets.fruit.flaws import FLAWS
from skachene.datasets.strawberries import cut_off_calyx, scan_one_side
from skachene.pretrained import PRETRAINED
from skachene.traits import measure


def scans(n):
    """Each scan's group, the scan, and its fruit. Strengths are drawn afresh for each."""
    rng = np.random.default_rng(1)
    for seed in range(1200, 1200 + n):
        kind = "clean" if seed % 3 == 0 else "irregular"
        fruit = simulate_strawberry(seed, kind)
        yield kind, fruit.scan, fruit
        flaw = list(FLAWS)[seed % len(FLAWS)]
        fruit = simulate_strawberry(10_000 + seed, kind, flaw=flaw, strength=rng.random())
        yield flaw, fruit.scan, fruit
        if seed % 3 == 0:
            fruit = simulate_strawberry(40_000 + seed, "clean" if seed % 2 else "irregular")
            yield "cut", cut_off_calyx(fruit, rng.uniform(0, 0.12)), fruit
        if seed % 3 == 1:
            fruit = simulate_strawberry(20_000 + seed, "wild")
            yield "wild", fruit.scan, fruit
        if seed % 3 == 2:
            fruit = simulate_strawberry(30_000 + seed, "clean" if seed % 2 else "irregular")
            yield "half", scan_one_side(fruit.scan, rng.normal(size=3)), fruit


def count(model, n):
    for group, scan, fruit in scans(n):
        (found,) = detect(model, [scan])
        row = measure(found)
        sizes = {
            name: row[name] / getattr(fruit, name) - 1 for name in ("length", "width", "thickness")
        }
        yield row | sizes | {"group": group, "true": fruit.total, "ok": found.status == "ok"}


def accuracy_rows(table):
    table["error"] = table["count"] / table["true"] - 1
    table["total_error"] = table["total"] / table["true"] - 1
    table["holds"] = table["true"].between(table["total_low"], table["total_high"])
    table["interval"] = (table["total_high"] - table["total_low"]) / table["total"]
    sound, ok = table[table["group"].isin(["clean", "irregular"])], table[table["ok"]]
    count, total = ((ok[name].abs() <= 0.05).mean() for name in ("error", "total_error"))
    yield (
        f"{len(ok)} `ok` rows of {len(table)}, within 5% of the whole fruit's truth",
        f"`count` {count:.1%}, `total` {total:.1%}; the worst count {ok['error'].abs().max():.1%}",
        "≥ 98%",
    )
    yield f"{len(sound)} sound fruit that are `ok`", f"{sound['ok'].mean():.1%}", "≥ 90%"
    result = f"MAE {sound['error'].abs().mean():.2%}, bias {sound['error'].mean():+.2%}"
    yield "Their counts", result, "≤ 1.2%, within 0.5%"
    poor = table[table["group"].isin(["smooth", "noise", "ripple"])]
    for label, part, target in [
        ("all fruit that have one", table.dropna(subset="total"), "85% to 95%"),
        ("sound fruit", sound, "≤ 6% wide"),
        ("blurred and noisy scans that have one", poor.dropna(subset="total"), ""),
        ("half scans", table[table["group"] == "half"], "≤ 30% wide"),
        ("fruit cut at the calyx", table[table["group"] == "cut"], ""),
    ]:
        holds, width = part["holds"].mean(), part["interval"].median()
        result = f"Holds {holds:.1%} of {len(part)}; median width {width:.1%}"
        yield f"The total's interval, on {label}", result, target
    odd = table[table["group"] == "irregular"][["length", "width", "thickness"]].abs() <= 0.03
    both = (odd["length"] & odd["width"]).mean()
    result = f"Length and width {both:.1%}, thickness {odd['thickness'].mean():.1%}"
    yield f"Sizes within 3%, on {len(odd)} irregular fruit", result, "95%"
    lost = table[table["group"].isin(["cap", "fill", "holder", "hole", "cut", "half"])]
    for name in "length", "width", "thickness":
        errors = lost[name].dropna().abs()
        result = f"Given on {len(errors)}; {(errors <= 0.05).mean():.0%} of those within 5%"
        yield f"The {name} of {len(lost)} fruit with lost skin", result, ""


def tray_rows(model, n):
    errors, found = [], []
    for seed in range(n):
        scan, keypoints = make_tray(6, random_state=seed)
        counts = [one.count for one in detect(model, split_fruit(scan))]
        found.append(len(counts) == 6)
        errors += [a / len(b) - 1 for a, b in zip(counts, keypoints, strict=False)]
    errors = np.abs(errors)
    within = (errors <= 0.03).mean()
    result = f"Six rows on {sum(found)}; {within:.0%} within 3%, at most {errors.max():.1%}"
    yield f"{n} trays of six fruit, two touching", result, "Each within 3%"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sound", type=int, default=450, help="there are as many flawed ones")
    parser.add_argument("--trays", type=int, default=5)
    parser.add_argument("--model", default=PRETRAINED)
    parser.add_argument("--output", help="a CSV file for each scan's results")
    args = parser.parse_args()
    model = load_model(args.model)
    table = pd.DataFrame(count(model, args.sound))
    print_table(chain(accuracy_rows(table), tray_rows(model, args.trays)))
    table.to_csv(args.output)
