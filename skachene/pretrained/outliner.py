"""Train the network that outlines fruit, on renderings only."""

import re
from collections import deque
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import safetensors.torch
import torch
from torch.nn import functional
from tqdm import trange

from skachene.datasets.photos.fruit import View
from skachene.datasets.photos.light import Light
from skachene.datasets.photos.scene import arrange, new_view, photograph
from skachene.datasets.randomness import RandomGenerator
from skachene.photographs.network import Outliner
from skachene.photographs.outlines import STRIDE, sphere_normals
from skachene.photographs.pyramid import BLANK

_BACKBONE = "timm/resnet18.a1_in1k"  # Apache-2.0.
_SIDE, _BATCH = 160, 12
_NEW, _KEPT = 4, 3000  # Pictures that each step renders, and that it draws its batch from.
_RADII = {(7, 30): 0.4, (30, 55): 0.5, (55, 150): 0.1}  # In pixels, and each range's share.
_FIRST_SEED = 3_000_000
_LARGE = 64  # Pixels of radius, above which a fruit comes from the sharper pool.
_POOLS = {(False, True): 2400, (False, False): 400, (True, True): 250, (True, False): 40}

Example = tuple[np.ndarray, np.ndarray]


def train_outliner(steps: int, bfloat16: bool, output: Path) -> None:
    """Render new pictures at each step, and write the weights in half precision."""
    torch.manual_seed(0)
    rng, network = RandomGenerator(np.random.PCG64(_FIRST_SEED)), Outliner()
    network.resnet.load_state_dict(_imagenet_weights())
    network.resnet.eval().requires_grad_(False)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learnt, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, steps, pct_start=0.05)
    recent: deque[Example] = deque(maxlen=_KEPT)
    for _ in (bar := trange(steps, desc="Outlines")):
        recent.extend(_example(rng) for _ in range(_NEW))
        chosen = rng.integers(len(recent), size=_BATCH)
        batch = zip(*(_mirror(rng, *recent[i]) for i in chosen), strict=True)
        images, targets = (torch.from_numpy(np.array(x)).permute(0, 3, 1, 2) for x in batch)
        with torch.autocast("cpu", enabled=bfloat16):
            drawn = network(images.float())
        losses = _losses(drawn.float(), targets)
        optimizer.zero_grad()
        losses.sum().backward()
        optimizer.step()
        schedule.step()
        bar.set_postfix(loss=losses.detach().numpy().round(3), refresh=False)
    state = {
        key: (value.half() if value.ndim == 4 else value).contiguous()
        for key, value in network.state_dict().items()
    }
    safetensors.torch.save_file(state, output)


def _imagenet_weights() -> dict[str, torch.Tensor]:
    """The first half of the ResNet, under our names for its layers."""
    from huggingface_hub import hf_hub_download

    names = {
        r"^conv1": "0.0",
        r"^bn1": "0.1",
        r"^layer1\.1": "1.2",
        r"^layer1\.0": "1.1",
        r"^layer2": "2",
        r"conv1": "first.0",
        r"bn1": "first.1",
        r"conv2": "second.0",
        r"bn2": "second.1",
        r"downsample": "shortcut",
    }
    state = {}
    file = hf_hub_download(_BACKBONE, "model.safetensors")
    for key, value in safetensors.torch.load_file(file).items():
        for theirs, ours in names.items():
            key = re.sub(theirs, ours, key)
        if key[0].isdigit():
            state[key] = value
    return state


def _example(rng: RandomGenerator) -> Example:
    """A picture, and the network's six images followed by where the picture is not blank."""
    radius = rng.log_uniform(*list(_RADII)[rng.choice(len(_RADII), p=[*_RADII.values()])])
    kind = rng.choice(["wild", "plain", "bare"], p=[0.75, 0.05, 0.2])
    n = 1 if rng.maybe(0.35) else int(rng.integers(2, 3 + int(150 / radius)))
    zoom = 2 if radius < 20 else 1  # A reduced picture is sharper than one of its own size.
    size = (_SIDE * zoom,) * 2
    centers = arrange(rng, size, radius * zoom, n, True)
    photo = photograph(rng, size, radius * zoom, centers, kind, _pooled_view)
    image = cv2.resize(photo.image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

    step = STRIDE * zoom
    rows = [[*f.center, f.radius, *f.axis] for f in photo.fruit]
    owner = np.array([[0, 0, 1, 0, 0, 0], *rows])[
        photo.bodies[step // 2 :: step, step // 2 :: step]
    ]
    places = np.moveaxis(np.indices(owner.shape[:2]), 0, -1) * step + (step - 1) / 2
    masks = np.dstack([photo.bodies > 0, photo.bare]).astype(np.float32)
    shown = np.zeros((_SIDE, _SIDE), bool)
    top, left, bottom, right = rng.integers(0, 32, 4) * 2 * (rng.random(4) < 0.5) * rng.maybe(0.4)
    shown[top : _SIDE - bottom, left : _SIDE - right] = True
    image[~shown] = BLANK
    offsets = (owner[..., :2] - places) / owner[..., 2:3]
    targets = [
        cv2.resize(masks, owner.shape[:2], interpolation=cv2.INTER_AREA),
        offsets,
        np.log(owner[..., 2] / zoom),
        (sphere_normals(offsets) * owner[..., 3:]).sum(axis=-1),
        shown[::STRIDE, ::STRIDE],
    ]
    return image, np.dstack(targets).astype(np.float32)


def _mirror(rng: RandomGenerator, image: np.ndarray, targets: np.ndarray) -> Example:
    """One of an example's eight mirror images."""
    down, right = rng.choice([-1, 1], 2)
    image, targets = image[::down, ::right], targets[::down, ::right].copy()
    targets[..., 2:4] *= down, right
    if rng.maybe(0.5):
        return image, targets
    return image.swapaxes(0, 1), targets.swapaxes(0, 1)[..., [0, 1, 3, 2, 4, 5, 6]]


def _pooled_view(rng: RandomGenerator, light: Light, radius: float, wild: bool, real: bool) -> View:
    key = bool(radius > _LARGE), bool(real)
    return _view(*key, int(rng.integers(_POOLS[key])))


@cache
def _view(large: bool, real: bool, number: int) -> View:
    rng = RandomGenerator(np.random.PCG64([_FIRST_SEED, large, real, number]))
    return new_view(rng, Light.draw(rng), 2 * _LARGE if large else _LARGE, True, real)


def _losses(drawn: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Those of the masks, the middle, the radius and the axis."""
    shown = targets[:, 6:]
    masks = functional.binary_cross_entropy_with_logits(drawn[:, :2], targets[:, :2], shown)
    # By the radius and not the area, so that large fruit do not drown small ones.
    weights = shown * (targets[:, :1] > 0.99) / targets[:, 4:5].exp()
    weights = weights / weights.sum().clamp(min=1e-6)
    errors = (drawn[:, 2:] - targets[:, 2:6]).abs() * weights
    middle, radius, axis = (part.sum() for part in errors.split([2, 1, 1], dim=1))
    return torch.stack([6 * masks, middle, radius, axis])
