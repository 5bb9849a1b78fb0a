"""What goes wrong on a real bench: spoiled frames, glints, little light and plain backgrounds."""

import cv2
import numpy as np
import pytest
import torch

from skachene import FocusDepthEstimator
from skachene.datasets import simulate_stack
from skachene.datasets.defocus import disc_lens, render_stack
from skachene.focus.network import load_pooler
from skachene.metrics import depth_rmse
from skachene.pretrained import pooler

pytestmark = pytest.mark.filterwarnings("error")


def estimate(stack, **parameters):
    return FocusDepthEstimator(**parameters).transform([stack])[0]


def noisy(stack, sigma=0.01, seed=0):
    return stack + sigma * np.random.default_rng(seed).standard_normal(stack.shape, np.float32)


def wrong_and_sure(surface, depth):
    return np.mean((np.abs(surface.depth - depth) > 2) & (surface.confidence > 0.3))


@pytest.mark.parametrize("frame", [0, 11, 22])
@pytest.mark.parametrize(
    ("light", "noise", "cause"),
    [(1, 0.02, "noisier"), (0.5, 0.01, "darker"), (0, 0.01, "darker"), (3, 0.01, "brighter")],
)
def test_a_spoiled_frame_is_named_and_does_no_harm(cone, frame, light, noise, cause):
    stack, depth = noisy(cone[0]), cone[1]
    sound = estimate(stack)
    stack[frame] = noisy(light * cone[0][frame], noise).clip(0, 1)
    with pytest.warns(UserWarning, match=f"frame {frame}: it is {cause}"):
        surface = estimate(stack)
    assert (sound.left_out, surface.left_out) == ((), (frame,))
    assert depth_rmse(depth, surface) < 1.5 * depth_rmse(depth, sound)
    assert surface.confidence.min() > 0.3 and not surface.concerns
    assert np.abs(surface.all_in_focus - sound.all_in_focus).mean() < 0.01


@pytest.mark.parametrize("frames", [(0, 1), (10, 11), (7, 8, 9)])
def test_noisy_frames_side_by_side_are_named_and_do_no_harm(cone, frames):
    stack, depth = noisy(cone[0]), cone[1]
    stack[list(frames)] = noisy(cone[0][list(frames)], 0.05)
    with pytest.warns(UserWarning, match="noisier"):
        surface = estimate(stack)
    assert surface.left_out == frames and wrong_and_sure(surface, depth) < 0.01


def test_slightly_noisier_frames_side_by_side_are_kept():
    with pytest.warns(UserWarning, match="noisier"):
        surface = estimate(simulate_stack(13, size=192, n_frames=25).stack)
    assert not {9, 10} & set(surface.left_out)


@pytest.mark.parametrize("frame", [0, 3])
@pytest.mark.parametrize("blur", [1, 3, 8])
def test_the_only_sharp_frame_is_not_taken_for_a_noisy_one(frame, blur):
    speckle = np.random.default_rng(0).random((128, 128))
    surface = estimate(noisy(render_stack(speckle, np.full((128, 128), frame + 0.0), 7, blur=blur)))
    assert not surface.left_out and np.abs(surface.depth - frame).max() < 0.5


@pytest.mark.parametrize("depth", [0.5, 3.5])
@pytest.mark.parametrize("blur", [1, 3, 8])
def test_nor_are_the_two_sharpest(depth, blur):
    speckle = np.random.default_rng(0).random((128, 128))
    stack = render_stack(speckle, np.full((128, 128), depth), 7, blur=blur)
    assert not estimate(noisy(stack)).left_out


@pytest.mark.parametrize("seed", range(2))
def test_glints_leave_the_depth_and_draw_no_halo(ramp, texture, seed):
    light, depth = np.zeros(texture.shape), ramp[1]
    light[tuple(np.random.default_rng(seed).integers(10, 110, (2, 6)))] = 100
    stack = render_stack(0.6 * texture + light, depth, 13, blur=1, lens=disc_lens)
    surface = estimate(noisy(stack).clip(0, 1))
    assert np.abs(surface.depth - depth).max() < 2 and (surface.confidence > 0.3).mean() > 0.9
    assert (surface.all_in_focus[cv2.dilate(light, np.ones((9, 9))) == 0] < 0.7).all()


def test_a_dark_stack_is_right_or_unsure(cone):
    surface = estimate(np.rint(255 * noisy(0.06 * cone[0]).clip(0)).astype(np.uint8))
    assert wrong_and_sure(surface, cone[1]) < 0.01 and depth_rmse(cone[1], surface) < 1.5


def test_a_plain_background_is_unsure_and_not_in_the_mesh(ramp, texture):
    radius = np.hypot(*(np.indices(texture.shape) - [[[60]], [[80]]]))
    surface = estimate(
        noisy(render_stack(np.where(radius < 40, texture, 0.8), ramp[1], 13, blur=1))
    )
    is_sure = surface.confidence > 0.3
    assert is_sure[radius > 44].mean() < 0.05 and is_sure[radius < 36].all()
    x, y, _ = surface.to_mesh().vertices.T
    assert np.mean(np.hypot(x - 80, y + 60) > 46) < 0.02 and len(x) > np.pi * 36**2


def test_confidence_is_the_chance_of_being_right():
    scenes = [simulate_stack(seed, size=96, n_frames=16) for seed in range(20)]
    with pytest.warns(UserWarning, match="noisier"):  # Some have uneven noise.
        surfaces = [estimate(scene.stack) for scene in scenes]
    errors = np.abs([s.depth - t.depth for s, t in zip(surfaces, scenes, strict=True)])
    is_right = (errors <= 2) & [scene.is_textured for scene in scenes]
    confidence = np.array([surface.confidence for surface in surfaces])
    for part in confidence < 0.3, (confidence > 0.3) & (confidence < 0.8), confidence > 0.8:
        assert is_right[part].mean() == pytest.approx(confidence[part].mean(), abs=0.12)


def test_training_learns_with_the_layers_that_predict(monkeypatch):
    # As on a processor without bfloat16, whose convolution is stricter about strides.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    torch.manual_seed(0)
    example = pooler.simulate(6)
    layers = pooler.TorchLayers({k: torch.tensor(v) for k, v in load_pooler().weights.items()})
    layers.n_bins, cues = len(example.cues), example.cues[..., :27, :].astype(np.float32)
    np.testing.assert_allclose(layers(torch.tensor(cues)), load_pooler()(cues), atol=2e-3)

    (group,), weights = pooler.group_by_shape([example], "cpu"), pooler.new_weights("cpu")
    before = pooler.loss_of(pooler.TorchLayers(weights), group).item()
    pooler.train([group], weights, 4)
    assert pooler.loss_of(pooler.TorchLayers(weights), group).item() < before
