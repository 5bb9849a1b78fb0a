"""The page, driven in headless Chromium."""

import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from skachene import load_model, load_pretrained
from skachene.batch.job import Job
from skachene.io import FruitPath, load_labels, read_points, write_points
from skachene.metrics import evaluate
from skachene.report import Review, serve
from skachene.results.record import HEADER, Record, format_rows

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 60_000  # Milliseconds: WebGL runs in software here.


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page_3d(browser):
    """A page that must raise no error and ask nothing of the network."""
    with browser.new_context(viewport={"width": 1100, "height": 620}) as context:
        context.set_default_timeout(PATIENCE)
        faults, addresses = [], []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page()
    assert faults == []
    assert [a for a in addresses if not a.startswith(("http://127.0.0.1:", "data:"))] == []


@pytest.fixture
def page(page_3d):
    """The same in a browser without WebGL, where the map must still work. It is far quicker."""
    page_3d.context.add_init_script("""
        const get = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind === "2d" ? get.call(this, kind) : null;
        };
    """)
    return page_3d


def wait_for_fruit(page):
    expect(page.locator("#fruit")).to_have_attribute("aria-busy", "false")
    return page.locator("#tally").inner_text()


def visit(page, address):
    page.goto(address)
    return int(wait_for_fruit(page))


def click_map(page, across=0.5, down=0.02):
    """By default, on the cut calyx, where there is no achene."""
    box = page.locator("#map").bounding_box()
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])


def edit(page):
    """Click the map, and return the new count."""
    before = page.locator("#tally").inner_text()
    click_map(page)
    expect(page.locator("#tally")).not_to_have_text(before)
    return page.locator("#tally").inner_text()


def click_blue(page, pane):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator(pane).bounding_box()
    red, green, blue = np.array(Image.open(io.BytesIO(page.screenshot(clip=box))), int).T[:3]
    x, y = np.median(np.nonzero((blue > 120) & (red < 60) & (green < 60)), axis=1)
    page.mouse.click(box["x"] + x + 0.5, box["y"] + y + 0.5)


def test_a_click_lands_where_the_picture_shows_in_both_views(page_3d, start, tmp_path, labels):
    # A smooth egg in any pose, far from the origin, with one blue spot.
    page, egg = page_3d, trimesh.creation.icosphere(6)
    x, _, z = egg.vertices.T
    egg.vertices *= (1 + 0.12 * x**2 + 0.3 * z**2 - 0.1 * z**3)[:, None]
    spot = egg.vertices[np.argmax(egg.vertices @ [0.3, -1, 0.2])]
    is_blue = np.linalg.norm(egg.vertices - spot, axis=1) < 0.09
    egg.visual.vertex_colors = np.where(is_blue[:, None], [0, 0, 255], [220, 40, 40])
    pose = Rotation.random(random_state=1)
    egg.vertices = pose.apply(egg.vertices) * 20 + 1000
    spot = pose.apply(spot) * 20 + 1000
    egg.export(tmp_path / "egg.ply")
    review = start(tmp_path / "egg.ply")
    review.save(0, np.zeros((0, 3)), review.labels(0).scan, None)
    frame = np.array(review.fruit(0)["globe"]["frame"])

    def saved():
        page.click("#save")
        expect(page.locator("#state")).to_have_text("Saved")
        return read_points(labels / "egg.ply.csv")

    with serve(review, port=0) as address:
        assert visit(page, address) == 0
        if frame[1] @ (spot - 1000) > 0:  # The spot is at the back: half a turn brings it round.
            box = page.locator("#solid").bounding_box()
            page.mouse.move(box["x"] + 50, box["y"] + 200)
            page.mouse.down()
            page.mouse.move(box["x"] + 50 + box["height"] / 2, box["y"] + 200)
            page.mouse.up()
            expect(page.locator("#tally")).to_have_text("0")
        for adding, removing in [("#solid", "#map"), ("#map", "#solid")]:
            click_blue(page, adding)
            (point,) = saved()
            assert np.linalg.norm(point - spot) < 0.4  # 2% of the radius.
            click_blue(page, removing)
            assert len(saved()) == 0
            page.click("#map [data-zoom] >> nth=0")


def test_edits_undo_survive_a_reload_and_reach_training(page, start, scans, labels, model):
    with serve(start(), port=0) as address:
        found = visit(page, address)
        expect(page.locator("#trouble")).to_contain_text("no 3D view")
        edited = edit(page)
        page.reload()
        assert wait_for_fruit(page) == edited
        expect(page.locator("#state")).to_have_text("Unsaved")
        for key, count in [("Control+z", str(found)), ("Control+Shift+z", edited)]:
            page.keyboard.press(key)
            expect(page.locator("#tally")).to_have_text(count)
        page.click("#revert")
        expect(page.locator("#save-all")).to_be_hidden()
        page.click("#undo")
        assert not list(labels.glob("a/*"))
        page.click("#save-next")
        expect(page.locator("#name")).to_have_text("b/fruit.ply")
        wait_for_fruit(page)
        page.keyboard.press("Control+s")  # Saving without edits confirms the model's points.
        expect(page.locator("#summary")).to_contain_text("2 corrected")
    assert evaluate(load_model(model), *load_labels(scans, labels))["true"][0] == int(edited)

    with serve(start(scans / "a"), port=0) as address:
        assert visit(page, address) == int(edited)
        expect(page.locator("#state")).to_have_text("Saved")


def test_a_failed_save_is_shown_and_loses_nothing(page, start, labels):
    file = labels / "a/fruit.ply.csv"
    with serve(start()) as address:
        visit(page, address)
        edited = edit(page)
        write_points(file, np.ones((1, 3)))
        page.click("#save-next")
        expect(page.locator("#notice")).to_contain_text("another program")
        expect(page.locator("#name")).to_have_text("a/fruit.ply")
        assert len(read_points(file)) == 1
        file.unlink()
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("no longer running")
    expect(page.locator("#state")).to_have_text("Unsaved")

    with serve(start()) as address:
        assert visit(page, address) == int(edited)
        page.get_by_role("cell", name="b/fruit.ply").click()
        page.click("#save-all")
        expect(page.locator("#save-all")).to_be_hidden()
    assert len(read_points(file)) == int(edited)


def test_a_save_from_elsewhere_is_replaced_only_after_a_warning(page, start, labels):
    review = start()
    with serve(review, port=0) as address:
        visit(page, address)
        edited = edit(page)
        review.save(0, np.ones((1, 3)), review.labels(0).scan, None)
        page.click("#save")
        expect(page.locator("#notice")).to_contain_text("Another window")
        assert len(read_points(labels / "a/fruit.ply.csv")) == 1
        page.click("#save")
        expect(page.locator("#state")).to_have_text("Saved")
    assert len(read_points(labels / "a/fruit.ply.csv")) == int(edited)


def test_a_thousand_fruit_are_sorted_and_only_those_in_view_are_loaded(page, start, scans, model):
    folder, table = scans / "many", scans / "counts.csv"
    folder.mkdir()
    odd = "<img src=x onerror=alert(1)> é.ply"
    names = [f"{i}.ply" for i in range(999)] + [odd]
    lines = [HEADER]
    for i, name in enumerate(names):
        os.link(scans / "a/fruit.ply", folder / name)
        row = Job.create(model, None).failure(str(folder / name), "")[0].record.as_cells()
        row |= {"count": str(i), "agreement": "0.5" if i == 500 else "0.9"}
        row["status"] = "check: <b>dented</b>" if name == odd else "ok"
        lines.append(format_rows([Record.from_cells(row)]))
    table.write_text("".join(lines), encoding="utf-8")
    fetched = []
    page.on("request", lambda request: "/api/fruit/" in request.url and fetched.append(request))
    files = page.locator("tr[data-id] td:first-child")

    with serve(start(folder, counts=table), port=0) as address:
        page.route("**/api/labels/*", lambda route: None)  # Opening a fruit would recount it.
        page.goto(address)
        expect(files.first).to_have_text(odd)
        assert files.nth(1).inner_text() == "500.ply"
        assert page.locator("tr[data-id] td").nth(1).inner_text() == "<b>dented</b>"
        expect(page.locator("#name")).to_have_text(odd)
        assert page.locator("img, b").count() == 0
        page.click("th[data-sort=count]")
        expect(files.nth(2)).to_have_text("2.ply")
        page.click("th[data-sort=count]")
        page.locator("#scroller").evaluate("(element) => element.scrollTop = 1e6")
        expect(files.last).to_have_text("0.ply")
        assert files.count() < 40
        page.fill("#search", "123")
        expect(files).to_have_text(["123.ply"])
        page.select_option("#filter", "doubtful")
        expect(files).to_have_count(0)
    assert len(fetched) <= 2


def test_a_photograph_is_corrected_in_its_own_pixels(page, album, photos):
    review = Review("photos", "labels")
    review.count(n_jobs=1)
    with serve(review) as address:
        visit(page, address)
        expect(page.locator("#summary")).to_contain_text("5 fruit")
        page.get_by_text("tray.png#3").first.click()
        expect(page.locator("#name")).to_have_text("tray.png#3")
        before = int(wait_for_fruit(page))
        box = page.locator("#solid").bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.mouse.wheel(0, -600)
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#tally")).not_to_have_text(str(before))
        page.keyboard.press("Control+s")
        expect(page.locator("#state")).to_have_text("Saved")
        predicted = review.fruit(review.scans.index(FruitPath(Path("photos/tray.png"), 3)))
    saved = read_points("labels/tray.png#3.csv").tolist()
    (changed,) = set(map(tuple, saved)) ^ set(map(tuple, predicted["predicted"]))
    close = predicted["photo"]["views"]["close"]
    np.testing.assert_allclose(
        changed, np.add(close["corner"], np.divide(close["span"], 2)), atol=8
    )
    assert f",3,{len(saved)}," in review.table()
    with pytest.warns(UserWarning, match="no labels"):
        assert evaluate(load_pretrained("photo"), *load_labels("photos", "labels"))["f1"] > 0.98
