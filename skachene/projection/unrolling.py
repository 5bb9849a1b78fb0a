"""One scan to one surface map."""

from collections.abc import Sequence

import numpy as np

from skachene.io.scan import Scan
from skachene.projection.body import fit_body
from skachene.projection.channels import GROUPS
from skachene.projection.clouds import cloud_skin
from skachene.projection.geometry import SphericalGeometry
from skachene.projection.grid import Grid
from skachene.projection.meshes import mesh_skin
from skachene.projection.sampling import surface_centroid
from skachene.projection.skin import Skin
from skachene.projection.trays import find_owners, survey_scan
from skachene.projection.walls import without_inner_wall
from skachene.results.status import Reason
from skachene.surface import SurfaceMap

LEAST_COVERAGE = 0.9
COARSEST = 1.6  # Degrees between vertices: about 16,000 on the fruit. An achene is 3° to 5° long.


def project_scan(
    scan: Scan,
    *,
    delta: float,
    roi: tuple[float, float] | None,
    channels: Sequence[str],
    center: str,
) -> SurfaceMap:
    """Project a scan. `SphericalProjector` describes the parameters."""
    samples, (body, *others) = survey_scan(scan)
    if others:
        scan = scan.select(np.flatnonzero(find_owners(scan, [body, *others]) == 0))
        samples, (body, *_) = survey_scan(scan)
    if (outer := without_inner_wall(scan, body)) is not None:
        outer_samples, (outer_body, *_) = survey_scan(outer)
        if outer_body.is_spheroid():  # Or else it is a box around the fruit.
            scan, samples, body = outer, outer_samples, outer_body
    axis_frame = body.upright_frame()
    spheroid = body.is_spheroid()
    if center == "centroid":
        body = fit_body(samples, surface_centroid(scan))
    if roi is None:
        grid = Grid.whole(body.center, axis_frame, delta)
    else:
        grid = Grid.band(body.center, roi, delta)

    # Filters distort a band's last rows. The two overlapping views give those rows no weight.
    wider, own = grid.widened(0 if roi is None else 8)
    shell = wider.shell(body)
    find_skin = mesh_skin if len(scan.faces) else cloud_skin
    skin = _patch(find_skin(scan, wider, shell, body.size, "color" in channels), shell, wider)
    images = {k: v for group in channels for k, v in GROUPS[group](skin, shell, wider).items()}

    def stacked(views: np.ndarray) -> np.ndarray:
        return views[:, own].reshape(-1, grid.columns)

    valid, radius = stacked(skin.valid), stacked(skin.radius) * np.float32(body.size)
    pixels, angles = grid.solid_angles(max(1, grid.columns // 120))
    areas = angles * stacked(shell)[tuple(pixels.T)] ** 2
    coverage = float(areas[valid[tuple(pixels.T)]].sum() / areas.sum())
    concerns = {
        Reason("several_fruit"): bool(others),
        Reason("not_spheroid"): not spheroid or body.enclosed < max(0.3, 0.7 * coverage),
        Reason("low_coverage", coverage): coverage < LEAST_COVERAGE,
        Reason("coarse"): skin.spacing > COARSEST,
        **{Reason("lost_color", cause): "color" in channels for cause in scan.lost_color},
    }
    color = (
        None if skin.color is None else np.dstack([stacked(c).astype(np.uint8) for c in skin.color])
    )
    return SurfaceMap(
        channels=np.array([stacked(image) for image in images.values()], np.float32),
        names=tuple(images),
        height=radius,
        valid=valid,
        wrap=True,
        geometry=SphericalGeometry(grid, body, radius, -axis_frame[2], skin.spacing),
        color=color,
        name=scan.name,
        coverage=coverage,
        concerns=tuple(reason for reason, applies in concerns.items() if applies),
    )


def _patch(skin: Skin, shell: np.ndarray, grid: Grid) -> Skin:
    """Continue the skin smoothly into its holes, so that filters see no cliff at their rims."""
    if skin.valid.all():
        return skin
    seen = skin.valid.astype(np.float32)
    support = grid.blur(seen, 2, sloped=False) + np.float32(1e-3)

    def extend(image: np.ndarray, rest: float) -> np.ndarray:
        guess = grid.blur(
            (image - np.float32(rest)) * seen, 2, sloped=False
        ) / support + np.float32(rest)
        return np.where(skin.valid, image, guess)

    radius = extend(skin.radius / shell, 1).clip(0.5, 2) * shell
    color = None if skin.color is None else np.array([extend(c, 128) for c in skin.color])
    return skin._replace(radius=radius, color=None if color is None else color.clip(0, 255))
