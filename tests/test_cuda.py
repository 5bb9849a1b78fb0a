"""The same results on a GPU as on the processor."""

import os
import subprocess
import sys

import joblib
import numpy as np
import pytest
import torch

from skachene import DensityCounter, GNetCounter, detect, load_pretrained
from skachene.batch import count_scans
from skachene.datasets import make_strawberry_stacks

DEVICE = "cuda"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.parametrize("name", ["scan", "photo", "stack"])
def test_shipped_models_find_the_same_points(name, fruit, photos):
    stacks, _ = make_strawberry_stacks(1, random_state=0)
    samples = {"scan": fruit[0][:2], "photo": [photos[0].image], "stack": stacks}[name]
    here, there = (
        detect(load_pretrained(name).set_params(count__device=device), samples)
        for device in ("cpu", DEVICE)
    )
    for expected, found in zip(here, there, strict=True):
        assert found.count == expected.count and found.status == expected.status
        gaps = np.linalg.norm(found.points[:, None] - expected.points, axis=2).min(axis=1)
        assert (gaps < 0.05).all()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (GNetCounter, {"skin": True}),
        (GNetCounter, {"architecture": "gnet", "decoder": "dilated"}),
        (DensityCounter, {}),
        (DensityCounter, {"architecture": "csrnet"}),
        (DensityCounter, {"architecture": "can"}),
    ],
)
def test_a_counter_fitted_there_responds_the_same_on_the_cpu(kind, options, make_spots, tiny):
    images, keypoints = make_spots(3)
    counter = kind(**tiny, **options, device=DEVICE).fit(images, keypoints)
    assert counter.history_[-1]["train_loss"] < counter.history_[0]["train_loss"]
    (found,) = detect(counter, images[:1])
    (expected,) = detect(counter.set_params(device="cpu"), images[:1])
    assert np.abs(found.response - expected.response).max() < 0.01 * expected.response.max()


def test_its_pickle_opens_where_there_is_no_gpu(make_spots, tiny, tmp_path):
    images, keypoints = make_spots(3)
    counter = GNetCounter(**tiny).fit(images, keypoints)
    expected = counter.predict(images).tolist()
    joblib.dump((counter, images), tmp_path / "counter.joblib")
    code = "import joblib; c, x = joblib.load('counter.joblib'); print(c.predict(x).tolist())"
    env = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)
    assert printed.decode().strip() == str(expected)


def test_workers_share_a_gpu(harvest):
    here, there = (count_scans("scans", device=device, n_jobs=2) for device in ("cpu", DEVICE))
    assert [row["count"] for row in there] == [row["count"] for row in here]
    assert all(row["count"] > 100 for row in there)
