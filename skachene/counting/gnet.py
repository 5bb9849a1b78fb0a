"""Counting by predicting a Gaussian at each object."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skachene.counting.calibration import calibrate_decoder
from skachene.counting.decoding import Decoder
from skachene.counting.detection import Detection
from skachene.counting.labels import Labelled
from skachene.counting.learned import LearnedCounter
from skachene.counting.targets import gaussian_map, pixels_in_all_views, skin_map
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.surface import SurfaceMap

if TYPE_CHECKING:
    from skachene.counting.networks import Network

_BACKGROUND_LOGIT = -2.5  # Where the output starts, since most pixels are background.


@dataclass(kw_only=True, eq=False, repr=False)
class GNetCounter(LearnedCounter):
    """Locate and count objects with a network that draws a Gaussian at each.

    The method of Le Louëdec and Cielniak (2021). `make_preset` gives their exact settings; the
    defaults here train in a minute or two on a laptop.

    Parameters
    ----------
    architecture : {"compact", "gnet"}, default="compact"
        A small U-Net, or the authors' network, which has their size at ``width=32``.
    width : int, default=24
        The channels of the first layer.
    module : torch.nn.Module, class or instance, optional
        Your own network, in place of ``architecture``. It maps ``(n, C, H, W)`` standardised
        channels, whose sides are multiples of 16, to ``(n, 1, H, W)`` logits. A class is given C if
        it has an argument called ``channels`` or ``in_channels``, or else a required one. Set other
        arguments as in skorch: ``set_params(module__depth=3)``. An instance is copied.
    decoder : {"bilinear", "transposed", "dilated"}, default="bilinear"
        How the network upsamples. The paper's is the dilated transposed convolution.
    sigma : float, default=4.0
        The width of the target exp(-d² / σ²), in pixels: about an object's radius.
    adaptive : bool, default=True
        Narrow σ to 0.33 times the distance to the nearest neighbour. ``sigma`` is then the
        paper's bound β.
    decoding : {"peaks", "components"}, default="peaks"
        Sub-pixel local maxima, or the paper's connected components.
    threshold : float or "auto", default="auto"
        The least response that counts. ``"auto"`` takes what locates and counts best on the
        validation samples.
    quorum : int, default=0
        Faint peaks count only on a sample with at least this many clear ones, since a skin with no
        clear achene has no faint ones either. ``fit`` drops the rule if more than a tenth of the
        validation samples with keypoints fall short of it.
    skin : bool, default=False
        Also learn where objects can be told: not on a calyx, holder, lid or filled hole, and not
        where blur or noise defeats the network. Coverage, density and the total then count only
        that skin. It needs no more labels, but it needs such flaws among the samples. A ``module``
        then draws two images.
    crop_size : int or None, default=64
        Train on square crops, 50 batches an epoch, or on whole maps, each once an epoch.
    batch_size : int, default=16
    max_epochs : int, default=30
    max_time : float, optional
        Seconds of training, into which the schedule is squeezed. The result then depends on the
        machine's speed.
    learning_rate : float, default=0.005
    schedule : {"cosine", "constant"}, default="cosine"
        AdamW with a warm-up and a cosine decay, or the paper's plain Adam.
    patience : int or None, default=12
        Stop after this many epochs without a better validation loss. The best weights are kept.
    validation_fraction : float, default=0.15
        The share of samples held out. If that is less than one, training samples stand in.
    augment : bool, default=True
        Mirror crops and vary their colour. Maps with normals are only rolled, as in the paper.
    callbacks : list of skorch callbacks, or of (name, callback), optional
        They run after the defaults, ``"lr_scheduler"``, ``"early_stopping"`` and
        ``"progress_bar"``, and replace one of the same name or class. ``(name, None)`` removes one.
    warm_start : bool, default=False
        Let ``fit`` go on from the present weights. A clone goes on from those that this counter
        had before it was first warm-started. `FineTuner` also sets a short schedule.
    device : str, default="auto"
        A torch device; ``"auto"`` is CUDA where there is one. Weights are always kept on the CPU.
    random_state : int or RandomState, optional
    verbose : bool or "auto", default="auto"
        Show a progress bar and each epoch's losses; ``"auto"`` does in a terminal or a notebook.

    Attributes
    ----------
    weights_ : Weights
    deltas_ : tuple of two floats, or None
        The range of Δ that it was fitted at. Maps of another Δ are refused.
    sigma_, threshold_ : float
    quorum_ : int
    inset_ : float
        Peaks within this many pixels of the border belong to objects beyond it. Fitted along with
        an automatic threshold.
    history_ : list of dict
        ``epoch``, ``train_loss`` and ``valid_loss``, and the scores that callbacks record.

    Examples
    --------
    >>> import numpy as np
    >>> from skachene import GNetCounter
    >>> image, points = np.zeros((32, 32)), np.array([[8, 8], [20, 24]])
    >>> image[tuple(points.T)] = 1
    >>> counter = GNetCounter(width=8, batch_size=4, max_epochs=3, random_state=0)
    >>> counter.fit([image], [points]).predict([image])
    array([2])
    """

    _loss = "cross_entropy"

    decoder: str = "bilinear"
    sigma: float = 4.0
    adaptive: bool = True
    decoding: str = "peaks"
    threshold: float | str = "auto"
    quorum: int = 0
    skin: bool = False

    def _detect(self, surface: SurfaceMap) -> Detection:
        threshold = self.threshold_ if self.threshold == "auto" else float(self.threshold)
        sigma = getattr(self, "sigma_", self.sigma)  # Format version 1 has no sigma_.
        decoder = Decoder(sigma, self.decoding, threshold, self.inset_, self.quorum_)
        return decoder.decode(surface, self._respond(surface))

    def _respond(self, surface: SurfaceMap) -> np.ndarray:
        logits = self.weights_.apply(surface, self.device)
        return 1 / (1 + np.exp(np.minimum(-logits, 80)))  # Several times faster than SciPy's.

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("architecture", self.architecture, ("compact", "gnet"))
        check_choice("decoder", self.decoder, ("bilinear", "transposed", "dilated"))
        check_choice("decoding", self.decoding, ("peaks", "components"))
        check_flags(self, "adaptive", "skin")
        check_number("sigma", self.sigma, 0.5, 100)
        check_number("threshold", self.threshold, 0, 1, also=("auto",))
        check_number("quorum", self.quorum, 0, integer=True)

    def _options(self) -> dict[str, Any]:
        return (
            super()._options() | {"decoder": self.decoder} | ({"outputs": 2} if self.skin else {})
        )

    def _prepare(self, network: "Network") -> None:
        network.state_dict()["head.bias"].fill_(_BACKGROUND_LOGIT)

    def _target(self, surface: SurfaceMap, points: np.ndarray) -> np.ndarray:
        # The flank of an achene just beyond the border is drawn, or it would be learnt as a peak.
        pixels = pixels_in_all_views(surface, points, 2 * self.sigma)
        heat = gaussian_map(surface, pixels, self.sigma, self.adaptive)
        return np.array([heat, skin_map(surface, np.asarray(points))]) if self.skin else heat

    def _calibrate(self, training: Labelled, validation: Labelled) -> None:
        tune = self.threshold == "auto"
        threshold = 0.5 if tune else float(self.threshold)
        start = Decoder(float(self.sigma), self.decoding, threshold, quorum=int(self.quorum))
        decoder = calibrate_decoder(start, self._respond, training, validation, tune)
        self.sigma_, self.threshold_ = decoder.sigma, decoder.threshold
        self.inset_, self.quorum_ = decoder.inset, decoder.quorum
