"""Training a network with skorch. Importing this module imports torch."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, LRScheduler, ProgressBar
from skorch.helper import predefined_split
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import Dataset, RandomSampler, TensorDataset, default_collate

from skachene.counting.crops import Cropper, Example
from skachene.counting.inputs import RGB
from skachene.counting.losses import MaskedLoss
from skachene.counting.networks import Network
from skachene.counting.weights import Weights, choose_device

_BATCHES_PER_EPOCH = 50
_VALIDATION_BATCHES = 6
_WARM_UP = 0.04  # The share of training over which the learning rate rises.
_FIRST_RATE = 0.05  # Of the highest.
_WEIGHT_DECAY = 0.05


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. `GNetCounter` describes each field."""

    crop_size: int | None
    batch_size: int
    max_epochs: int
    max_time: float | None
    learning_rate: float
    schedule: str
    patience: int | None
    augment: bool
    callbacks: Sequence[Any] | None
    device: str
    verbose: bool | str


@dataclass(frozen=True, eq=False)
class Crops(Dataset):
    """Item ``i`` is a new random crop of example ``i``: its channels, and its targets and mask."""

    examples: list[Example]
    cropper: Cropper
    rng: np.random.Generator

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        crop = np.ascontiguousarray(self.cropper.crop(self.examples[index], self.rng))
        return crop[: len(self.cropper.names)], crop[len(self.cropper.names) :]


class TimeLimit(Callback):
    """Stops training after ``seconds``, for which skorch has no callback."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self.started_: float | None = None

    def used(self) -> float:
        """The share of the time that has passed."""
        if self.started_ is None or self.seconds is None:
            return 0.0
        return (time.monotonic() - self.started_) / self.seconds

    def on_batch_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        self.started_ = self.started_ or time.monotonic()

    def on_epoch_end(self, net: NeuralNet, **kwargs: Any) -> None:
        if self.used() >= 1:
            raise KeyboardInterrupt  # This is how a skorch callback ends training.


class _TimedSampler(RandomSampler):
    """Cuts the epoch short when the time is up, so that it is still validated."""

    def __init__(self, crops: Crops, n: int, limit: TimeLimit) -> None:
        super().__init__(crops, num_samples=n)
        self.limit = limit

    def __iter__(self) -> Iterator[int]:
        for index in super().__iter__():
            yield index
            if self.limit.used() >= 1:
                return


class _Net(NeuralNet):
    """skorch takes any ``KeyboardInterrupt`` for early stopping. One within an epoch is Ctrl-C."""

    def run_single_epoch(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().run_single_epoch(*args, **kwargs)
        except KeyboardInterrupt:
            self.interrupted_ = True
            raise


def train(
    start: Weights,
    prepare: Callable[[Network], None] | None,
    loss: str,
    training: list[Example],
    validation: list[Example],
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Weights, list[dict[str, float]]]:
    """Train on from ``start``, or if it is empty, a new network that ``prepare`` sets up.

    Returns the weights that did best on ``validation``, and each epoch's losses.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**31)))
        network = start.build()
        if not start.state:
            standardize(network, training, start.names == RGB)
            if prepare:
                prepare(network)
        size = _crop_size(training + validation, settings.crop_size, network.multiple)
        cropper = Cropper(
            start.names, size, settings.augment, loss == "squared_error", network.multiple
        )
        crops = Crops(training, cropper, rng)
        net = _make_net(network, loss, crops, Crops(validation, cropper, rng), settings).fit(crops)
    if hasattr(net, "interrupted_"):
        raise KeyboardInterrupt
    state = {key: value.cpu().numpy().copy() for key, value in network.state_dict().items()}
    if not all(np.isfinite(values).all() for values in state.values()):
        raise ValueError("Training diverged: lower learning_rate.")
    history = [
        {key: np.asarray(value).item() for key, value in epoch.items() if _is_score(key, value)}
        for epoch in net.history
    ]
    return replace(start, state=state), history


def standardize(network: Network, examples: list[Example], together: bool) -> None:
    """Give each channel zero mean and unit variance, and silence those that never vary.

    Channels scaled ``together`` keep their proportions, so that a dark one's noise stays small.
    """
    chosen = examples[:: max(1, len(examples) // 200)]
    values = np.concatenate(
        [e.channels[:, e.mask][:, :: max(1, e.mask.size // 5000)] for e in chosen],
        axis=1,
        dtype=float,
    )
    spread = values.std(axis=1)
    if together:
        spread[spread > 1e-6] = spread.max()
    network.offset[:, 0, 0] = torch.tensor(values.mean(axis=1))
    network.gain[:, 0, 0] = torch.tensor(np.where(spread > 1e-6, 1 / np.maximum(spread, 1e-6), 0))


def _crop_size(examples: list[Example], side: int | None, multiple: int) -> tuple[int, int]:
    largest = np.max([example.mask.shape for example in examples], axis=0)
    size = np.minimum(largest, side or largest)
    rows, columns = np.maximum(size + -size % multiple, 2 * multiple).tolist()
    return rows, columns


def _make_net(
    network: Network, loss: str, training: Crops, validation: Crops, settings: Settings
) -> NeuralNet:
    batch = settings.batch_size
    n_training = _BATCHES_PER_EPOCH * batch if settings.crop_size else len(training)
    n_validation = max(len(validation), _VALIDATION_BATCHES * batch if settings.crop_size else 0)
    # The same crops each epoch, so that their losses compare.
    fixed = default_collate([validation[i % len(validation)] for i in range(n_validation)])
    limit = TimeLimit(settings.max_time)
    is_shown = sys.stderr.isatty() or "ipykernel" in sys.modules
    verbose = is_shown if settings.verbose == "auto" else bool(settings.verbose)
    report = partial(print, file=sys.stderr) if verbose else print  # skorch mutes only print.

    patience = settings.patience or settings.max_epochs + 1
    defaults = {
        "early_stopping": EarlyStopping(patience=patience, threshold=0, sink=report, load_best=True)
    }
    steps, checks = math.ceil(n_training / batch), math.ceil(n_validation / batch)
    if settings.schedule == "cosine":
        factor = partial(_cosine_factor, steps=steps * settings.max_epochs, limit=limit)
        defaults["lr_scheduler"] = LRScheduler(LambdaLR, step_every="batch", lr_lambda=factor)
    if verbose:
        defaults["progress_bar"] = ProgressBar(steps + checks, detect_notebook=False)
    return _Net(
        network,
        criterion=MaskedLoss(loss),
        optimizer=torch.optim.AdamW,
        optimizer__weight_decay=_WEIGHT_DECAY if settings.schedule == "cosine" else 0,
        optimizer__fused=True,
        lr=settings.learning_rate,
        max_epochs=settings.max_epochs,
        batch_size=batch,
        iterator_train__sampler=_TimedSampler(training, n_training, limit),
        train_split=predefined_split(TensorDataset(*fixed)),
        callbacks=[*_merge_callbacks(defaults, settings.callbacks or ()), limit],
        callbacks__print_log__sink=report,
        device=choose_device(settings.device),
        verbose=verbose,
    )


def _cosine_factor(step: int, *, steps: int, limit: TimeLimit) -> float:
    """The learning rate's share of its highest, by steps or by time, whichever is further on."""
    progress = min(1.0, max(step / steps, limit.used()))
    return min(1, _FIRST_RATE + progress / _WARM_UP) * (1 + math.cos(math.pi * progress)) / 2


def _merge_callbacks(defaults: dict[str, Callback], given: Sequence[Any]) -> list[Any]:
    """The defaults that no given callback replaces by name or by class, and then those given."""
    pairs = [item if isinstance(item, tuple | list) else (None, item) for item in given]
    names = {name for name, _ in pairs}
    classes = [item if isinstance(item, type) else type(item) for _, item in pairs]
    kept = [
        (name, default)
        for name, default in defaults.items()
        if name not in names and not any(issubclass(kind, type(default)) for kind in classes)
    ]
    return [*kept, *given]


def _is_score(key: str, value: Any) -> bool:
    return isinstance(value, Real) and key != "dur" and not key.endswith(("_best", "_batch_count"))
