"""One fruit, lit and seen from one side, ready to be placed in a scene."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skachene.datasets.fruit import paint, parts
from skachene.datasets.fruit.achenes import disorder, place
from skachene.datasets.fruit.blemishes import spots
from skachene.datasets.fruit.shape import Shape, normalize, unit_sphere
from skachene.datasets.photos.light import GAMMA, Light, image_normals
from skachene.datasets.photos.raster import rasterize
from skachene.datasets.photos.skin import Relief, Skin, color_skin
from skachene.datasets.randomness import RandomGenerator, ramp

_LEAST_FACING = 0.2  # The cosine beyond which an achene is lost in the outline.
_NEAR = 6  # Achenes that may shape a point of skin.


@dataclass(frozen=True, eq=False)
class View:
    """A fruit's picture, whose middle is the middle of its outline. Lengths are in its pixels."""

    image: np.ndarray  # (H, W, 4): light times opacity, and opacity.
    layers: np.ndarray  # (H, W, 3): its outline with what sepals cover, its bare skin, its height.
    points: np.ndarray  # The achenes that show.
    axis: np.ndarray  # Towards the tip: down, right, and to the camera.
    radius: float  # Of a circle with the outline's area.
    length: float
    width: float
    total: int
    sizes: np.ndarray  # The length of the achene at each of the points.


def view_fruit(
    rng: RandomGenerator, light: Light, scale: float, tilt: float, wild: bool, real: bool = True
) -> View:
    """Grow a fruit ``2 * scale`` pixels wide, whose tip leans ``tilt`` radians towards the camera.

    One that is not ``real`` is another fruit, or a ball: smooth, pebbled, dimpled or knobbly.
    """
    shape = Shape.draw(rng, wild)
    shape = shape.exaggerate(rng) if rng.maybe(0.4 if wild else 0.2) else shape
    if not real and rng.maybe(0.7):
        shape = Shape(rng.uniform(0.85, 1.15), rng.uniform(0, 0.1), 0, 0, 1, 0, shape.waves / 3)
    count = int(rng.triangular(70, 330, 950) if wild else rng.triangular(150, 380, 700))
    ripeness = rng.choice([0, rng.uniform(0.2, 0.8), 1], p=[0.2, 0.17, 0.63])
    if wild and ripeness == 0 and rng.maybe(0.3):  # So young that sepals hide most of it.
        count = int(rng.uniform(70, 200))
    unit = place(rng, shape, count, wild, rng.uniform(0.25, 0.45))
    unit = disorder(rng, shape, unit) if rng.maybe(0.3) else unit
    skin = Skin.grow(rng, shape, unit, ripeness < 0.4 and rng.maybe(0.8))
    turns = [rng.uniform(0, 7), np.pi / 2 + tilt, rng.uniform(0, 7)]
    pose = Rotation.from_euler("zxz", turns).as_matrix().T

    sphere, faces = unit_sphere(int(np.clip(scale / 3, 16, 56)))
    body, normals, _ = shape.frames(sphere)
    faces = faces[((normals @ pose[:, 2])[faces] > -0.3).any(axis=1)]
    near = KDTree(skin.points).query(body, _NEAR)[1]
    lift = skin.relief(body, near, 1 / scale).height * real
    pieces = [parts.Part((body + normals * lift[:, None]), faces, np.zeros(3))]
    if rng.maybe(0.85 if real else 0.2):
        pieces += parts.calyx(rng, shape) + (parts.calyx(rng, shape) if rng.maybe(0.4) else [])
    mesh = parts.join(pieces)
    vertices = mesh.vertices @ pose * scale
    middle = cv2.moments(cv2.convexHull(vertices[: len(body), :2].astype(np.float32)))
    center = np.array([middle["m10"], middle["m01"], 0]) / middle["m00"]
    half = np.ceil(np.abs(vertices - center).max(axis=0)[:2]).astype(int) + 3
    origin, size = np.append(half, 0) - center, tuple(2 * half + 1)
    vertices += origin
    face, values = rasterize(vertices, faces, np.hstack([sphere, normals]), *size)
    inside = face >= 0

    points = shape(normalize(values[inside, :3].astype(float)))
    outward = normalize(values[inside, 3:])
    relief = skin.relief(points, near[faces[face[inside], 0]], 1 / scale)
    if real:
        color, height = color_skin(rng, skin, points, relief, ripeness), relief.height
    else:
        color, height = _other_skin(rng, points, relief)
    bruised = ramp(4 * spots(rng, points, rng.integers(3) * rng.maybe(0.3), 0.1, 0.3) - 2)
    color = paint.mix(color, color * 0.5 + rng.uniform(0, 0.2), bruised * rng.uniform(0.3, 1))
    height = height * (1 - 0.6 * bruised) + _wrinkles(rng, points, bruised)

    layers = np.zeros((*size, 3), np.float32)
    layers[inside] = (points + outward * height[:, None]) @ pose * scale
    image = np.zeros((*size, 4), np.float32)
    image[inside, 3] = 1
    image[inside, :3] = _shade(rng, light, layers, inside, points, outward @ pose, color, relief)
    layers[..., 0] = layers[..., 1] = inside
    if len(pieces) > 1:
        _add_calyx(rng, light, image, layers, vertices, mesh.faces[len(faces) :], scale)

    rise = skin.seeds[:, 2] - skin.pits[:, 1]
    seen = ((skin.points + skin.normals * rise[:, None]) @ pose * scale + origin)[:, :2]
    rows, columns = np.round(seen).astype(int).clip(0, 2 * half).T
    in_front = np.abs(layers[rows, columns, 2] / scale - skin.points @ pose[:, 2]) < 0.15
    shows = (skin.normals @ pose[:, 2] > _LEAST_FACING) & (layers[rows, columns, 1] > 0) & in_front
    across = np.cross(pose[2], [0, 0, 1]) + 1e-9
    width = np.ptp(body @ pose @ across) / np.linalg.norm(across)
    radius = np.sqrt(inside.sum() / np.pi)
    sizes = radius, np.ptp(body[:, 2]) * scale, width * scale
    lengths = 2 * scale * skin.seeds[shows & real, 0]
    return View(image, layers, seen[shows & real], -pose[2], *sizes, len(unit) * real, lengths)


def _other_skin(
    rng: RandomGenerator, points: np.ndarray, relief: Relief
) -> tuple[np.ndarray, np.ndarray]:
    """The colours and heights of a fruit or a ball that has no achenes."""
    tones = (0.8, 0.1, 0.1), (0.55, 0.05, 0.12), (0.95, 0.55, 0.1), (0.55, 0.7, 0.2)
    form = rng.choice(["smooth", "pebbled", "knobbly", "dimpled"], p=[0.45, 0.2, 0.2, 0.15])
    tone = paint.tint(rng, *tones) if rng.maybe(0.7) else rng.uniform(0.05, 1, 3)
    if form == "dimpled":
        tone = rng.uniform(0.6, 0.95) * np.exp(rng.uniform(-0.06, 0.06, 3))
    blush = ramp(rng.field(points, 0.25, 3) - rng.uniform(0.5, 4))
    color = paint.mix(np.tile(tone, (len(points), 1)), paint.tint(rng, *tones), blush)
    if form == "smooth":
        specks = spots(rng, points, int(rng.log_uniform(1, 600)), 0.003, 0.012)
        return paint.mix(color, 0.8, specks * rng.random()), np.zeros(len(points))
    if form == "pebbled":
        grain = rng.uniform(0.008, 0.03)
        return color, rng.field(points, grain) * grain * rng.uniform(0.05, 0.3)
    if form == "dimpled":
        return color, relief.in_pit * -rng.uniform(0.005, 0.02)
    return color * (0.45 + 0.55 * relief.in_pit[:, None]), relief.in_pit * rng.uniform(0.03, 0.08)


def _wrinkles(rng: RandomGenerator, points: np.ndarray, bruised: np.ndarray) -> np.ndarray:
    """The heights that break up the glints."""
    height = rng.field(points, 0.008) * rng.log_uniform(7e-5, 1e-3) * (1 + 2 * bruised)
    height += rng.field(points, 0.025) * rng.log_uniform(5e-4, 4.5e-3)
    return height + rng.field(points, 0.12) * rng.uniform(0.002, 0.012)


def _shade(
    rng: RandomGenerator,
    light: Light,
    positions: np.ndarray,
    inside: np.ndarray,
    points: np.ndarray,
    smooth: np.ndarray,
    color: np.ndarray,
    relief: Relief,
) -> np.ndarray:
    """The light from each pixel ``inside`` the outline, whose body has the ``smooth`` normals."""
    is_edge = cv2.erode(inside.view(np.uint8), None)[inside] == 0  # type: ignore[call-overload]
    normals = np.where(is_edge[:, None], smooth, image_normals(positions)[inside])
    normals = normals.astype(np.float32)
    # Light scatters under the skin, so that pits shade less than their slopes would make them.
    opaque = np.maximum(rng.uniform(0.15, 1), relief.on_seed)[:, None]
    falling = light.diffuse(normalize(smooth + (normals - smooth) * opaque))
    falling *= 1 - rng.uniform(0, 0.3) * relief.in_pit * (1 - relief.on_seed)
    gloss = light.gloss(normals, rng.log_uniform(0.04, 0.5)) * rng.triangular(0.3, 1.6, 2.4) ** 2
    # A pit's floor mirrors its own walls, and not the sky.
    gloss *= 1 - rng.uniform(0.3, 1) * ramp((relief.in_pit - rng.uniform(0.25, 0.9)) * 7)
    gloss *= (1 - rng.uniform(0.3, 1) * relief.on_seed) * (1 - relief.on_style)
    if rng.maybe(0.35):  # A lamp glitters on the seeds and the wet floors about them.
        grain = np.exp(rng.field(points, rng.uniform(0.004, 0.012)) * rng.uniform(0.3, 1.2))
        own = np.exp(rng.normal(size=relief.nearest.max() + 1) * 0.6)[relief.nearest]
        lit = np.maximum(relief.on_seed, relief.in_pit**4 * rng.uniform(-0.3, 0.6))
        patches = ramp(rng.field(points, 0.4) + rng.uniform(0, 1.5))
        gloss += lit * grain * own * patches * rng.log_uniform(0.04, 0.4)
    if rng.maybe(0.25):  # And on hairs and droplets.
        sparks = rng.field(points, rng.uniform(0.004, 0.008)) + 0.6 * rng.field(points, 0.1)
        gloss += (sparks - rng.uniform(2, 3.2)).clip(0) * rng.uniform(0.3, 2)
    sky = np.exp(rng.normal() * np.array([-0.1, 0, 0.15]))
    return color.clip(0, 1) ** GAMMA * falling[:, None] + gloss[:, None] * sky


def _add_calyx(
    rng: RandomGenerator,
    light: Light,
    image: np.ndarray,
    layers: np.ndarray,
    vertices: np.ndarray,
    faces: np.ndarray,
    scale: float,
) -> None:
    """Draw the sepals and the stem where they are not behind the fruit, and their shadow."""
    face, positions = rasterize(vertices, faces, vertices, *image.shape[:2])
    front = (face >= 0) & ((layers[..., 0] == 0) | (positions[..., 2] > layers[..., 2]))
    points = positions[front] / scale
    positions[front, 2] += np.abs(rng.field(points, 0.05, 4)) * scale * rng.uniform(0.003, 0.02)
    tone = paint.tint(rng, paint.LEAF, paint.LEAF, (0.2, 0.33, 0.12), (0.7, 0.58, 0.35))
    withered = ramp(rng.field(points, 0.2) - rng.uniform(0.5, 3))
    color = paint.mix(np.tile(tone, (len(points), 1)), np.array([0.6, 0.42, 0.22]), withered)
    color *= np.exp(rng.field(points, 0.012, 4) * 0.06 + rng.field(points, 0.1) * 0.1)[:, None]
    normals = image_normals(positions)[front]
    shadow = cv2.GaussianBlur(front.astype(np.float32), (0, 0), scale * rng.uniform(0.02, 0.06))
    image[..., :3] *= 1 - shadow[..., None] * rng.uniform(0.3, 0.95)
    image[front, :3] = color**GAMMA * light.diffuse(normals)[:, None]
    image[front, :3] += light.gloss(normals, 0.5)[:, None] * rng.random()
    image[front, 3], layers[front, 1], layers[front, 2] = 1, 0, points[:, 2] * scale
