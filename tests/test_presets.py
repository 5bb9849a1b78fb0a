import pytest

from skachene import make_preset
from skachene.metrics import evaluate
from skachene.presets import PRESETS


@pytest.mark.parametrize(
    ("name", "delta", "sigma"),
    [
        ("gnet", 0.5, 2.5),
        ("gnet", 1.0, 1.25),
        ("gnet-adaptive", 0.5, 5),
        ("gnet-adaptive", 1.0, 2.5),
    ],
)
def test_the_papers_numbers(name, delta, sigma):
    project, count = make_preset(name, delta)
    assert (project.delta, project.roi, project.channels) == (delta, (0.235, 0.765), ("normal",))
    assert (count.sigma, count.threshold, count.decoding) == (sigma, 0.33, "components")
    assert count.adaptive == (name == "gnet-adaptive")


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_learns_to_count_the_band(fruit, name):
    quick = {"schedule": "cosine", "random_state": 0}
    if name in ("csrnet", "can"):
        quick |= {"width": 4, "batch_size": 1, "max_epochs": 20, "learning_rate": 1e-3}
    else:
        quick |= {
            "width": 3,
            "crop_size": 16,
            "batch_size": 8,
            "max_epochs": 3,
            "learning_rate": 0.02,
        }
    if name == "gnet":  # Its narrow Gaussians take longer to reach the paper's threshold.
        quick["threshold"] = "auto"
    meshes, keypoints = fruit[0][:2], fruit[1][:2]
    model = make_preset(name, 1.0, **{} if name == "nms" else quick).fit(meshes, keypoints)
    result = evaluate(model, meshes, keypoints)
    assert (result["true"] > 100).all() and (result["true"] < 180).all()
    if name in ("csrnet", "can"):
        assert result["predicted"] == pytest.approx(result["true"], rel=0.2)
    else:
        assert result["f1"] > 0.5  # An untrained network scores 0.
