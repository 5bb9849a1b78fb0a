"""Every feature, through Python and the command line, on small, usual and large inputs."""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import tifffile
import trimesh
from measuring import best_time, print_table, run_command
from PIL import Image
from pypcd4 import PointCloud
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skachene as sk
from skachene.batch import count_scans
from skachene.datasets import (
    make_fruit_stacks,
    make_strawberries,
    make_strawberry_stacks,
    make_tray,
    simulate_photo,
)
from skachene.io import write_points
from skachene.report import Review
from skachene.traits import trait_table
from skachene.trial import write_report

# A scan's faces or points; the side of an image or a 20-frame stack; a photograph's megapixels;
# and the fruit on a tray and in a report.
SIZES = {
    "small": (50_000, 200, 1.2, 2, 10),
    "usual": (500_000, 632, 12, 5, 100),
    "large": (5_000_000, 2000, 120, 50, 1000),
}


def python(function):
    """The best time of several calls, since the first may compile kernels."""
    first = best_time(function)
    return f"{min(first, best_time(function, 2 if first < 4 else 1)):.2f} s"


def command(*arguments, env=None):
    seconds, peak = run_command(*arguments, env=env)
    return f"{seconds:.1f} s, {peak / 1e9:.2f} GB"


def scans(folder, n):
    (mesh,), _ = make_strawberries(1, n_faces=n, random_state=21)
    points = trimesh.sample.sample_surface(mesh, n, seed=0)[0]
    for suffix in ("ply", "stl", "glb", "obj", "off"):
        mesh.export(path := folder / f"mesh.{suffix}")
        yield f"{suffix.upper()} mesh", path
    trimesh.PointCloud(points).export(path := folder / "cloud.ply")
    yield "PLY cloud", path
    PointCloud.from_xyz_points(points.astype("f4")).save(path := folder / "cloud.pcd")
    yield "PCD cloud", path
    np.savetxt(path := folder / "cloud.xyz", points, "%.5f")
    yield "XYZ cloud", path


def pictures(folder, side, megapixels):
    photo = Image.fromarray(simulate_photo(24, size=(900, 1200), n_fruit=2).image)
    size = np.round(np.multiply(photo.size, (megapixels * 1e6 / 900 / 1200) ** 0.5)).astype(int)
    photo.resize(size.tolist()).save(path := folder / "photo.jpg", quality=92)
    model = sk.load_pretrained("photo")
    seconds = python(lambda: trait_table(model, [path]))
    yield "Count a photograph of two fruit", seconds, command("count", path)

    (stack,), _ = make_fruit_stacks(1, n_frames=20, noise_variance=1e-4, random_state=25)
    frames = [
        np.asarray(Image.fromarray((255 * f).astype("u1")).resize((side, side))) for f in stack
    ]
    tifffile.imwrite(path := folder / "fruit.tif", np.array(frames))
    model = sk.load_pretrained("stack")
    seconds = python(lambda: trait_table(model, [path]))
    yield "Count a stack", seconds, command("count", path, "--kind", "stacks")


def report(folder, n):
    """On copies of one fruit's row, whose picture is in the cache, as after any count."""
    make_strawberries(1, random_state=26)[0][0].export(folder / "fruit.ply")
    count_scans(folder / "fruit.ply", units="mm", output=(table := folder / "counts.csv"))
    header, row = table.read_text().splitlines(keepends=True)
    rest = row[row.index(",") :]
    table.write_text(header + "".join(f"{i % 10}/{i}.ply{rest}" for i in range(n)))
    seconds = python(lambda: write_report(table, folder / "a.html", group_by="folder"))
    return (
        "Report",
        seconds,
        command("report", table, "--group-by", "folder", "-o", folder / "b.html"),
    )


def by_size(folder, n, side, megapixels, on_tray, in_report):
    model = sk.load_pretrained()
    for label, path in scans(folder, n):
        yield (
            f"Count, {label}",
            python(lambda p=path: sk.detect(model, [p])),
            command("count", path),
        )
    mesh = folder / "mesh.ply"
    traits = python(lambda: trait_table(model, [mesh]))
    yield (
        "Count with all traits and points, PLY mesh",
        traits,
        command("count", mesh, "--points", folder / "points"),
    )
    make_tray(on_tray, n_faces=100_000, random_state=23)[0].export(tray := folder / "tray.ply")
    yield "Count a tray", python(lambda: trait_table(model, [tray])), command("count", tray)
    yield from pictures(folder, side, megapixels)
    yield report(folder, in_report)
    yield "Export a map", "", command("project", mesh, "--output", folder / "maps")
    yield "Open a fruit for review", python(lambda: Review(mesh, folder / "labels").fruit(0)), ""

    (stack,), (points,) = make_strawberry_stacks(1, size=200, n_frames=20, noise_variance=0.002)
    stack = np.pad(stack, [(0, 0), (0, side - 200), (0, side - 200), (0, 0)], "symmetric")
    tifffile.imwrite(path := folder / "stack.tif", (stack * 255).astype("u1"))
    yield "Denoise a stack", python(lambda: sk.ICADenoiser().transform([path])), ""
    depth = python(lambda: sk.FocusDepthEstimator().transform([path]))
    yield "Depth from a stack", depth, command("depth", path, "--output", folder / "depth")

    image = stack[10]
    for counter in (sk.GNetCounter(max_epochs=1), sk.DensityCounter(max_epochs=1), sk.NMSCounter()):
        name = f"`{type(counter).__name__}` on an image"
        yield f"Fit {name}", python(lambda c=counter: c.fit([image], [points])), ""
        yield f"Predict, {name}", python(lambda c=counter: sk.detect(c, [image])), ""


def once(folder):
    meshes, keypoints = make_strawberries(6, random_state=22)
    for name in ("scans", "labels"):
        (folder / name).mkdir()
    for number, (mesh, points) in enumerate(zip(meshes, keypoints, strict=True)):
        mesh.export(folder / f"scans/{number}.ply")
        write_points(folder / f"labels/{number}.csv", points)
    pair = folder / "scans", folder / "labels"
    model = make_pipeline(sk.SphericalProjector(), sk.NMSCounter(sigma=1))
    grid = {"sphericalprojector__delta": [0.5, 1], "nmscounter__threshold": [0.3, 0.4, 0.5]}
    search = best_time(lambda: GridSearchCV(model, grid, cv=3).fit(meshes, keypoints))
    yield "A 2 × 3 search of `NMSCounter` on 6 fruit", f"{search:.1f} s"
    yield "`skachene evaluate` on 6 fruit", command("evaluate", *pair)
    yield "`skachene train` on 6 fruit", command("train", *pair, "-o", folder / "model.safetensors")
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    for run in ("first run, which compiles", "second run"):
        yield f"`skachene demo`, {run}", command("demo", "-o", folder / "demo.png", env=fresh)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    args = parser.parse_args()
    table = {}
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for feature, *times in by_size(Path(folder), *SIZES[size]):
                table.setdefault(feature, []).append(times)
    header = ["Feature"] + [
        f"{way}, {size}" for way in ("Python", "Command") for size in args.sizes
    ]
    print_table(([name, *np.transpose(cells).ravel()] for name, cells in table.items()), header)
    print()
    with tempfile.TemporaryDirectory() as folder:
        print_table(once(Path(folder)), ("Feature", "Time"))


if __name__ == "__main__":
    main()
