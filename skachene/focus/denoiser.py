"""The ICA denoiser of Swain and Pati, as a pipeline step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skachene.estimators.base import SampleTransformer
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.focus.cleaning import BANDS, NEIGHBORHOOD, denoise_stack
from skachene.io.images.stacks import read_stack

MAX_VOXELS = 400  # In a neighbourhood.


class NamedStack(np.ndarray):
    """A stack that keeps its source's name for later steps' messages."""

    name: str


@dataclass(kw_only=True, eq=False, repr=False)
class ICADenoiser(SampleTransformer):
    """Remove noise from focal stacks by shrinking their independent components.

    The filters and the noise level are learnt from each stack as it is transformed. The paper's
    method is ``ICADenoiser(neighborhood="cross", n_bands=1, shrinkage="laplace",
    enhance_edges=True)``.

    Parameters
    ----------
    neighborhood : "cross" or (frames, rows, columns), default=(25, 1, 1)
        The voxels that form one vector: the paper's seven, or a box, which is cut to fit the stack.
    n_bands : int, default=5
        How many octaves of spatial frequency get filters of their own.
    shrinkage : {"local", "laplace"}, default="local"
        ``"laplace"`` is Hyvärinen's soft threshold for a Laplacian source. ``"local"`` measures
        each component's variance around each pixel, and shrinks by that.
    noise_variance : float or None, default=None
        For pixels in [0, 1]. None estimates it.
    enhance_edges : bool, default=False
        Remove the component that a neighbourhood's voxels have in common. What remains is detail
        around zero, and no longer a picture.
    random_state : int, RandomState or None, default=0
        Picks the voxels that FastICA is fitted on.

    Examples
    --------
    >>> from skachene.datasets import make_cone_stack
    >>> stack, _ = make_cone_stack(size=64, n_frames=21, noise_variance=0.05, random_state=0)
    >>> ICADenoiser().fit_transform([stack])[0].shape
    (21, 64, 64)
    """

    neighborhood: str | tuple[int, int, int] = NEIGHBORHOOD
    n_bands: int = BANDS
    shrinkage: str = "local"
    noise_variance: float | None = None
    enhance_edges: bool = False
    random_state: Any = 0

    def _check_parameters(self) -> None:
        box = np.asarray(self.neighborhood)
        is_box = box.shape == (3,) and box.dtype.kind in "iu" and box.min() > 0
        if not (box.tolist() == "cross" or (is_box and 1 < box.prod() <= MAX_VOXELS)):
            raise ValueError(
                f'neighborhood must be "cross" or (frames, rows, columns) with 2 to {MAX_VOXELS} '
                f"voxels, got {self.neighborhood!r}."
            )
        check_number("n_bands", self.n_bands, 1, integer=True)
        check_choice("shrinkage", self.shrinkage, ("local", "laplace"))
        check_number("noise_variance", self.noise_variance, 0, 1e30, also=(None,))
        check_flags(self, "enhance_edges")

    def _transform(self, sample: Any, name: str) -> np.ndarray:
        stack = read_stack(sample, name).view(NamedStack)
        stack.name = name
        denoise_stack(
            np.asarray(stack),
            check_random_state(self.random_state),
            neighborhood=self.neighborhood,
            n_bands=self.n_bands,
            local=self.shrinkage == "local",
            noise_variance=self.noise_variance,
            enhance_edges=self.enhance_edges,
        )
        return stack
