"""Fine-tune the shipped model on a few simulated objects of kinds that it was not trained on."""

import argparse
import time

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skachene import load_model
from skachene.metrics import evaluate
from skachene.pretrained import PRETRAINED
from skachene.retraining import fine_tune

SPHERE = trimesh.creation.icosphere(6)


def scatter(rng, count):
    """Directions that are about evenly spaced, and that spacing in radians."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    rings = np.sqrt(1 - heights**2)
    spacing = np.sqrt(4 * np.pi / count)
    points = np.c_[rings * np.cos(turns), rings * np.sin(turns), heights]
    points = Rotation.random(None, rng).apply(points + rng.normal(0, 0.1 * spacing, (count, 3)))
    return points / np.linalg.norm(points, axis=1, keepdims=True), spacing


def drupelets(rng):
    """A raspberry: large domes that touch, each of which counts."""
    centers, spacing = scatter(rng, rng.integers(70, 130))
    distance, _ = KDTree(centers).query(SPHERE.vertices)
    return -0.5 * distance**2 / spacing, centers


def pores(rng):
    """A rind on which the pores count, and as many warts of their size do not."""
    centers, _ = scatter(rng, rng.integers(300, 500))
    is_pore = rng.random(len(centers)) < 0.5
    heights = np.where(is_pore, -1, 1) * rng.uniform(0.008, 0.02, len(centers))
    distance, nearest = KDTree(centers).query(SPHERE.vertices)
    return heights[nearest] * np.exp(-((distance / 0.035) ** 2)), centers[is_pore]


def simulate(kind, count, seed):
    rng = np.random.default_rng(seed)
    meshes, keypoints = [], []
    for _ in range(count):
        relief, centers = kind(rng)
        radii = 1 + relief + rng.normal(0, 0.0007, len(relief))
        stretch = rng.uniform(0.85, 1.2, 3)
        vertices = SPHERE.vertices * radii[:, None] * stretch
        meshes.append(trimesh.Trimesh(vertices, SPHERE.faces, process=False))
        keypoints.append(centers * radii[SPHERE.kdtree.query(centers)[1], None] * stretch)
    return meshes, keypoints


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=int, default=5, help="labelled objects")
    parser.add_argument("--test", type=int, default=20, help="other objects")
    parser.add_argument("--max-time", type=float, help="cut each training short, in seconds")
    parser.add_argument("--model", default=PRETRAINED)
    args = parser.parse_args()

    model = load_model(args.model)
    print("| Measure | Result | Target |\n|---|---|---|")
    for kind in (drupelets, pores):
        training, testing = simulate(kind, args.train, 0), simulate(kind, args.test, 1)
        before = evaluate(model, *testing)
        start = time.perf_counter()
        tuned = fine_tune(model, *training, max_time=args.max_time, random_state=0)
        elapsed = time.perf_counter() - start
        after = evaluate(tuned, *testing)
        print(
            f"| Simulated {kind.__name__}: fine-tuned on {args.train}, tested on {args.test} "
            f"| F1 {before['f1']:.3f} to {after['f1']:.3f}, MAE {before['mae']:.1f} to "
            f"{after['mae']:.1f}, in {elapsed:.0f} s | F1 from < 0.8 to ≥ 0.97, in about 60 s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
