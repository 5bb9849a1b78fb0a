"""Achene traits against shapes whose true values are known, and the time that they take."""

import time

import numpy as np
from analytic import FORMS, make_egg
from measuring import print_table
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from skachene import detect, load_pretrained
from skachene.datasets import simulate_photo, simulate_strawberry
from skachene.traits import achene_table, measure

N_FRUIT = 40
FIRST_SEED = 9000


def summary(name, found, true, unit):
    """``unit`` is "%" for relative errors."""
    found, true = np.array(found), np.array(true)
    known = np.isfinite(found)
    errors = np.abs(100 * (found / true - 1) if unit == "%" else found - true)[known]
    rank = spearmanr(found[known], true[known]).statistic
    sizes = [f"{np.quantile(errors, q):.2g}{unit}" for q in (0.5, 0.9, 1)]
    return name, f"{known.sum()} of {len(true)}", *sizes, f"{rank:.3f}"


def scan_rows(name, cases, seconds):
    """``cases`` are a scan, and its median size and height."""
    model, traits, truths = load_pretrained(), [], []
    for scan, *truth in cases:
        start = time.perf_counter()
        (found,) = detect(model, [scan])
        assert found.status  # It needs the total, and so belongs to the count.
        counted = time.perf_counter()
        traits.append(measure(found, "mm"))
        seconds.append((time.perf_counter() - start) / (counted - start))
        truths.append(truth)
    for (trait, unit), true in zip(
        {"size": "%", "height": " mm"}.items(), np.transpose(truths), strict=True
    ):
        yield summary(f"{name}: `{trait}`", [own[f"{trait}_median"] for own in traits], true, unit)


def eggs(form, rng):
    for _ in range(12):
        size, height = rng.uniform(1.1, 1.9), rng.uniform(-0.2, 0.4)
        yield make_egg(form, size, height, pit=rng.uniform(0.3, 0.5) - height)[0], size, height


def photo_row():
    model, found, true = load_pretrained("photo"), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + N_FRUIT):
        photo = simulate_photo(seed)
        table = achene_table(detect(model, [photo.image])[0]).dropna(subset="size")
        nearest = KDTree(photo.fruit[0].points).query(table[["row", "column"]])[1]
        found.append(table["size"].median())
        true.append(np.median(photo.fruit[0].sizes[nearest]) if len(table) else np.nan)
    return summary("Simulated photographs: `size`", found, true, "%")


def rows(ratios):
    fruit = map(simulate_strawberry, range(FIRST_SEED, FIRST_SEED + N_FRUIT))
    cases = ((one.scan, np.median(one.sizes), np.median(one.heights)) for one in fruit)
    yield from scan_rows("Simulated scans", cases, ratios)
    for form in FORMS:
        yield from scan_rows(f"Analytic {form}s", eggs(form, np.random.default_rng(0)), [])
    yield photo_row()


if __name__ == "__main__":
    ratios = []
    print_table(rows(ratios), ("Median of", "Given", "Usual error", "90%", "Worst", "Spearman"))
    print(f"\nWith all traits, a scan takes {np.median(ratios):.2f} times as long as its count.")
