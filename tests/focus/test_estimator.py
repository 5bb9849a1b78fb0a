import pickle

import cv2
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skachene import FocusDepthEstimator, ICADenoiser, InputError, NMSCounter
from skachene.datasets.defocus import render_stack
from skachene.datasets.stacks import make_cone_stack, make_strawberry_stacks
from skachene.focus import reconstruction, survey
from skachene.focus.measures import MEASURES
from skachene.metrics import depth_rmse, f1_scorer


def estimate(stack, **parameters):
    return FocusDepthEstimator(**parameters).fit_transform([stack])[0]


def test_depth_falls_between_frames(cone):
    stack, depth = cone
    surface = estimate(stack)
    assert depth_rmse(depth, surface) < 0.15  # Whole frames alone would leave 0.29.
    assert surface.depth.dtype == surface.all_in_focus.dtype == np.float32
    assert np.array_equal(surface.height, -surface.depth)
    assert surface.confidence.min() > 0.3 and not surface.concerns


def test_noise_needs_no_tuning_and_the_denoiser_does_no_harm(cone, noisy_cone):
    alone = depth_rmse(cone[1], estimate(noisy_cone))
    piped = make_pipeline(ICADenoiser(), FocusDepthEstimator()).fit_transform([noisy_cone])[0]
    assert alone < 0.5
    assert depth_rmse(cone[1], piped) <= alone + 1e-6
    assert depth_rmse(cone[1], estimate(noisy_cone, window=9)) > 3


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("window", ["auto", 9])
def test_every_measure_finds_a_ramp(ramp, measure, window):
    stack, depth = ramp
    found = estimate(stack, measure=measure, window=window).depth
    assert np.median(np.abs(found - depth)) < (0.15 if window == "auto" else 0.4)


def test_all_in_focus_is_the_sharp_image(ramp, texture):
    sharp = cv2.GaussianBlur(texture, (0, 0), 0.4)
    assert np.abs(estimate(ramp[0]).all_in_focus - sharp).mean() < 0.003


@pytest.mark.parametrize("noise", [0, 0.01])
def test_blank_regions_are_filled_and_marked(ramp, texture, noise):
    rows, columns = np.indices(texture.shape)
    radius = np.hypot(rows - 60, columns - 80)
    stack = render_stack(np.where(radius < 35, 0.5, texture), ramp[1], 13, blur=0.6)
    surface = estimate(stack + np.random.default_rng(0).normal(0, noise, stack.shape))
    assert np.abs(surface.depth - ramp[1])[radius < 25].mean() < 0.5
    assert surface.confidence[radius < 20].mean() < 0.2
    assert surface.confidence[radius > 45].mean() > 0.4


def test_a_step_in_depth_stays_on_its_edge(texture):
    near = np.indices(texture.shape)[1] < 80
    depth = np.where(near, 3.0, 16.0)
    found = estimate(render_stack(0.6 * texture + 0.35 * near, depth, 20, blur=0.6)).depth
    assert np.abs(found - depth)[:, np.r_[:77, 83:160]].mean(axis=0).max() < 1


@pytest.mark.parametrize("frame", [0, 6])
def test_a_plane_at_an_end_of_the_stack(texture, frame):
    stack = render_stack(texture, np.full(texture.shape, float(frame)), 7, blur=0.8)
    assert np.abs(estimate(stack).depth - frame).max() < 0.1


@pytest.mark.parametrize(("value", "noise"), [(0, 0), (0.5, 0), (0.5, 0.01), (0.5, 0.1)])
def test_a_blank_stack_is_flagged(value, noise):
    surface = estimate(np.random.default_rng(0).normal(value, noise, (15, 100, 100, 3)))
    assert surface.concerns and surface.confidence.mean() < 0.15
    assert np.isfinite(surface.channels).all() and np.isfinite(surface.depth).all()


@pytest.mark.parametrize("shape", [(3, 8, 8), (3, 9, 200), (40, 31, 8, 3), (4, 25, 27, 4)])
def test_any_shape_gives_finite_maps(shape):
    stack = np.random.default_rng(0).random(shape)
    surface = make_pipeline(ICADenoiser(), FocusDepthEstimator()).fit_transform([stack])[0]
    assert surface.size == shape[1:3] and np.isfinite(surface.channels).all()
    assert 0 <= surface.depth.min() <= surface.depth.max() <= shape[0] - 1


@pytest.mark.parametrize(
    "convert",
    [
        lambda s: np.rint(s * 255).astype(np.uint8),
        lambda s: np.rint(s * 4095).astype(np.uint16),
        lambda s: np.rint(s * 65535).astype(">u2"),
        lambda s: np.stack([s, s, s, np.ones_like(s)], axis=-1),
    ],
)
def test_the_pixel_format_does_not_matter(ramp, convert):
    expected, found = estimate(ramp[0]), estimate(convert(ramp[0]))
    assert depth_rmse(expected, found) < 0.05
    grey = np.atleast_3d(found.all_in_focus)[..., 0]
    assert np.abs(grey - expected.all_in_focus).mean() < 0.003


@pytest.mark.parametrize("scale", [1e-4, 255, 1e6])
def test_the_unit_of_floats_does_not_matter(ramp, scale):
    expected, found = estimate(ramp[0]), estimate(ramp[0] * scale)
    assert depth_rmse(expected, found) < 0.01
    assert np.abs(found.channels[1] - expected.channels[1]).max() < 0.01


def test_reversing_and_mirroring_commute_with_depth(ramp):
    expected = estimate(ramp[0]).depth
    assert depth_rmse(12 - expected, estimate(ramp[0][::-1])) < 0.03
    assert depth_rmse(expected[:, ::-1], estimate(ramp[0][:, :, ::-1])) < 0.03


def test_flicker_is_evened_out(ramp):
    gains = np.random.default_rng(1).uniform(0.7, 1.3, 13)
    expected, found = estimate(ramp[0]), estimate(ramp[0] * gains[:, None, None] / np.median(gains))
    assert depth_rmse(expected, found) < 0.08
    assert np.abs(found.all_in_focus - expected.all_in_focus).mean() < 0.003


def test_a_large_stack_is_streamed_through_a_smaller_grid(ramp, monkeypatch):
    monkeypatch.setattr(survey, "_GRID_VOXELS", ramp[0].size // 8)
    monkeypatch.setattr(reconstruction, "_KEPT_BYTES", 0)
    assert depth_rmse(ramp[1], estimate(ramp[0])) < 0.2


def test_physical_units(ramp):
    frames = estimate(ramp[0]).depth
    assert np.allclose(estimate(ramp[0], step=-0.2).depth, -0.2 * frames, atol=1e-5)
    positions = 5 + np.arange(13) ** 2
    surface = estimate(ramp[0], positions=positions, pixel_size=0.1)
    assert np.allclose(surface.depth, np.interp(frames, range(13), positions), atol=1e-3)
    assert np.allclose(surface.to_xyz([[10, 20]]), [[2, -1, -surface.depth[10, 20]]])
    mesh = surface.to_mesh(max_vertices=5000)
    assert len(mesh.vertices) <= 5000 and (mesh.face_normals[:, 2] > 0).all()
    with pytest.raises(InputError, match="sample 0: has 13 frames, but 2 positions"):
        estimate(ramp[0], positions=[0, 1])


def test_a_step_over_missing_frames_is_pointed_out(ramp, tmp_path):
    for index in (1, 2, 3, 5, 6):
        cv2.imwrite(str(tmp_path / f"{index}.png"), (255 * ramp[0][index]).astype(np.uint8))
    with pytest.warns(UserWarning, match=r"skip after 3\.png"):
        estimate(tmp_path, step=0.1)


@pytest.mark.parametrize(
    "parameters",
    [
        {"measure": "sharp"},
        {"window": 0},
        {"step": 0},
        {"step": np.nan},
        {"pixel_size": -1},
        {"positions": [0, 2, 1]},
        {"positions": 3},
        {"positions": [0, 1, 2], "step": 1},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        FocusDepthEstimator(**parameters).fit([None])


def test_a_lone_stack_is_refused(ramp):
    with pytest.raises(InputError, match=r"\[stack\]"):
        FocusDepthEstimator().transform(ramp[0])


def test_a_counter_follows_in_a_pipeline_that_clones_and_pickles():
    stacks, keypoints = make_strawberry_stacks(1, size=128, random_state=1)
    model = clone(make_pipeline(ICADenoiser(), FocusDepthEstimator(), NMSCounter("pits")))
    model = pickle.loads(pickle.dumps(model.fit(stacks, keypoints)))
    assert f1_scorer(model, stacks, keypoints) > 0.7


def test_rendered_surfaces(shared_data):
    folder = shared_data / "stacks" / "cou" / "3"
    depth = estimate(folder).depth[20:379, 20:379]
    assert depth_rmse(-np.load(folder / "reference.npy"), depth) < 0.15


def test_steep_fine_relief_survives_in_a_large_picture():
    stack, depth = make_cone_stack(size=60, n_frames=20, random_state=0)
    assert depth_rmse(np.tile(depth, (8, 12)), estimate(np.tile(stack, (1, 8, 12)))) < 0.3
