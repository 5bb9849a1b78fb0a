"""Which kind of sample a command counts, and with which model file. It imports nothing heavy."""

import json
import os
from pathlib import Path
from typing import Any

import safetensors

from skachene.errors import InputError
from skachene.estimators.parameters import check_choice
from skachene.io.files.folders import Paths
from skachene.io.files.reading import reading
from skachene.io.find import KINDS, guess_kind
from skachene.pretrained import PHOTO_COUNTER, PRETRAINED

NOT_A_MODEL = "a model, so it is damaged or not skachene's"
_FIRST_STEPS = {
    "SphericalProjector": "scans",
    "ICADenoiser": "stacks",
    "FocusDepthEstimator": "stacks",
}


def shipped_model(kind: str) -> Path:
    """The file of the shipped model for a kind of sample."""
    return PRETRAINED if kind == "scans" else PHOTO_COUNTER


def read_header(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings in a model file."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file.")
    with reading(os.fspath(path), NOT_A_MODEL), safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["skachene"])


def choose_kind(paths: Paths, kind: str | None, model: str | os.PathLike[str] | None) -> str:
    """The ``kind`` that is asked for, or else that of the ``model`` file, or that of ``paths``.

    A model that finds fruit in pictures counts both photographs and stacks.
    """
    check_choice("kind", kind, (None, *KINDS))
    if model is None:
        return kind or guess_kind(paths)
    header = read_header(model)
    with reading(os.fspath(model), NOT_A_MODEL):
        steps = [step["class"] for step in header["steps"]]
        own = _FIRST_STEPS.get(steps[0], "photos")
    if kind not in (None, own) and (kind == "scans" or "FruitFinder" not in steps):
        raise InputError(f"{model}: it is a model for {own}, and not for {kind}.")
    return kind or own
