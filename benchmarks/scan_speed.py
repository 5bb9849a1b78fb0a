"""Counting a scan, against the paper's recipe and Embree; and other formats, and a tray."""

import argparse
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import trimesh
from measuring import best_time, best_times, print_table, ratio, run_command
from scipy.interpolate import griddata
from trimesh.ray.ray_pyembree import RayMeshIntersector

from skachene import SphericalProjector, detect, load_pretrained, predict_keypoints, split_fruit
from skachene.counting.networks import GNet
from skachene.counting.peaks import blob_centers
from skachene.datasets import make_strawberries, make_tray
from skachene.traits import trait_table


def embree(mesh, geometry, directions):
    """Vertex normals, blended where each pixel's ray meets the mesh."""
    mesh = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    origins = np.broadcast_to(geometry.center, directions.shape)
    hits, _, faces = RayMeshIntersector(mesh).intersects_location(
        origins, directions, multiple_hits=False
    )
    weights = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], hits)
    return np.einsum("nk,nkd->nd", weights, mesh.vertex_normals[mesh.faces[faces]])


def paper_projection(path):
    """A million samples, binned at 0.5°, with cubic filling of each normal channel in the band."""
    mesh = trimesh.load(path, process=False)
    points, faces = trimesh.sample.sample_surface(mesh, 1_000_000, seed=0)
    x, y, z = (points - mesh.centroid).T
    rows = (np.degrees(np.arctan2(np.hypot(x, y), z)) * 2).astype(int).clip(0, 359)
    columns = ((np.degrees(np.arctan2(y, x)) + 180) * 2).astype(int) % 720
    image = np.full((360, 720, 3), np.nan)
    image[rows, columns] = mesh.face_normals[faces]
    band = image[85:275]
    known = np.nonzero(np.isfinite(band[..., 0]))
    grid = tuple(np.indices(band.shape[:2]))
    return np.array([griddata(known, band[..., c][known], grid, "cubic", 0) for c in range(3)])


def paper_network():
    """One pass of an untrained network of the authors' size over a (3, 190, 720) map."""
    network = GNet(3, 32).eval()

    def forward(image):
        padded = np.pad(image, ((0, 0), (1, 1), (0, 0))).astype(np.float32)
        with torch.inference_mode():
            return network(torch.from_numpy(padded)[None]).sigmoid()[0, 0].numpy()

    return forward


def rows(path):
    (mesh,), _ = make_strawberries(1, n_faces=450_000, random_state=11)
    mesh.export(path)
    projector = SphericalProjector(cache=False)
    (surface,) = projector.transform([mesh])
    directions = surface.geometry.grid.directions(surface.pixel_grid())
    ours, peer = best_times(
        lambda: projector.transform([mesh]), lambda: embree(mesh, surface.geometry, directions)
    )
    yield "Projection, against Embree", ratio(peer, ours), "≥ 25"

    model, forward = load_pretrained(), paper_network()
    ours, peer = best_times(
        lambda: predict_keypoints(model, [path]),
        lambda: blob_centers(forward(paper_projection(path)) > 0.33, True),
        rounds=3,
    )
    yield "File to points, against the paper", ratio(peer, ours), "≥ 200"

    _, memory = run_command("count", path)
    yield "Peak memory of `skachene count`", f"{memory / 1e6:.0f} MB", "< 1 GB"


def format_rows(folder):
    model = load_pretrained()

    def count(*names):
        return best_time(lambda: detect(model, [folder / name for name in names]), 10)

    (mesh,), _ = make_strawberries(1, n_faces=500_000, random_state=12)
    trimesh.PointCloud(trimesh.sample.sample_surface(mesh, 500_000, seed=0)[0]).export(
        folder / "cloud.ply"
    )
    for suffix in "ply", "obj":
        mesh.export(folder / f"mesh.{suffix}")
    plain = count("mesh.ply")
    yield "500,000 faces as OBJ, against PLY", ratio(count("mesh.obj"), plain), "≤ 3.5"
    yield "500,000 points, against as many faces", ratio(count("cloud.ply"), plain), "≤ 2"
    make_strawberries(1, n_faces=5_000_000, random_state=12)[0][0].export(folder / "large.obj")
    _, memory = run_command("count", folder / "large.obj")
    yield "Peak memory on an OBJ of 5 million faces", f"{memory / 1e6:.0f} MB", "≤ 1.2 GB"

    make_tray(12, random_state=13)[0].export(folder / "tray.ply")
    singles = {
        "the same fruit in 12 files": [
            trimesh.Trimesh(part.vertices, part.faces, process=False)
            for part in split_fruit(folder / "tray.ply")
        ],
        "12 whole fruit of as many faces": make_strawberries(12, n_faces=150_000, random_state=13)[
            0
        ],
    }
    tray = best_time(lambda: trait_table(model, [folder / "tray.ply"]), 3)
    for name, meshes in singles.items():
        paths = [folder / f"{number}.ply" for number in range(len(meshes))]
        for mesh, path in zip(meshes, paths, strict=True):
            mesh.export(path)
        apart = best_time(lambda paths=paths: trait_table(model, paths), 3)
        yield f"The rows of a tray of 12, against {name}", ratio(tray, apart), "≤ 1.5"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(chain(rows(Path(folder) / "fruit.ply"), format_rows(Path(folder))))
