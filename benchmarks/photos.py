"""The shipped model on real photographs, as they are, turned, rescaled and defocused."""

import argparse
import json
import tempfile
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from matplotlib.path import Path as Polygon
from measuring import best_time, print_table
from PIL import Image

from skachene import detect, load_pretrained, split_fruit
from skachene.datasets.defocus import add_noise, render_stack
from skachene.io.images.read import IMAGE_SUFFIXES, decode_image
from skachene.metrics import match_points
from skachene.numerics.matching import neighbor_distances
from skachene.splitting import detect_each_fruit


def all_points(model, sample):
    return np.concatenate([found.points for found in detect_each_fruit(model, sample, "photo")])


def score(points, truth):
    """F1 and the count's error in the labelled zone, and the share of points on no fruit."""
    labels, zone = np.array(truth["achenes"]), Polygon(truth["zone"]).contains_points
    radius = 0.4 * np.median(neighbor_distances(labels)[zone(labels)])
    i, j = match_points(labels, points, radius)
    found, true = zone(points).sum(), zone(labels).sum()
    precision, recall = zone(points[j]).sum() / max(found, 1), zone(labels[i]).sum() / true
    on_fruit = np.any([Polygon(edge).contains_points(points) for edge in truth["outlines"]], axis=0)
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    return f1, abs(found / true - 1), (~on_fruit).sum() / max(len(points), 1)


def warped_points(model, image, degrees, zoom):
    """Count a turned and rescaled copy, and bring its points back."""
    size = np.array(image.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), degrees, zoom)
    new = np.ceil(np.abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (new - size) / 2
    smooth = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom) if zoom < 1 else image
    points = all_points(model, cv2.warpAffine(smooth, matrix, new.tolist(), flags=cv2.INTER_CUBIC))
    back = cv2.invertAffineTransform(matrix)
    return (points[:, ::-1] @ back[:, :2].T + back[:, 2])[:, ::-1]


def stacked_points(model, image, truth, rng):
    """Count a noisy stack of 15 frames that is made as if the labelled fruit were a dome."""
    edge = next(e for e in truth["outlines"] if Polygon(e).contains_point(truth["achenes"][0]))
    zoom = min(1, 500 / np.ptp(edge, axis=0).max())
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    low, high = np.min(edge, axis=0) * zoom, np.max(edge, axis=0) * zoom
    places = (np.moveaxis(np.indices(image.shape[:2]), 0, -1) * 2 - low - high) / (high - low)
    depth = 13 - 12 * np.sqrt((1 - np.square(places).sum(axis=-1)).clip(0))
    stack = add_noise(render_stack(image / np.float32(255), depth, 15, blur=0.7), 0.03**2, rng)
    return (all_points(model, stack) + 0.5) / zoom - 0.5


def labelled_rows(folder, quick):
    model, stacks, rng = (
        load_pretrained("photo"),
        load_pretrained("stack"),
        np.random.default_rng(0),
    )
    files = sorted(folder.glob("*.jpg"))
    photos = [(decode_image(f), json.loads(f.with_suffix(".json").read_text())) for f in files]
    f1, error, stray = np.transpose([score(all_points(model, i), truth) for i, truth in photos])
    result = f"F1 {f1.mean():.3f}, at least {f1.min():.3f}; count error {error.mean():.1%}"
    yield f"{len(files)} photographs", f"{result}; {stray.mean():.2%} on no fruit", "≥ 0.97"
    if quick:
        return
    for label, turns, zoom in [("turned", 360, 1), ("half", 0, 0.5), ("twice the size", 0, 2)]:
        f1 = [score(warped_points(model, i, rng.random() * turns, zoom), t)[0] for i, t in photos]
        yield f"The same, {label}", f"F1 {np.mean(f1):.3f}", "Within 0.01"
    f1 = [score(stacked_points(stacks, i, truth, rng), truth)[0] for i, truth in photos]
    yield "The same as noisy stacks", f"F1 {np.mean(f1):.3f}", "≥ 0.96"


def empty_rows(data):
    """scikit-image's own samples, and the first image of each other folder of data."""
    groups = [[file] for file in sorted(Path(skimage.data.data_dir).glob("*.[pj][np]g"))]
    for folder in sorted(p for name in ("stacks", "odd") for p in (data / name).rglob("*/")):
        groups.append([f for f in sorted(folder.iterdir()) if f.suffix in IMAGE_SUFFIXES][:1])
    files = [f for f in chain(*groups) if f.stat().st_size > 10_000]
    files = [f for f in files if "berry" not in str(f) and "16k" not in str(f)]
    files += sorted((data / "cells").rglob("*.png"))[: 50 - len(files)]
    model = load_pretrained("photo")
    results = [detect(model, split_fruit(file)) for file in files]
    ok = sum(any(found.status == "ok" for found in fruit) for fruit in results)
    outlined = sum(fruit[0].whole is not None for fruit in results)
    yield (
        f"{len(files)} pictures with no strawberry",
        f"{ok} `ok`; {outlined} outlined",
        "None `ok`",
    )


def speed_rows(folder):
    model = load_pretrained("photo")
    with tempfile.TemporaryDirectory() as scratch:
        ratios, times = [], []
        for file in sorted(folder.glob("*.jpg")):
            path = Path(scratch, file.name)
            with Image.open(file) as image:
                zoom = (12e6 / image.width / image.height) ** 0.5
                image.resize([int(side * zoom) for side in image.size]).save(path, quality=92)
            ours = best_time(lambda path=path: all_points(model, path), 3)
            ratios.append(ours / best_time(lambda path=path: Image.open(path).load(), 3))
            times.append(ours)
    result = f"{np.median(times):.2f} s: {np.median(ratios):.1f} times, at most {max(ratios):.1f}"
    yield "Those as 12-megapixel JPEGs to points, against decoding with Pillow", result, "≤ 3"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds photos/")
    parser.add_argument("--quick", action="store_true", help="the photographs as they are only")
    args = parser.parse_args()
    labelled = args.data / "photos/labelled"
    rest = [] if args.quick else chain(empty_rows(args.data), speed_rows(labelled))
    print_table(chain(labelled_rows(labelled, args.quick), rest))
