"""Models as data: one safetensors file, with the settings as JSON in its header."""

import json
import os
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

import skachene
from skachene.counting.base import Counter
from skachene.counting.prediction import predict_counts
from skachene.counting.weights import Weights, choose_device
from skachene.errors import InputError
from skachene.estimators.parameters import check_choice
from skachene.estimators.steps import list_steps
from skachene.io.files.atomic import atomic_path
from skachene.io.files.reading import reading
from skachene.kinds import NOT_A_MODEL, read_header, shipped_model
from skachene.surface import SurfaceMap

FORMAT_VERSION = 2

# The only classes that a file can name.
_STEPS = (
    "SphericalProjector",
    "ICADenoiser",
    "FocusDepthEstimator",
    "FruitFinder",
    "GNetCounter",
    "DensityCounter",
    "NMSCounter",
)
# These describe a machine or are code, and a file must not choose where its reader writes.
_LOCAL = {"cache": False, "device": "auto", "callbacks": None, "module": None}


class StreamingPipeline(Pipeline):
    """A ``Pipeline`` whose ``predict`` holds one map at a time, however many scans there are."""

    def predict(self, X: Any) -> np.ndarray:
        """Return the counts, of shape ``(n_samples,)``. Doubtful ones emit a `CountWarning`."""
        return predict_counts(self, X)


def load_pretrained(name: str = "scan") -> Pipeline:
    """A shipped model, as a fitted ``Pipeline``.

    Parameters
    ----------
    name : {"scan", "photo", "stack"}, default="scan"
        What it counts. Its steps are ``"project"`` and ``"count"``; ``"find"`` and ``"count"``; or
        ``"focus"``, ``"find"`` and ``"count"``.

    Examples
    --------
    >>> from skachene import load_pretrained
    >>> from skachene.datasets import make_strawberries
    >>> meshes, keypoints = make_strawberries(1, random_state=0)
    >>> load_pretrained().predict(meshes).shape
    (1,)
    """
    check_choice("name", name, ("scan", "photo", "stack"))
    return load_model_for(f"{name}s")


def load_model_for(
    kind: str, path: str | os.PathLike[str] | None = None, device: str = "auto"
) -> Pipeline:
    """The shipped model or that in ``path``, with or without the step that focuses a stack."""
    model = load_model(path or shipped_model(kind))
    if device != "auto" and hasattr(model[-1], "device"):
        model[-1].device = choose_device(device)
    finders = [i for i, (_, step) in enumerate(model.steps) if type(step).__name__ == "FruitFinder"]
    if finders and kind == "photos":
        del model.steps[: finders[0]]
    elif finders == [0] and kind == "stacks":
        model.steps.insert(0, ("focus", skachene.FocusDepthEstimator()))
    return model


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted pipeline, counter or search's best model to a file that holds no code."""
    steps: list[dict[str, Any]] = []
    tensors: dict[str, np.ndarray] = {}
    for name, step in list_steps(model):
        check_is_fitted(step)
        kind = type(step).__name__
        if kind not in _STEPS or type(step) is not getattr(skachene, kind):
            raise TypeError(f"The step {name!r} is not one of skachene's: store it with joblib.")
        if any(entry["name"] == name for entry in steps):  # From nested pipelines.
            name = f"{name}-{len(steps)}"
        parameters = {k: v for k, v in step.get_params().items() if k not in _LOCAL}
        fitted = {k: v for k, v in vars(step).items() if k.endswith("_") and k[0] != "_"}
        entry = {"name": name, "class": kind, "parameters": parameters, "fitted": fitted}
        if weights := fitted.pop("weights_", None):
            if weights.module is not None:
                raise TypeError(f"The step {name!r} holds your own module: store it with joblib.")
            parameters |= {"architecture": weights.architecture, **weights.options}
            if "skin" in parameters:
                parameters["skin"] = parameters.pop("outputs", 1) > 1
            entry["network"] = [weights.architecture, weights.options, weights.names]
            tensors |= {f"{name}/{k}": np.array(v, order="C") for k, v in weights.state.items()}
        steps.append(entry)
    settings = json.loads(json.dumps(steps, default=_plain))
    header = {
        "format_version": FORMAT_VERSION,
        "written_by": skachene.__version__,
        "checksum": _checksum(tensors, settings),
        "steps": settings,
    }
    content = safetensors.numpy.save(tensors, {"skachene": json.dumps(header)})
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def load_model(path: str | os.PathLike[str]) -> Pipeline:
    """Read what `save_model` wrote, as a ``Pipeline``. No code in the file is run."""
    header = read_header(path)
    with reading(os.fspath(path), NOT_A_MODEL):
        tensors = safetensors.numpy.load_file(path)
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"it needs skachene {header['written_by']} or later")
        settings = None if header["format_version"] == 1 else header["steps"]
        if header["checksum"] != _checksum(tensors, settings):
            raise InputError("it is damaged: its weights or settings do not match their checksum")
        steps = [(entry["name"], _restore(entry, tensors)) for entry in header["steps"]]
        if header["format_version"] == 1:
            _upgrade([step for _, step in steps])
        return StreamingPipeline(steps)


def _upgrade(steps: list[Any]) -> None:
    """Version 1 did not record the scale that a network was fitted at, so take the file's own."""
    counter = steps[-1]
    if hasattr(counter, "weights_") and hasattr(steps[0], "delta"):
        counter.deltas_ = (steps[0].delta,) * 2
    if hasattr(counter, "quorum_"):
        counter.sigma_ = float(counter.sigma)
    if isinstance(counter, Counter):  # Nor did its checksum cover names, so try them out.
        names = counter.weights_.names if hasattr(counter, "weights_") else ("height",)
        blank = np.zeros((len(names), 32, 32), np.float32)
        counter.detect_one(
            SurfaceMap(channels=blank, names=names, height=blank[0], valid=blank[0] == 0)
        )


def _restore(entry: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
    if entry["class"] not in _STEPS:
        raise ValueError(f"unknown step {entry['class']!r}")
    parameters, fitted = (
        {
            k: tuple(v) if isinstance(v, list) and k != "history_" else v
            for k, v in entry[part].items()
        }
        for part in ("parameters", "fitted")
    )
    step = getattr(skachene, entry["class"])(**parameters)
    step.set_params(**{k: v for k, v in _LOCAL.items() if hasattr(step, k)})
    step._check_parameters()
    vars(step).update({k: v for k, v in fitted.items() if k.endswith("_") and k[0] != "_"})
    if "network" in entry:
        architecture, options, names = entry["network"]
        prefix = f"{entry['name']}/"
        state = {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
        if (architecture, options) != (step.architecture, step._options()) or not state:
            raise ValueError("the weights are not those of the network described")
        step.weights_ = Weights(architecture, options, tuple(names), state)
    return step


def _checksum(tensors: dict[str, np.ndarray], settings: Any) -> str:
    """Version 1 has no ``settings``, and covers only the weights' values."""
    parts = [tensors[key].tobytes() for key in sorted(tensors)]
    if settings is not None:
        layout = {key: [value.dtype.name, value.shape] for key, value in tensors.items()}
        parts.append(json.dumps([settings, layout], sort_keys=True).encode())
    return xxhash.xxh3_64_hexdigest(b"".join(parts))


def _plain(value: Any) -> Any:
    """NumPy values and paths as JSON. A random generator's state is not kept."""
    if isinstance(value, np.random.RandomState):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()
