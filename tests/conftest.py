import os
from pathlib import Path

import numpy as np
import pytest

# Two processes run the tests, and torch would give each a thread on every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the pictures of simulated fruit out of the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party scans, images and stacks, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party data folder is absent")
    return folder


@pytest.fixture(scope="session")
def small_harvest(tmp_path_factory):
    """Four coarse fruit, their labels, and a model that counts them without a network."""
    from sklearn.pipeline import Pipeline

    from skachene import NMSCounter, SphericalProjector, save_model
    from skachene.datasets import make_strawberries
    from skachene.io import write_points

    folder = tmp_path_factory.mktemp("harvest")
    meshes, keypoints = make_strawberries(4, n_faces=40_000, n_achenes=150, random_state=0)
    for name, mesh, points in zip(["a/1", "a/2", "b/1", "b/3"], meshes, keypoints, strict=True):
        (folder / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        mesh.export(folder / f"scans/{name}.ply")
        write_points(folder / f"labels/{name}.csv", points)
    model = Pipeline([("project", SphericalProjector(1.5)), ("count", NMSCounter(sigma=1.0))])
    save_model(model.fit(meshes), folder / "model.safetensors")
    return folder


@pytest.fixture
def harvest(small_harvest, tmp_path, monkeypatch):
    """Work in a copy of ``small_harvest``: scans/, labels/ and model.safetensors."""
    import shutil

    monkeypatch.chdir(shutil.copytree(small_harvest, tmp_path / "harvest"))
    return Path.cwd()


@pytest.fixture(scope="session")
def fruit():
    """Six small simulated fruit and their achenes."""
    from skachene.datasets import make_strawberries

    return make_strawberries(6, n_faces=60_000, n_achenes=200, random_state=0)


@pytest.fixture(scope="session")
def make_spots():
    """A factory of noisy images with bright spots on a jittered grid, and the spots' centres."""

    def make(n, shape=(48, 64), seed=0):
        rng = np.random.default_rng(seed)
        rows, columns = np.indices(shape)
        images, keypoints = [], []
        for _ in range(n):
            cells = np.mgrid[8 : shape[0] - 4 : 16, 8 : shape[1] - 4 : 16].reshape(2, -1).T
            points = (cells + rng.uniform(-3, 3, cells.shape))[rng.random(len(cells)) < 0.7]
            spots = sum(np.exp(-((rows - r) ** 2 + (columns - c) ** 2) / 8) for r, c in points)
            images.append(spots + rng.normal(0, 0.02, shape))
            keypoints.append(points)
        return images, keypoints

    return make


@pytest.fixture(scope="session")
def tiny():
    """Parameters with which a network trains in under a second."""
    return {"width": 8, "crop_size": 32, "batch_size": 4, "max_epochs": 2, "random_state": 0}


@pytest.fixture(scope="session")
def photos():
    """Simulated photographs: of one fruit, and of a tray of four."""
    from skachene.datasets import simulate_photo

    return simulate_photo(1, size=(500, 640)), simulate_photo(2, size=(800, 900), n_fruit=4)


@pytest.fixture
def album(photos, tmp_path, monkeypatch):
    """Work in a folder that holds ``photos`` as photos/one.jpg and photos/tray.png."""
    from PIL import Image

    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name, photo in zip(["one.jpg", "tray.png"], photos, strict=True):
        Image.fromarray(photo.image).save(f"photos/{name}", quality=95)
    return tmp_path
