"""Depth from focus, as a pipeline step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from skachene.estimators.base import SampleTransformer
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.focus.map import FocusMap
from skachene.focus.measures import DEFAULT_MEASURE, MEASURES
from skachene.focus.reconstruction import check_geometry, frame_positions, reconstruct
from skachene.io.images.stacks import open_stack


@dataclass(kw_only=True, eq=False, repr=False)
class FocusDepthEstimator(SampleTransformer):
    """Turn focal stacks into surface maps with depth, confidence and an all-in-focus image.

    Each sample is a folder of numbered images, a multi-page TIFF, a list of image files, or an
    array of shape ``(Z, H, W)`` or ``(Z, H, W, 3)``. Each result is a `FocusMap`. The defaults
    adapt to each stack's noise and depth of field.

    Parameters
    ----------
    measure : str, default="modified_laplacian"
        The focus measure. The others are ``"tenenbaum"``, ``"variance"``, ``"sff_pca"`` and
        ``"first_component"``, which is Swain and Pati's.
    window : int or "auto", default="auto"
        ``"auto"`` pools the measure with a small network, and mends spoiled frames. A number
        gives the textbook method: the best whole frame in a square of that many pixels a side.
    align : bool, default=True
        Undo shift, rotation and focus breathing, where the stack shows any.
    step : float, optional
        The distance between frames, which becomes the unit of depth. It is negative if the focus
        moves towards the camera.
    positions : sequence of float, optional
        Each frame's distance from the camera, from any origin, in place of an even ``step``.
    pixel_size : float, optional
        The width of a pixel on the object, in the unit of depth, for traits, `FocusMap.to_xyz`
        and `FocusMap.to_mesh`.
    verbose : bool, default=False
        Show progress on standard error.

    Examples
    --------
    >>> from skachene.datasets import make_cone_stack
    >>> stack, depth = make_cone_stack(size=96, n_frames=21, random_state=0)
    >>> (surface,) = FocusDepthEstimator().fit_transform([stack])
    >>> bool(abs(surface.depth - depth).mean() < 0.2)
    True
    """

    measure: str = DEFAULT_MEASURE
    window: int | str = "auto"
    align: bool = True
    step: float | None = None
    positions: Sequence[float] | None = None
    pixel_size: float | None = None
    verbose: bool = False

    def _check_parameters(self) -> None:
        check_choice("measure", self.measure, MEASURES)
        check_number("window", self.window, 1, 999, integer=True, also=("auto",))
        check_flags(self, "align", "verbose")
        check_geometry(self.step, self.positions, self.pixel_size)

    def _transform(self, sample: Any, name: str) -> FocusMap:
        stack = open_stack(sample, name)
        surface = reconstruct(
            stack,
            frame_positions(stack, self.step, self.positions),
            measure=self.measure,
            window=None if self.window == "auto" else int(self.window),
            align=self.align,
            pixel_size=self.pixel_size,
            verbose=self.verbose,
        )
        return replace(surface, fruit=getattr(sample, "fruit", None))
