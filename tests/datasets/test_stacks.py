import cv2
import numpy as np

from skachene.datasets.defocus import render_stack
from skachene.datasets.stacks import make_cone_stack, make_strawberry_stacks


def test_frames_are_blurred_by_their_distance_from_focus():
    image = np.random.default_rng(0).random((40, 40), np.float32)
    stack = render_stack(image, np.full((40, 40), 2.0), 9, blur=0.5)
    for index, frame in enumerate(stack):
        expected = cv2.GaussianBlur(image, (0, 0), np.hypot(0.4, 0.5 * (index - 2)))
        assert np.abs(frame - expected).max() < 0.01


def test_one_seed_gives_one_cone_at_any_noise():
    (clean, depth), (noisy, _) = (
        make_cone_stack(size=64, n_frames=21, noise_variance=v, random_state=3) for v in (0, 0.01)
    )
    assert abs((noisy - clean).var() - 0.01) < 3e-4
    assert depth[32, 32] < 2 and depth[0, 0] == 19


def test_keypoints_lie_on_achenes():
    stacks, keypoints, depths = make_strawberry_stacks(
        3, size=96, n_frames=12, return_depth=True, random_state=0
    )
    for stack, points, depth in zip(stacks, keypoints, depths, strict=True):
        rows, columns = np.rint(points).astype(int).T
        green = stack[np.rint(depth[rows, columns]).astype(int), rows, columns, 1]
        assert len(points) > 8 and np.median(green) > np.quantile(stack[..., 1], 0.9)
    again = make_strawberry_stacks(1, size=96, n_frames=12, random_state=0)[0][0]
    assert np.array_equal(again, stacks[0])
