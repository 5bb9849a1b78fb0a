"""Write one file of each kind that users store: ``python store.py FOLDER``.

Run it with a release installed, to make that release's folder. ``expected.json`` records what the
release itself makes of them.
"""

import json
import os
import sys
from pathlib import Path

import joblib
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skachene as sk
from skachene.annotation import export_maps
from skachene.batch import count_scans
from skachene.datasets import make_strawberries, make_strawberry_stacks
from skachene.io import load_labels, read_scan, write_points
from skachene.keypoints import Band
from skachene.metrics import depth_rmse_scorer, mae_scorer
from skachene.report import Review
from skachene.retraining import retrain

SMALL = {"width": 4, "crop_size": 32, "batch_size": 8, "max_epochs": 8, "random_state": 0}


def store_models(scan, points):
    stacks, marks = make_strawberry_stacks(1, size=48, n_frames=8, random_state=0)
    grey = (stacks[0][4] * 255).astype(np.uint8)
    rgba = np.dstack([grey, np.full(grey.shape[:2], 255, np.uint8)])
    np.savez_compressed("samples.npz", stack=(stacks[0] * 255).astype(np.uint8), rgba=rgba)
    samples = {"scan": scan, **np.load("samples.npz")}
    focus = sk.ICADenoiser(), sk.FocusDepthEstimator(pixel_size=0.1)
    cases = {
        "gnet": ("scan", points, sk.SphericalProjector(2), sk.GNetCounter(sigma=1.5, **SMALL)),
        "density": ("scan", points, sk.SphericalProjector(2), sk.DensityCounter(**SMALL)),
        "nms": ("scan", points, sk.SphericalProjector(2), sk.NMSCounter("pits")),
        "stack": ("stack", marks[0], *focus, sk.GNetCounter(**SMALL)),
        "rgba": ("rgba", marks[0], sk.GNetCounter(**SMALL)),
    }
    counts = {}
    for name, (kind, labels, *steps) in cases.items():
        model = make_pipeline(*steps).fit([samples[kind]], [labels])
        sk.save_model(model, f"{name}.safetensors")
        joblib.dump(model, f"{name}.joblib", compress=9)
        counts[name] = [kind, float(model.predict([samples[kind]])[0])]
    return counts


def store_objects(scan, points):
    model = sk.load_model("nms.safetensors")
    X, y = [scan] * 2, sk.KeypointList([points] * 2)
    coarse = make_pipeline(sk.SphericalProjector(10, (0.3, 0.7)), sk.NMSCounter()).fit(X)
    half = read_scan(scan)
    half = type(half)(vertices=half.vertices[half.vertices[:, 0] > 0][::9], faces=half.faces[:0])
    stack = np.load("samples.npz")["stack"][:, :16, :16]
    objects = {
        "loaded": sk.load_model("gnet.safetensors"),
        "search": GridSearchCV(model, {"nmscounter__sigma": [1]}, scoring=mae_scorer, cv=2),
        "retraining": retrain(X, y, model=model, random_state=0),
        "labels": sk.KeypointList([sk.Keypoints(points, Band((0, 0, 0), (0, 0, 1), (45, 135)))]),
        "scan": half,
        "detection": sk.detect(coarse, [half])[0],
        "denoised": sk.ICADenoiser().transform([stack])[0],
        "focus_map": sk.FocusDepthEstimator(pixel_size=0.1).transform([stack])[0],
        "depth_scorer": depth_rmse_scorer,
    }
    objects["search"].fit(X, y)
    joblib.dump(objects, "objects.joblib", compress=9)
    return objects["detection"].status


def store_folders(scan, points):
    Path("scans/broken.stl").write_text("solid")
    count_scans("scans", model="nms.safetensors", units="mm", output="counts.csv", points="points")
    review = Review("scans", "labels", model="nms.safetensors")
    review.count()
    index = review.scans.index(Path(scan))
    review.save(index, points[:-3], review.labels(index).scan, None)
    export_maps(scan, "maps", delta=6)
    write_points("maps/fruit.ply.csv", [[8.0, 10.0], [25.5, 40.25]])
    return load_labels(scan, "maps")[1][0].tolist()


if __name__ == "__main__":
    Path(sys.argv[1], "scans").mkdir(parents=True)
    os.chdir(sys.argv[1])
    (mesh,), (truth,) = make_strawberries(n_faces=8000, n_achenes=60, random_state=0)
    mesh.export(path := "scans/fruit.ply")
    expected = {
        "counts": store_models(path, truth),
        "status": store_objects(path, truth),
        "lifted": store_folders(path, truth),
        "n_achenes": len(truth),
    }
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
