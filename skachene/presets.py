"""The counting paper's methods, by name."""

from typing import Any

from sklearn.pipeline import Pipeline

from skachene.counting.base import Counter
from skachene.counting.density import DensityCounter
from skachene.counting.gnet import GNetCounter
from skachene.counting.nms import NMSCounter
from skachene.estimators.parameters import check_choice
from skachene.projection.projector import SphericalProjector

PAPER_ROI = (0.235, 0.765)
PRESETS = ("gnet", "gnet-adaptive", "csrnet", "can", "nms")


def make_preset(name: str, delta: float = 0.5, **overrides: Any) -> Pipeline:
    """An unfitted pipeline with the settings of Le Louëdec and Cielniak (2021).

    It sees the paper's band of an upright fruit, as world-frame normals. At the authors' widths
    the networks need a GPU.

    Parameters
    ----------
    name : {"gnet", "gnet-adaptive", "csrnet", "can", "nms"}
    delta : float, default=0.5
        Degrees between pixels; the paper uses 0.5 and 1.0. σ and β scale with it.
    **overrides
        Parameters of the counter, such as ``width`` or ``decoder``.

    Examples
    --------
    >>> make_preset("gnet", delta=1.0, width=4)["count"].sigma
    1.25
    """
    check_choice("name", name, PRESETS)
    beta = 2.5 / delta
    recipe: dict[str, Any] = {
        "crop_size": None,
        "batch_size": 2,
        "max_epochs": 450,
        "schedule": "constant",
        "patience": None,
    }
    counter: Counter
    if name == "nms":
        counter = NMSCounter(detrend=False, beta=beta)
    elif name in ("csrnet", "can"):
        counter = DensityCounter(
            architecture=name,
            width=64,
            sigma="adaptive",
            calibrate=False,
            learning_rate=1e-5,
            **recipe,
        )
    else:
        counter = GNetCounter(
            architecture="gnet",
            width=32,
            decoder="dilated",
            sigma=beta if name == "gnet-adaptive" else beta / 2,
            adaptive=name == "gnet-adaptive",
            decoding="components",
            threshold=0.33,
            learning_rate=1e-6,
            **recipe,
        )
    channels = ("radius",) if name == "nms" else ("normal",)
    projector = SphericalProjector(delta, PAPER_ROI, channels=channels, center="centroid")
    return Pipeline([("project", projector), ("count", counter.set_params(**overrides))])
