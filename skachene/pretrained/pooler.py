"""Train the network that pools a stack's signs of focus, on simulated stacks only."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import click
import cv2
import numpy as np
import safetensors.numpy
import torch
from joblib import Parallel, delayed
from torch.nn import functional
from tqdm import tqdm, trange

from skachene.datasets.bench import simulate_stack
from skachene.focus.cues import bin_frames, focus_cues
from skachene.focus.measures import DEFAULT_MEASURE
from skachene.focus.network import Layers, layer_shapes
from skachene.focus.scales import choose_scale
from skachene.focus.smoothing import resize
from skachene.focus.survey import survey_stack
from skachene.io.images.stacks import open_stack
from skachene.pretrained import FOCUS_POOLER

_FIRST_SEED = 1_000_000  # Tests and benchmarks use small seeds, so they meet none of these stacks.
# Pixels a side, of a frame and of a cell.
_SIZES = [(128, 2), (96, 1.5)] * 3 + [(48, 1.5), (192, 3), (192, 1.5), (112, 1.75)]
_REVERSED = 0.2  # The share of stacks that begin at the far end.
_BATCHES_A_STEP = 2  # Each holds stacks of one shape.
_CELLS_A_BATCH = 20 * 64 * 64
_TEXTURE_WEIGHT = 0.5


class Example(NamedTuple):
    """A stack's cues, and for each cell the share of it in each bin, and with texture."""

    cues: Any
    bins: Any
    texture: Any


class TorchLayers(Layers):
    """The same layers, with gradients, for several stacks whose bins follow one another."""

    n_bins = 0

    def across(self, x: Any, name: str) -> Any:
        matrix, bias = self._layer(name)
        return functional.conv2d(x, matrix.reshape(len(matrix), -1, 3, 3), bias[:, 0], padding=1)

    def along(self, x: Any, name: str) -> Any:
        matrix, bias = self._layer(name)
        taps = matrix.reshape(len(matrix), 3, -1).transpose(1, 2).contiguous()[..., None]
        flat = x.permute(0, 2, 3, 1).reshape(-1, self.n_bins, x[0, 0].numel(), x.shape[1])
        out = functional.conv2d(flat.permute(0, 3, 1, 2), taps, bias[:, 0], padding=(1, 0))
        return out.permute(0, 2, 3, 1).reshape(len(x), *x.shape[2:], -1).permute(0, 3, 1, 2)

    def peak(self, x: Any, name: str) -> Any:
        matrix, bias = self._layer(name)
        highest = x.permute(0, 2, 3, 1).unflatten(0, (-1, self.n_bins)).amax(1, keepdim=True)
        mixed = functional.linear(highest, matrix, bias[:, 0])
        return mixed.expand(-1, self.n_bins, -1, -1, -1).flatten(0, 1).permute(0, 3, 1, 2)

    def rectify(self, x: Any) -> Any:
        return functional.relu(x)

    def halve(self, x: Any) -> Any:
        return functional.avg_pool2d(x, 2, ceil_mode=True)

    def add_enlarged(self, fine: Any, coarse: Any) -> Any:
        large = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
        return fine + large[..., : fine.shape[2], : fine.shape[3]]


def simulate(index: int) -> Example:
    """One example, in half precision to save memory."""
    cv2.setNumThreads(1)  # Each core has a process.
    rng = np.random.default_rng(index)
    size, cell = _SIZES[index % len(_SIZES)]
    truth = simulate_stack(_FIRST_SEED + index, size=size)
    order = slice(None, None, -1 if rng.random() < _REVERSED else 1)
    stack = open_stack(truth.stack[order])
    survey = survey_stack(stack, stack, DEFAULT_MEASURE, align=False)
    cues = focus_cues(choose_scale(survey, DEFAULT_MEASURE), survey.chroma, cell)
    depth = truth.depth if order.step > 0 else len(stack) - 1 - truth.depth
    place = np.interp(depth, bin_frames(len(stack)).mean(axis=1), np.arange(len(cues)))
    bins = [resize((1 - np.abs(place - z)).clip(0), cues.shape[2:]) for z in range(len(cues))]
    texture = resize(truth.is_textured.astype(np.float32), cues.shape[2:])
    return Example(*(np.asarray(x, np.float16) for x in (cues, bins, texture)))


def group_by_shape(examples: Iterable[Example], device: str) -> list[Example]:
    """Move the examples to a device, and stack those that can share a batch."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.cues.shape].append([torch.from_numpy(x).to(device) for x in example])
    return [Example(*map(torch.stack, zip(*groups.pop(key), strict=True))) for key in list(groups)]


def new_weights(device: str) -> dict[str, torch.Tensor]:
    """Random weights that keep the size of their inputs."""
    weights = {}
    for name, (outputs, inputs) in layer_shapes().items():
        gain = 0.3 if name.endswith(("along", "peak", "scores")) else 1.2
        weights[name] = torch.randn(outputs, inputs) * gain / inputs**0.5
        weights[f"{name}.bias"] = torch.zeros(outputs)
    return {name: weight.to(device).requires_grad_() for name, weight in weights.items()}


def draw_batch(group: Example, rng: np.random.Generator) -> Example:
    """Some stacks of a group, in one of eight turns and mirror images."""
    size = min(len(group.cues), _CELLS_A_BATCH // group.texture[0].numel())
    chosen, turn = torch.randperm(len(group.cues), device=group.cues.device)[:size], rng.integers(8)
    return Example(*(x[chosen].rot90(turn, (-2, -1)).flip([-1] * (turn // 4)) for x in group))


def loss_of(layers: TorchLayers, batch: Example) -> torch.Tensor:
    """The cross-entropy of the bin and of the texture."""
    layers.n_bins = batch.bins.shape[1]
    cues = batch.cues.flatten(0, 1).to(torch.bfloat16, memory_format=torch.channels_last)
    with torch.autocast(cues.device.type, torch.bfloat16):
        scores = layers(cues)
    focus, textured = scores.float().unflatten(0, (-1, layers.n_bins)).unbind(2)
    entropy = -(batch.bins * focus.log_softmax(1)).sum(1).mean()
    mistake = functional.binary_cross_entropy_with_logits(textured.mean(1), batch.texture.float())
    return entropy + _TEXTURE_WEIGHT * mistake


def train(groups: list[Example], weights: dict[str, torch.Tensor], steps: int) -> None:
    """Fit ``weights`` in place."""
    rng, layers = np.random.default_rng(0), TorchLayers(weights)
    matrices, biases = ([w for w in weights.values() if w.ndim == n] for n in (2, 1))
    optimizers = [
        torch.optim.Muon(matrices, 0.003, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(biases, 0.002),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(o, 1, 0.01, steps) for o in optimizers]
    sizes, losses = np.array([len(group.cues) for group in groups]), []
    for step in (bar := trange(steps, desc="Training", mininterval=30)):
        for index in rng.choice(len(groups), _BATCHES_A_STEP, p=sizes / sizes.sum()):
            loss = loss_of(layers, draw_batch(groups[index], rng))
            loss.backward()
            losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(weights.values(), 2)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % 500 == 0:
            bar.set_postfix(loss=torch.stack(losses[-1000:]).mean().item(), refresh=False)


@click.command()
@click.option("--stacks", default=16_000, show_default=True, help="Each takes 3 MB on the device.")
@click.option("--steps", default=10_000, show_default=True)
@click.option("--device", default="cuda", show_default=True)
@click.option("--output", type=click.Path(path_type=Path), default=FOCUS_POOLER)
def main(stacks: int, steps: int, device: str, output: Path) -> None:
    """Simulate stacks, train on them, and write the weights."""
    jobs = Parallel(n_jobs=-1, return_as="generator")(map(delayed(simulate), range(stacks)))
    groups = group_by_shape(tqdm(jobs, "Simulating", stacks), device)
    torch.manual_seed(0)
    train(groups, weights := new_weights(device), steps)
    arrays = {name: weight.detach().cpu().numpy() for name, weight in weights.items()}
    safetensors.numpy.save_file(arrays, output)


if __name__ == "__main__":
    main()
