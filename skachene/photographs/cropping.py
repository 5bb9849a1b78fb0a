"""One fruit of a photograph to one surface map."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.measure import find_contours

from skachene.photographs.axis import find_axis
from skachene.photographs.body import Revolution
from skachene.photographs.channels import NAMES, photo_channels
from skachene.photographs.geometry import PhotoGeometry
from skachene.photographs.outlines import Outline
from skachene.photographs.pyramid import Pyramid, Window
from skachene.photographs.samples import Photo
from skachene.results.status import Reason
from skachene.surface import SurfaceMap

SMALLEST = 150  # Pixels across a fruit. Its achenes are then about 9 apart.
_MAYBE_SKIN, _SURE_SKIN = 0.3, 0.9  # Probabilities of bare skin. The counter decides in between.
_MARGIN = 0.08  # Radii of surroundings.
_MOST_COVERED = 0.3  # Of the outline.
_MOST_CUT = 0.3  # Radii of the frame that the outline may touch.
_WHITE, _MOST_BURNT = 245, 0.1  # The level of a burnt-out pixel, and their share of the skin.
_LEAST_SHARPNESS = 0.45  # Below this, counts on renderings begin to fail.


@dataclass(frozen=True, eq=False, kw_only=True)
class PhotoMap(SurfaceMap):
    """The map of one fruit in a photograph or a stack. ``pixel_size`` is the stack's, if given."""

    pixel_size: float | None = None

    @property
    def unit_length(self) -> float | None:
        return self.pixel_size

    def sees(self, points: np.ndarray) -> np.ndarray:
        """Labels beyond the outline were missed, unless they may be another fruit's."""
        has_others = Reason("several_fruit") in self.concerns
        return super().sees(points) if has_others else np.ones(len(points), bool)


def crop_fruit(photo: Photo, radius: float) -> PhotoMap:
    """The map on which a photograph's largest fruit has this ``radius``. It is blank if none."""
    pyramid, outline = photo.pyramid, max(photo.outlines, key=lambda o: o.area, default=None)
    extent = pyramid.levels[0].shape[:2]
    if outline is None:
        step = pyramid.size.max() / (2 * radius)
        image, window = pyramid.cut(np.zeros(2), np.ceil(pyramid.size / step).astype(int), step)
        valid, none = np.zeros(image.shape[:2], bool), np.zeros((0, 2))
        geometry = PhotoGeometry(window, extent, none, None, none, False)
        concerns = [Reason("no_fruit")]
    else:
        edge, step = _trace(outline), outline.radius / radius
        margin = _MARGIN * outline.radius
        low, high = (edge.min(axis=0) - margin).clip(0), (edge.max(axis=0) + margin)
        size = np.maximum((np.minimum(high, pyramid.size) - low) // step, 1).astype(int)
        image, window = pyramid.cut(low, size, step)
        skin = outline.window.resample(outline.bare, window, image.shape)
        valid, body = skin > _MAYBE_SKIN, Revolution.of(edge, find_axis(outline))
        bare = outline.skin_points(_SURE_SKIN)
        concerns = _find_concerns(pyramid, outline, edge, image, window)
        concerns += [Reason("several_fruit")] * (len(photo.outlines) > 1)
        is_whole = not {"cut_off", "covered"} & {concern.code for concern in concerns}
        facing = bare[body.lift(bare)[1]]
        geometry = PhotoGeometry(window, extent, edge, body, facing, is_whole, outline.radius)
    channels = photo_channels(image, valid)
    return PhotoMap(
        channels=channels,
        names=NAMES,
        height=channels[0],
        valid=valid,
        geometry=geometry,
        color=image,
        name=photo.name,
        coverage=0.0 if outline is None else 0.5,
        concerns=(*photo.concerns, *concerns),
        pixel_size=photo.pixel_size,
    )


def _trace(outline: Outline) -> np.ndarray:
    """Points in the picture all along a fruit's outline, in order."""
    fine = cv2.resize(np.pad(outline.body, 1), None, fx=2, fy=2)
    edge = max(find_contours(fine, min(0.5, fine.max() / 2)), key=len)
    return outline.window.to_picture((edge - 0.5) / 2 - 1)


def _find_concerns(
    pyramid: Pyramid, outline: Outline, edge: np.ndarray, image: np.ndarray, window: Window
) -> list[Reason]:
    """Why a fruit is not photographed well enough."""
    inside = outline.window.resample(outline.bare, window, image.shape) > _SURE_SKIN
    beyond = (np.abs(edge + 0.5 - pyramid.size / 2) > pyramid.size / 2 - 0.5).any(axis=1)
    cut = np.linalg.norm(np.diff(edge, axis=0), axis=1) @ beyond[1:] / outline.radius
    # A fruit in front takes a bite from the outline, which only the expected radius shows.
    area = max(cv2.contourArea(cv2.convexHull(np.float32(edge))), 0.85 * np.pi * outline.radius**2)  # type: ignore[call-overload]
    covered = 1 - outline.area / area
    # A burnt-out patch may be taken for something in front, so all of the outline is looked at.
    within = outline.window.resample(outline.body, window, image.shape) > 0.5
    burnt = float((image[within].min(axis=1) >= _WHITE).sum() / max(within.sum(), 1))
    is_small = 2 * outline.radius < SMALLEST
    concerns = {
        Reason("small", 2 * outline.radius): is_small,
        Reason("blurred"): not is_small and sharpness(image, inside) < _LEAST_SHARPNESS,
        Reason("burnt_out", burnt): burnt > _MOST_BURNT,
        Reason("cut_off"): cut > _MOST_CUT,
        Reason("covered", covered): covered > _MOST_COVERED and cut <= _MOST_CUT,
    }
    return [reason for reason, applies in concerns.items() if applies]


def sharpness(image: np.ndarray, skin: np.ndarray) -> float:
    """The contrast of ``skin`` at the size of a seed, over that at the size of a pit."""
    inner = cv2.erode(skin.view(np.uint8), np.ones((13, 13), np.uint8)) > 0
    if not inner.any():
        return np.nan
    green = image[..., 1].astype(np.float32)  # It shows seeds and glints on skin of any colour.
    blurs = [cv2.GaussianBlur(green, (0, 0), sigma)[inner] for sigma in (1, 2, 4)]
    fine, coarse = np.diff(blurs, axis=0).std(axis=1)
    return float(fine / (coarse + 1e-6))
