"""What the counters that train a network share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from skachene.counting.base import Counter
from skachene.counting.crops import Example
from skachene.counting.labels import Labelled, check_keypoints
from skachene.counting.weights import Weights
from skachene.errors import InputError
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.surface import SurfaceMap

if TYPE_CHECKING:
    from skachene.counting.networks import Network

_STAND_INS = 8  # Training samples that validate where none is held out.


@dataclass(kw_only=True, eq=False, repr=False)
class LearnedCounter(Counter):
    """A counter whose network draws a target image. `GNetCounter` lists the parameters."""

    architecture: str = "compact"
    width: int = 24
    module: Any = None
    crop_size: int | None = 64
    batch_size: int = 16
    max_epochs: int = 30
    max_time: float | None = None
    learning_rate: float = 0.005
    schedule: str = "cosine"
    patience: int | None = 12
    validation_fraction: float = 0.15
    augment: bool = True
    callbacks: Sequence[Any] | None = None
    warm_start: bool = False
    device: str = "auto"
    random_state: int | np.random.RandomState | None = None
    verbose: bool | str = "auto"

    _loss: ClassVar[str]

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and as ``module__name``, the arguments of a ``module`` class."""
        own = {key: value for key, value in params.items() if not key.startswith("module__")}
        super().set_params(**own)
        if arguments := {key.removeprefix("module__"): params[key] for key in params.keys() - own}:
            if not isinstance(self.module, type | partial):
                raise ValueError("To set module__ arguments, module must be a class.")
            self.module = partial(self.module, **arguments)
        return self

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        clone._origin = self._cold_weights()
        return clone

    def _cold_weights(self) -> Weights | None:
        """The weights before any warm start, which have not seen the data that they were given."""
        return getattr(self, "_origin", getattr(self, "weights_", None))

    def _target(self, surface: SurfaceMap, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        return {"width": int(self.width)}

    def _prepare(self, network: "Network") -> None:
        """Set what a new network of ours starts from."""

    def _calibrate(self, training: Labelled, validation: Labelled) -> None:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        check_number("width", self.width, 1, 256, integer=True)
        check_number("crop_size", self.crop_size, 16, integer=True, also=(None,))
        check_number("batch_size", self.batch_size, 1, integer=True)
        check_number("max_epochs", self.max_epochs, 1, integer=True)
        check_number("max_time", self.max_time, 1e-3, also=(None,))
        check_number("learning_rate", self.learning_rate, 0, 1)
        check_choice("schedule", self.schedule, ("cosine", "constant"))
        check_number("patience", self.patience, 1, integer=True, also=(None,))
        check_number("validation_fraction", self.validation_fraction, 0, 0.9)
        check_flags(self, "augment", "warm_start")
        if self.verbose != "auto":
            check_number("verbose", self.verbose, 0, integer=True, also=("auto",))
        if not (self.module is None or callable(self.module)):
            raise ValueError(f"module must be a torch module or its class, got {self.module!r}.")
        if not isinstance(self.callbacks, list | tuple | None):
            raise ValueError(f"callbacks must be a list, got {self.callbacks!r}.")

    def _fit(self, surfaces: list[SurfaceMap], labels: list[Any]) -> None:
        from skachene.counting.training import Settings, train

        samples = [(s, check_keypoints(s, k)) for s, k in zip(surfaces, labels, strict=True)]
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        start = self._starting_weights(surfaces[0].names)
        examples = [Example.of(s, start.inputs(s), self._target(s, k), k) for s, k in samples]
        usable = [i for i in rng.permutation(len(samples)) if examples[i].mask.any()]
        if not usable:
            raise InputError(f"{surfaces[0].name}: no labelled part of any sample is in view.")
        held = int(len(usable) * self.validation_fraction)
        split = usable[held:], usable[:held] or usable[:_STAND_INS]
        training, validation = ([examples[i] for i in part] for part in split)
        settings = Settings(**{f.name: getattr(self, f.name) for f in fields(Settings)})
        prepare = self._prepare if self.module is None else None
        origin = self._cold_weights()
        self.weights_, self.history_ = train(
            start, prepare, self._loss, training, validation, settings, rng
        )
        self._origin = origin if self.warm_start else self.weights_
        self._calibrate(*([samples[i] for i in part] for part in split))

    def _starting_weights(self, names: tuple[str, ...]) -> Weights:
        new = Weights(self.architecture, self._options(), names, {}, self.module)
        weights = getattr(self, "weights_", self._cold_weights()) if self.warm_start else None
        if weights is None:
            return new
        is_same = (weights.architecture, weights.options) == (new.architecture, new.options)
        if not is_same or (weights.module is None) != (self.module is None):
            raise ValueError("warm_start cannot change the network's architecture or width.")
        return weights
