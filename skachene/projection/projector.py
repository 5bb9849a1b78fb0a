"""The estimator that turns scans into surface maps."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from skachene.estimators.base import SampleTransformer
from skachene.estimators.parameters import check_choice, check_number
from skachene.io.scan import FruitPath
from skachene.io.scan.read import read_scan
from skachene.projection.cache import pick_fruit, project_cached
from skachene.projection.channels import GROUPS
from skachene.surface import SurfaceMap


@dataclass(eq=False, repr=False)
class SphericalProjector(SampleTransformer):
    """Unroll each 3D scan into a surface map, by casting rays from the fruit's centre.

    Samples are paths, trimesh objects or `Scan` objects, meshes or point clouds, in any pose and
    any units. Of several fruit it takes the largest: `split_fruit` gives each.

    Parameters
    ----------
    delta : float, default=0.5
        Degrees between pixels, from 0.1 to 10.
    roi : tuple of two floats, optional
        One band about the file's z axis, as fractions of the way from +z to -z. The paper's is
        ``(0.235, 0.765)``. By default two overlapping bands, set by the fruit's own axis, cover
        the whole surface.
    channels : sequence of str, default=("relief", "color")
        What the counter is shown: ``"relief"`` (four channels of local shape), ``"color"`` (three
        of local contrast, zero without colour), ``"normal"`` (the paper's three) and ``"radius"``.
    center : {"body", "centroid"}, default="body"
        Where the rays start: the centre of the fruit without its calyx, holder and loose parts,
        or the paper's area-weighted centroid of everything in the file.
    cache : bool or path, default=True
        Where maps are remembered by their scan's content, so that a search projects each scan
        once: up to 1 GB in each process, in a folder that workers share, or nowhere.

    Examples
    --------
    >>> import trimesh
    >>> from skachene import SphericalProjector
    >>> ball = trimesh.creation.icosphere()
    >>> (surface,) = SphericalProjector(roi=(0.235, 0.765)).transform([ball])
    >>> surface.size
    (190, 720)
    """

    delta: float = 0.5
    roi: tuple[float, float] | None = None
    _: KW_ONLY
    channels: Sequence[str] = ("relief", "color")
    center: str = "body"
    cache: bool | str | os.PathLike[str] = True

    def _check_parameters(self) -> None:
        check_number("delta", self.delta, 0.1, 10)
        if self.roi is not None:
            if not hasattr(self.roi, "__len__") or len(self.roi) != 2:
                raise ValueError(f"roi must be None or two fractions, got {self.roi!r}.")
            check_number("roi[0]", self.roi[0], 0, 1)
            check_number("roi[1]", self.roi[1], self.roi[0] + 2 * self.delta / 180, 1)
        if isinstance(self.channels, str) or not self.channels:
            raise ValueError(f"channels must be a list such as ['relief'], got {self.channels!r}.")
        for group in self.channels:
            check_choice("channels", group, GROUPS)
        check_choice("center", self.center, ("body", "centroid"))
        if not isinstance(self.cache, bool | str | os.PathLike | None):
            raise ValueError(f"cache must be True, False or a folder, got {self.cache!r}.")

    def _transform(self, sample: Any, name: str) -> SurfaceMap:
        settings: dict[str, Any] = {
            "delta": float(self.delta),
            "roi": None if self.roi is None else tuple(map(float, self.roi)),
            "channels": tuple(self.channels),
            "center": self.center,
        }
        scan = read_scan(sample, name=name)
        if isinstance(sample, FruitPath):
            scan = pick_fruit(scan, sample.fruit)
        return project_cached(scan, self.cache, settings)
