"""One scan to one surface map."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from skachene.io.scan import Scan
from skachene.numerics.memory import keep_freed_memory
from skachene.numerics.threads import map_threads, serial_blas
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


@serial_blas
def project_scan(
    scan: Scan,
    *,
    delta: float,
    roi: tuple[float, float] | None,
    channels: Sequence[str],
    center: str,
) -> SurfaceMap:
    """Project a scan. `SphericalProjector` describes the parameters."""
    keep_freed_memory()
    survey = survey_scan(scan)
    if has_others := len(survey.bodies) > 1:
        scan = scan.select(np.flatnonzero(find_owners(scan, survey.bodies) == 0))
        scan = replace(scan, is_one_fruit=True)
        survey = survey_scan(scan)
    if (outer := without_inner_wall(scan, survey.bodies[0], survey.area)) is not None:
        outer_survey = survey_scan(outer)
        if outer_survey.bodies[0].is_spheroid():  # Or else it is a box around the fruit.
            scan, survey = outer, outer_survey
    body = survey.bodies[0]
    axis_frame = body.upright_frame()
    spheroid = body.is_spheroid()
    if center == "centroid":
        body = fit_body(survey.samples, surface_centroid(scan))
    if roi is None:
        grid = Grid.whole(body.center, axis_frame, delta)
    else:
        grid = Grid.band(body.center, roi, delta)

    # Filters distort a band's last rows. The two overlapping views give those rows no weight.
    wider, own = grid.widened(0 if roi is None else 8)
    shell = wider.shell(body)
    find_skin = mesh_skin if len(scan.faces) else cloud_skin
    skin = find_skin(scan, wider, shell, body.size, "color" in channels)

    def draw(view: int) -> tuple[Skin, dict[str, np.ndarray]]:
        at = slice(view, view + 1)
        alone = shell[at], replace(wider, frames=wider.frames[at])
        color = None if skin.color is None else skin.color[:, at]
        part = _patch(Skin(skin.radius[at], skin.valid[at], color, skin.spacing), *alone)
        return part, {k: v for group in channels for k, v in GROUPS[group](part, *alone).items()}

    def stacked(views: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate([view.reshape(-1, grid.columns)[own] for view in views])

    parts, images = zip(*map_threads(draw, range(len(shell))), strict=True)
    valid = stacked(skin.valid)
    radius = stacked(part.radius for part in parts) * np.float32(body.size)
    pixels, angles = grid.solid_angles(max(1, grid.columns // 120))
    areas = angles * stacked(shell)[tuple(pixels.T)] ** 2
    coverage = float(areas[valid[tuple(pixels.T)]].sum() / areas.sum())
    concerns = {
        Reason("several_fruit"): has_others,
        Reason("not_spheroid"): not spheroid or body.enclosed < max(0.3, 0.7 * coverage),
        Reason("low_coverage", coverage): coverage < LEAST_COVERAGE,
        Reason("coarse"): skin.spacing > COARSEST,
        **{Reason("lost_color", cause): "color" in channels for cause in scan.lost_color},
    }
    color = None
    if skin.color is not None:
        color = np.dstack([stacked(p.color[c].astype(np.uint8) for p in parts) for c in range(3)])
    layers = stacked(view[name] for name in images[0] for view in images)
    return SurfaceMap(
        channels=layers.astype(np.float32, copy=False).reshape(-1, *valid.shape),
        names=tuple(images[0]),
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
