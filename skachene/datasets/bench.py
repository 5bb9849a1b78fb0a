"""Focal stacks as a bench gives them: with occlusion, blur discs, glints and plain backgrounds."""

from dataclasses import dataclass

import cv2
import numpy as np

from skachene.datasets.defocus import Lens, disc_lens, gaussian_lens, render_stack
from skachene.datasets.randomness import RandomGenerator
from skachene.estimators.parameters import check_number

_LUMA = np.full(3, 1 / 3, np.float32)
_LENGTHS = 0.22, 0.66, 0.12  # The shares of short, usual and long stacks.


@dataclass(frozen=True, eq=False)
class BenchStack:
    """A simulated stack, and the truth about it.

    Attributes
    ----------
    stack : ndarray of float32, shape (Z, H, W) or (Z, H, W, 3)
    depth : ndarray of float32, shape (H, W)
        The frame in which each pixel is sharp, or the nearest end of the stack.
    is_textured : ndarray of bool, shape (H, W)
        Where there is detail that the noise does not drown.
    """

    stack: np.ndarray
    depth: np.ndarray
    is_textured: np.ndarray


def simulate_stack(seed: int, *, size: int = 128, n_frames: int | None = None) -> BenchStack:
    """Simulate up to four objects before a background, with a random lens, light and camera.

    Parameters
    ----------
    seed : int
    size : int, default=128
        Rows and columns of a frame.
    n_frames : int, optional
        By default 3 to 128, and mostly under 33. The first is the nearest to the camera.
    """
    check_number("size", size, 32, integer=True)
    check_number("n_frames", n_frames, 3, integer=True, also=(None,))
    rng = RandomGenerator(np.random.PCG64(seed))
    n_frames = n_frames or int(rng.choice(rng.integers([3, 10, 33], [12, 33, 129]), p=_LENGTHS))
    blur = rng.log_uniform(2, 24) / n_frames
    lens = _draw_lens(rng)
    n_objects = rng.choice(5, p=[0.25, 0.33, 0.19, 0.14, 0.09])
    nearest = np.sort(rng.uniform(0.03, 0.75, n_objects))[::-1]
    wall = rng.uniform(min(nearest[0] + 0.1, 0.9), 1.08) if n_objects else rng.uniform(0.1, 0.9)
    is_glossy = rng.maybe(0.45)

    depth = (n_frames - 1) * _background(rng, size, wall, has_objects=n_objects > 0)
    sharp = _paint(rng, depth / n_frames, blank=0.3 if n_objects else 0.05)
    stack = render_stack(sharp, depth, n_frames, blur=blur, lens=lens)
    layers, owners = [sharp], np.zeros((size, size), int)
    if is_glossy and not n_objects:
        stack += _glints(rng, np.ones_like(depth), depth, n_frames, blur, lens)
    for level in nearest:
        cover, own = _object(rng, size, level)
        own = np.minimum((n_frames - 1) * own, cv2.GaussianBlur(depth, (0, 0), size / 30))
        color = _paint(rng, own / n_frames, blank=0.1)
        layer = np.dstack([color * cover[..., None], cover])
        layer = render_stack(layer, own, n_frames, blur=blur, lens=lens)
        stack += layer[..., :3] - stack * layer[..., 3:]
        if is_glossy and rng.maybe(0.7):
            stack += _glints(rng, cover, own, n_frames, blur, lens)
        depth, owners[cover > 0.5] = np.where(cover > 0.5, own, depth), len(layers)
        layers.append(color)

    stack, details, noise = _photograph(rng, stack, np.array(layers))
    detail = np.choose(owners, details)  # An outline gives no texture to the wall behind it.
    return BenchStack(stack, depth.clip(0, n_frames - 1), detail > 0.12 * noise)


def _draw_lens(rng: RandomGenerator) -> Lens:
    """A round, square or soft aperture, on a lens that is never quite sharp."""
    softness, squareness = rng.choice([0, 0, rng.uniform(0, 1.2)]), rng.choice([2, 2, 2, 8])
    if rng.maybe(0.3):
        return lambda image, sigma: gaussian_lens(image, np.hypot(sigma, softness))
    return lambda image, sigma: gaussian_lens(disc_lens(image, sigma, squareness), softness + 0.1)


def _field(rng: RandomGenerator, size: int, scale: float, stretch: float = 1) -> np.ndarray:
    """Smooth noise of variance 1, whose blobs are about ``scale`` pixels in radius."""
    rows, columns = (min(size, int(size / s) + 3) for s in (scale * stretch, scale))
    field = cv2.GaussianBlur(
        rng.standard_normal((rows, columns), np.float32), (0, 0), min(scale, 1)
    )
    field = cv2.resize(field, (size, size), interpolation=cv2.INTER_CUBIC)
    if stretch > 1:
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 180), 1)
        field = cv2.warpAffine(field, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
    return (field - field.mean()) / (field.std() + 1e-9)


def _slope(rng: RandomGenerator, size: int) -> np.ndarray:
    """A plane that rises by about 1 across the picture, in any direction."""
    angle, (y, x) = rng.uniform(0, 2 * np.pi), np.indices((size, size), np.float32) / size - 0.5
    return np.float32(np.cos(angle)) * x + np.float32(np.sin(angle)) * y


def _background(rng: RandomGenerator, size: int, level: float, has_objects: bool) -> np.ndarray:
    """A wall, perhaps with a floor, or a surface that fills the frame. 1 is the last frame."""
    relief = rng.log_uniform(0.003, 0.06 if has_objects else 0.3)
    depth = level + _slope(rng, size) * rng.log_uniform(0.01, 0.4 if has_objects else 1)
    depth += relief * _field(rng, size, size * rng.log_uniform(0.04, 0.4))
    if not has_objects and rng.maybe(0.4):  # A dome or a cone that takes up most of the frames.
        y, x = np.indices((size, size)) / size - rng.uniform(0.2, 0.8, (2, 1, 1))
        hill = np.hypot(y, x * rng.log_uniform(0.5, 2)) / rng.uniform(0.35, 0.9)
        near, far = rng.uniform(0, 0.3), rng.uniform(0.6, 1)
        depth = near + (far - near) * hill.clip(0, 1) ** rng.uniform(0.8, 2.5) + (depth - level) / 5
    elif rng.maybe(0.35):
        floor = (_slope(rng, size) - rng.uniform(0, 0.4)).clip(0)
        depth -= floor / (floor.max() + 0.05) * level * rng.uniform(0.4, 1)
    return depth.astype(np.float32)


def _object(rng: RandomGenerator, size: int, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Where a ball, a block, some rods or a lattice hides what is behind, and its own depth."""
    mask: np.ndarray = np.zeros((size, size), np.uint8)
    middle = rng.uniform(0.15, 0.85, 2) * size
    kind = rng.choice(["ball", "block", "rods", "lattice"], p=[0.5, 0.25, 0.17, 0.08])
    box = tuple(middle), tuple(size * rng.uniform(0.2, 0.8, 2)), rng.uniform(0, 180)
    if kind == "ball":
        cv2.ellipse(mask, box, 255, -1, cv2.LINE_AA)  # type: ignore[call-overload]
        y, x = np.indices(mask.shape, np.float32)
        dents = size * rng.uniform(0, 0.05) * _field(rng, size, size * rng.uniform(0.04, 0.15))
        mask = cv2.remap(mask, x + dents, y + dents.T, cv2.INTER_LINEAR)
    elif kind == "rods":
        for end in rng.uniform(0, size, (rng.integers(1, 7), 2)):
            start, stop = np.array([middle, end], int).tolist()
            cv2.line(mask, start, stop, 255, int(rng.log_uniform(1, size / 12)), cv2.LINE_AA)
    else:
        cv2.fillPoly(mask, [cv2.boxPoints(box).astype(np.int32)], 255, cv2.LINE_AA)
        if kind == "lattice":
            mask *= _field(rng, size, rng.uniform(1.5, 5), rng.uniform(1, 4)) < rng.uniform(0, 1)
    inward = cv2.distanceTransform((mask > 127).view(np.uint8), cv2.DIST_L2, 3).clip(0, size)
    dome = (1 - cv2.GaussianBlur(inward, (0, 0), 2) / (inward.max() + 1)) ** rng.uniform(1, 3)
    depth = level + dome * rng.uniform(0, 0.6 if kind == "ball" else 0.05)
    depth += _slope(rng, size) * rng.log_uniform(0.01, 0.7)
    depth += _field(rng, size, size * rng.log_uniform(0.02, 0.15)) * rng.log_uniform(0.002, 0.05)
    return mask.astype(np.float32) / 255, depth.astype(np.float32)


def _paint(rng: RandomGenerator, depth: np.ndarray, blank: float) -> np.ndarray:
    """A surface's lit colour. ``blank`` is the chance that it has no texture at all."""
    size = len(depth)
    hue = np.exp(rng.normal(size=3) * rng.uniform(0, 0.8)).astype(np.float32)
    color = np.ones((size, size, 1), np.float32) * hue / hue.max() * rng.log_uniform(0.04, 0.9)
    light = _field(rng, size, size * rng.uniform(0.08, 0.4)) * rng.uniform(0, 0.3)
    if not rng.maybe(blank):
        slope, stretch = rng.uniform(-0.7, 0.7), rng.choice([1, 1, rng.uniform(1, 8)])
        scales = rng.log_uniform(0.4, 1.5) * 2.0 ** np.arange(4)
        grain = sum(np.float32(s**slope) * _field(rng, size, s, stretch) for s in scales)
        grain *= rng.log_uniform(0.005, 0.5) / np.std(grain)
        if rng.maybe(0.4):  # Spots, or print.
            edge = _field(rng, size, rng.log_uniform(1.5, 12), stretch) - rng.uniform(0, 2.2)
            spots = (edge * rng.log_uniform(2, 30)).clip(0, 1)[..., None]
            color *= np.exp(spots * (rng.normal() * 0.7 + rng.normal(size=3) * 0.3), dtype="f4")
        if rng.maybe(0.35):  # Bare patches.
            patches = _field(rng, size, size * rng.uniform(0.05, 0.25)) + rng.uniform(-0.5, 1.2)
            grain *= (patches * rng.log_uniform(1, 20)).clip(0, 1)
        light += grain + np.tanh(np.gradient(depth, axis=0) * size * 0.3) * rng.uniform(0, 0.6)
        if rng.maybe(0.3):  # A shadow.
            shade = _field(rng, size, size / 5) * rng.log_uniform(1, 20)
            light -= shade.clip(0, 1) * rng.uniform(0.2, 1.5)
    return color * np.exp(light, dtype=np.float32)[..., None]


def _glints(
    rng: RandomGenerator,
    cover: np.ndarray,
    depth: np.ndarray,
    n_frames: int,
    blur: float,
    lens: Lens,
) -> np.ndarray:
    """The light of highlights far brighter than white. They focus a little off their surface."""
    light = np.zeros_like(cover)
    n_glints = int(rng.log_uniform(2, 120))
    places = tuple(rng.integers(0, len(cover), (2, n_glints)))
    light[places] = rng.log_uniform(3, 600) / n_glints**0.4 * rng.lognormal(0, 0.5, n_glints)
    light = gaussian_lens(light, rng.log_uniform(0.3, 1.6)) * cover
    offset = np.float32(rng.choice([0, rng.normal() * 0.04]) * n_frames)
    return render_stack(light, depth + offset, n_frames, blur=blur, lens=lens)[..., None]


def _photograph(
    rng: RandomGenerator, stack: np.ndarray, sharp: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The stack as a camera stores it, the fine detail of each ``sharp`` layer, and its noise."""
    gamma = rng.choice([1, 2.2])
    exposure = np.float32(rng.log_uniform(0.03, 0.3) if rng.maybe(0.12) else rng.uniform(0.7, 1.1))
    if rng.maybe(0.3):
        stack, sharp = stack @ _LUMA, sharp @ _LUMA
    stack, sharp = ((x.clip(0, 1) ** np.float32(1 / gamma)) * exposure for x in (stack, sharp))
    sigma = rng.choice([0, *(rng.log_uniform(0.001, high) for high in (0.01, 0.02, 0.05, 0.2))])
    sigma = rng.uniform(0.05, 0.35) if rng.maybe(0.05 if len(stack) < 40 else 0.4) else sigma
    sigma *= exposure**0.5
    grain, shot = rng.choice([0, 0, rng.uniform(0.4, 0.9)]), rng.choice([0, rng.uniform()])
    spread = sigma * rng.lognormal(0, rng.choice([0, 0, 0.04, 0.15]), len(stack))
    quality = rng.integers(70, 98) if rng.maybe(0.2) else None
    is_rounded = quality or rng.maybe(0.75)
    for frame, own in zip(stack, spread, strict=True):
        speckle = rng.standard_normal(frame.shape, np.float32)
        speckle = gaussian_lens(speckle, grain) * (1 + 2 * grain) if grain else speckle
        frame += speckle * np.float32(own) * (1 + np.float32(shot) * (2 * frame / exposure - 0.7))
        np.clip(frame, 0, 1, out=frame)
        if is_rounded:
            levels = np.rint(255 * frame).astype(np.uint8)
            if quality:
                data = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
                levels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)  # type: ignore[assignment]
            frame[:] = levels / np.float32(255)
    greys = sharp @ _LUMA if sharp.ndim == 4 else sharp
    details = [gaussian_lens(np.abs(grey - gaussian_lens(grey, 2)), 2) for grey in greys]
    noise = np.hypot(sigma * min(1, 32 / len(stack)) ** 0.5, 0.004 if is_rounded else 0.002)
    return stack, np.array(details), float(noise)
