"""The shipped model on scans made by others, and its stability under pose and format."""

import argparse
import dataclasses
import json
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
import trimesh
from measuring import print_table
from scipy.spatial.transform import Rotation

from skachene import NMSCounter, SphericalProjector, detect, load_model
from skachene.datasets import make_strawberries
from skachene.io import read_scan
from skachene.keypoints import Band
from skachene.metrics import evaluate, match_points
from skachene.pretrained import PRETRAINED


def zone_scores(points, truth):
    """Precision, recall and F1 within the labelled zone; matches may cross its edge."""
    zone = Band(truth["centre"], truth["axis"], truth["polar_degrees"])
    labels = np.array(truth["achenes"])
    i, j = match_points(labels, points, truth["match_radius"])
    precision = zone.contains(points[j]).sum() / max(1, zone.contains(points).sum())
    recall = zone.contains(labels[i]).sum() / zone.contains(labels).sum()
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    return f"F1 {f1:.3f} (precision {precision:.3f}, recall {recall:.3f})"


def poses(scan, n):
    rng = np.random.default_rng(0)
    for rotation in Rotation.random(n, rng).as_matrix():
        moved = (scan.vertices @ rotation + rng.normal(size=3) * 10) * 10 ** rng.uniform(-2, 3)
        yield dataclasses.replace(scan, vertices=moved)


def share_on_seeds(path, points):
    """The share of points within half a seed's length of a seed's centre, one to one."""
    scene, parts = trimesh.load(path), []
    for mesh in scene.dump():
        mesh.merge_vertices(merge_tex=True, merge_norm=True)
        parts += [mesh.vertices[part] for part in trimesh.graph.connected_components(mesh.edges)]
    seeds = [part for part in parts if np.ptp(part, axis=0).max() < 0.08 * scene.scale]
    centers = np.array([seed.mean(axis=0) for seed in seeds])
    radius = np.median([np.linalg.norm(s - s.mean(axis=0), axis=1).max() for s in seeds])
    return len(match_points(centers, points, radius)[0]) / max(1, len(points))


def forms(folder):
    (mesh,), (truth,) = make_strawberries(1, n_faces=450_000, random_state=7)
    for suffix in ("ply", "stl"):
        mesh.export(folder / f"fruit.{suffix}")
    return len(truth), {
        "PLY": folder / "fruit.ply",
        "STL": folder / "fruit.stl",
        "inverted": trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1], process=False),
        "a quarter of the faces": mesh.simplify_quadric_decimation(face_count=len(mesh.faces) // 4),
        "cloud": trimesh.PointCloud(trimesh.sample.sample_surface(mesh, 100_000, seed=0)[0]),
    }


def accuracy_rows(model, scans):
    real = read_scan(scans / "real_strawberry.pcd")
    truth = json.loads((scans / "real_strawberry_achenes.json").read_text())
    for label, colors, target in [
        ("colour removed", None, 0.92),
        ("with colour", real.colors, 0.99),
    ]:
        (found,) = detect(model, [dataclasses.replace(real, colors=colors)])
        whole = f"{found.count} on the fruit, total {found.total}, {found.status}"
        yield f"Real fruit, {label}", f"{zone_scores(found.points, truth)}; {whole}", f"≥ {target}"
    (found,) = detect(model, [path := scans / "modelled_strawberry.glb"])
    result = f"{found.count}, {share_on_seeds(path, found.points):.1%} on a seed"
    yield "Modelled strawberry", result, "230 to 256, ≥ 97%"
    bare = ["plastic_apple.ply", "plastic_lemon.ply", "apple_draco.glb"]
    counts = [found.count for found in detect(model, [scans / name for name in bare])]
    yield "Two apples and a lemon", ", ".join(map(str, counts)), "≤ 5 each"


def stability_rows(model, scans):
    real = read_scan(scans / "real_strawberry.pcd")
    counts = [detect(model, [scan])[0].count for scan in poses(real, 20)]
    result = f"{np.mean(counts):.1f} ± {np.std(counts):.1f}"
    yield "Real fruit in 20 poses", result, "SD ≤ 1%"
    with tempfile.TemporaryDirectory() as folder:
        true, versions = forms(Path(folder))
        result = ", ".join(f"{k} {detect(model, [v])[0].count}" for k, v in versions.items())
    yield f"One simulated fruit of {true} achenes", result, "within 2%"
    for kind in ("clean", "wild"):
        X, y = make_strawberries(60, kind=kind, random_state=3)
        found = detect(model, X)
        for label, ok in [("`ok`", True), ("`check`", False)]:
            if chosen := [i for i, one in enumerate(found) if (one.status == "ok") == ok]:
                r = evaluate(model[-1], [found[i].surface for i in chosen], [y[i] for i in chosen])
                error = np.abs(r["predicted"] / r["true"] - 1)
                result = (
                    f"F1 {r['f1']:.3f}; count off by {error.mean():.1%}, at most {error.max():.1%}"
                )
                yield f"Simulated {kind} fruit: the {len(chosen)} of 60 marked {label}", result, ""
    balls = SphericalProjector().transform(
        poses(read_scan(scans / "cad_golf_ball_and_tee.glb"), 10)
    )
    counts = NMSCounter(polarity="pits").fit(balls).predict(balls)
    yield "`NMSCounter`, golf ball in 10 poses", f"{counts.min()} to {counts.max()}", "642 ± 2"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds scans/")
    parser.add_argument("--model", type=Path, default=PRETRAINED)
    parser.add_argument("--quick", action="store_true", help="accuracy only")
    args = parser.parse_args()
    model, scans = load_model(args.model), args.data / "scans"
    print_table(
        chain(accuracy_rows(model, scans), [] if args.quick else stability_rows(model, scans))
    )
