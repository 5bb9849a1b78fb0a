"""The page, driven in headless Chromium."""

import contextlib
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
PATIENCE = 30_000  # Milliseconds: WebGL runs in software here.
NO_WEBGL = """
    const get = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind) {
        return kind === "2d" ? get.call(this, kind) : null;
    };
"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextlib.contextmanager
def open_window(browser, has_webgl):
    """A page with its own storage, which must raise no error and ask nothing of the network."""
    with browser.new_context(viewport={"width": 1280, "height": 620}) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script("" if has_webgl else NO_WEBGL)
        faults, addresses = [], []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page()
    assert faults == []
    assert [a for a in addresses if not a.startswith(("http://127.0.0.1:", "data:", "blob:"))] == []


@pytest.fixture
def page_3d(browser):
    with open_window(browser, has_webgl=True) as page:
        yield page


@pytest.fixture
def page(browser):
    """Without WebGL, the map must still work. It is far quicker."""
    with open_window(browser, has_webgl=False) as page:
        yield page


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


def find_blue(page, pane):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator(pane).bounding_box()
    red, green, blue = np.array(Image.open(io.BytesIO(page.screenshot(clip=box))), int).T[:3]
    x, y = np.median(np.nonzero((blue > 120) & (red < 60) & (green < 60)), axis=1)
    return box["x"] + x + 0.5, box["y"] + y + 0.5


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def save(page, state="Saved"):
    page.click("#save")
    expect(page.locator("#state")).to_have_text(state)


def label_files(labels):
    return sorted(path.parent.name for path in labels.glob("[!.]*/*.csv"))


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
        save(page)
        return read_points(labels / "egg.ply.csv")

    with serve(review, port=0) as address:
        assert visit(page, address) == 0
        if frame[1] @ (spot - 1000) > 0:  # The spot is at the back: half a turn brings it round.
            box = page.locator("#solid").bounding_box()
            page.mouse.move(box["x"] + 50, box["y"] + 200)
            page.mouse.down()
            page.mouse.move(box["x"] + 50 + np.pi / 2 * (box["height"] - 40), box["y"] + 200)
            page.mouse.up()
            expect(page.locator("#tally")).to_have_text("0")
        for adding, removing in [("#solid", "#map"), ("#map", "#solid")]:
            page.mouse.click(*find_blue(page, adding))
            (point,) = saved()
            assert np.linalg.norm(point - spot) < 0.4  # 2% of the radius.
            page.mouse.click(*find_blue(page, removing))
            assert len(saved()) == 0
            page.click("#map [data-zoom] >> nth=0")

        page.mouse.move(*find_blue(page, "#solid"))
        page.mouse.wheel(0, -2000)
        before = np.array(find_blue(page, "#solid"))
        drag(page, before, np.add(before, [40, 0]))
        assert 25 < find_blue(page, "#solid")[0] - before[0] < 50  # The skin follows the pointer.
        assert page.locator("#tally").inner_text() == "0"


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
        expect(page.locator("#summary")).to_contain_text("2 of 2 fruit reviewed")
        expect(page.locator("#state")).to_have_text("Confirmed")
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


@pytest.mark.parametrize("gesture", ["double click", "held key"])
def test_one_gesture_saves_one_fruit(page, start, labels, gesture):
    with serve(start(), port=0) as address:
        visit(page, address)
        page.hover("#save-next")
        page.keyboard.down("Control")
        for count in 1, 2:  # The second comes when the next fruit is ready to be saved.
            if gesture == "held key":
                page.keyboard.down("Enter")
            else:
                page.mouse.down(click_count=count)
                page.mouse.up(click_count=count)
            expect(page.locator("#name")).to_have_text("b/fruit.ply")
            wait_for_fruit(page)
        assert page.locator("#save").is_enabled()
        expect(page.locator("#state")).to_have_text("Not reviewed")
    assert label_files(labels) == ["a"]


def test_a_save_is_taken_back_after_a_reload(page, start, labels):
    with serve(start(), port=0) as address:
        found = visit(page, address)
        edited = edit(page)
        save(page)
        page.reload()
        assert wait_for_fruit(page) == edited
        page.click("#unreview")
        expect(page.locator("#state")).to_have_text("Not reviewed")
        expect(page.locator("#tally")).to_have_text(str(found))
        expect(page.locator("#summary")).to_contain_text("0 of 2")
        assert label_files(labels) == []
        page.click("#undo")
        expect(page.locator("#tally")).to_have_text(edited)


@pytest.mark.parametrize("choice", ["mine", "theirs"])
def test_two_browsers_need_a_choice(page, browser, start, labels, choice):
    with serve(start(), port=0) as address, open_window(browser, has_webgl=False) as other:
        visit(page, address)
        counts = {"theirs": visit(other, address), "mine": int(edit(page))}
        save(other, "Confirmed")
        page.dblclick("#save")
        for _ in range(2):
            for side, count in counts.items():
                expect(page.locator(f"#{side}")).to_contain_text(f"{count} achenes")
            expect(page.locator("#conflict")).to_be_visible()
            page.keyboard.press("Control+s")
            page.reload()
            wait_for_fruit(page)
        assert len(read_points(labels / "a/fruit.ply.csv")) == counts["theirs"]
        page.click(f"#keep-{choice}")
        expect(page.locator("#state")).to_have_text("Saved" if choice == "mine" else "Confirmed")
        assert int(wait_for_fruit(page)) == counts[choice]
    assert len(read_points(labels / "a/fruit.ply.csv")) == counts[choice]


def test_undo_outlasts_a_revert_and_a_slow_save(page, start, labels):
    with serve(start(), port=0) as address:
        found = visit(page, address)
        edited = edit(page)
        page.click("#revert")
        for key, name in [("ArrowDown", "b/fruit.ply"), ("ArrowUp", "a/fruit.ply")]:
            page.keyboard.press(key)
            expect(page.locator("#name")).to_have_text(name)
            wait_for_fruit(page)
        page.click("#undo")
        expect(page.locator("#tally")).to_have_text(edited)

        held = []
        page.route("**/api/labels/0", lambda route: held.append(route))
        page.click("#save")
        page.click("#undo")
        expect(page.locator("#tally")).to_have_text(str(found))
        held.pop().continue_()
        expect(page.locator("#save")).to_be_enabled()
        expect(page.locator("#state")).to_have_text("Unsaved")
        page.click("#redo")
        expect(page.locator("#state")).to_have_text("Saved")
    assert len(read_points(labels / "a/fruit.ply.csv")) == int(edited)


def test_each_cultivar_saves_and_their_parent_shows_all(page, start, scans):
    counts = []
    for name in "ab":
        with serve(start(scans / name), port=0) as address:
            visit(page, address)
            counts.append(edit(page))
            save(page)
    review = start()
    review.count()
    with serve(review, port=0) as address:
        visit(page, address)
        page.click("th[data-sort=file]")
        expect(page.locator("td.saved")).to_have_text(counts)


def test_the_download_says_what_it_lacks_and_the_page_says_when_it_is_dead(page, start):
    review, warnings = start(), []
    page.on("dialog", lambda dialog: warnings.append(dialog.message) or dialog.accept())
    with serve(review, port=0) as address:
        visit(page, address)
        edit(page)
        review.fruit(1)
        expect(page.locator("#summary")).not_to_contain_text("still to count")
        with page.expect_download() as download:
            page.click("#download")
        assert Path(download.value.path()).read_text("utf-8-sig") == review.table()
        assert len(warnings) == 1 and "1 fruit have unsaved edits" in warnings[0]
        review.count()
    expect(page.locator("#trouble")).to_contain_text("no longer running")
    page.click("#download")
    expect(page.locator("#trouble")).to_contain_text("Nothing was downloaded")


def test_a_download_during_counting_warns(page, start):
    warnings = []
    page.on("dialog", lambda dialog: warnings.append(dialog.message) or dialog.dismiss())
    with serve(start(), port=0) as address:
        page.route("**/api/fruit/1", lambda route: None)
        visit(page, address)
        page.click("#download")
    assert len(warnings) == 1 and "not counted yet" in warnings[0]


def test_unsaved_edits_are_there_on_another_port(page, start):
    with serve(start(), port=0) as first:
        visit(page, first)
        with page.expect_response("**/api/drafts/*"):
            edited = edit(page)
        with serve(start(), port=0) as second:
            assert visit(page, second) == int(edited)
            expect(page.locator("#state")).to_have_text("Unsaved")


def test_the_most_doubtful_opens_and_progress_shows(page, start, scans, model):
    long = "Elsanta × Albion 2026 harvest 3 block 12 plant 7 fruit {}.ply"
    reason = "check: only 61% of the skin could be read, so the total's interval is wide"
    folder, table, lines = scans / "many", scans / "counts.csv", [HEADER]
    folder.mkdir()
    for number, status in enumerate(["ok", reason, reason, reason]):
        os.link(scans / "a/fruit.ply", path := folder / long.format(number))
        row = Job.create(model, None).failure(str(path), "")[0].record.as_cells()
        lines.append(format_rows([Record.from_cells(row | {"model_count": "9", "status": status})]))
    table.write_text("".join(lines), encoding="utf-8")
    with serve(start(folder, counts=table), port=0) as address:
        visit(page, address)
        expect(page.locator("#name")).to_have_text(long.format(1))
        is_whole = "c => c.scrollWidth <= c.clientWidth && c.scrollHeight <= c.clientHeight"
        assert page.locator("td, #name, #status").evaluate_all(f"all => all.every({is_whole})")
        page.click("th[data-sort=file]")
        page.select_option("#filter", "unchecked")
        save(page, "Confirmed")
        page.keyboard.press("ArrowDown")
        for done, number in enumerate([2, 3, 0], 1):
            expect(page.locator("#name")).to_have_text(long.format(number))
            expect(page.locator("#summary")).to_contain_text(f"{done} of 4 fruit reviewed")
            wait_for_fruit(page)
            page.click("#save-next")
        expect(page.locator("#done")).to_contain_text("All done")
        expect(page.locator("#summary")).to_have_text("4 of 4 fruit reviewed")


def test_a_removed_mark_returns_and_an_area_is_cleared(page, start):
    review = start()
    with serve(review, port=0) as address:
        page.route("**/api/fruit/0", lambda route: route.fulfill(json=fruit))
        fruit = review.fruit(0)
        frame, center = np.array(fruit["globe"]["frame"]), np.array(fruit["globe"]["center"])
        # A row of rings that overlap, round the equator.
        radius = np.linalg.norm(fruit["predicted"][0] - center)
        rays = [np.cos(a) * frame[0] + np.sin(a) * frame[1] for a in np.arange(0, 2 * np.pi, 0.04)]
        fruit["predicted"] = (center + radius * np.array(rays)).tolist()
        fruit["unsure"] = [False] * len(rays)
        found = visit(page, address)
        for count in found - 1, found:
            click_map(page, down=0.5)
            expect(page.locator("#tally")).to_have_text(str(count))
        expect(page.locator("#state")).to_have_text("Not reviewed")

        box = page.locator("#map").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.keyboard.down("Shift")
        drag(page, (x - box["width"] / 4, y - 30), (x + box["width"] / 4, y + 30))
        page.keyboard.up("Shift")
        assert 0.3 < int(page.locator("#tally").inner_text()) / found < 0.6
        page.click("#undo")
        expect(page.locator("#tally")).to_have_text(str(found))


def test_the_view_is_reset(page, start):
    def picture():
        page.evaluate("new Promise((done) => requestAnimationFrame(done))")
        return page.locator("#map .skin").evaluate("(canvas) => canvas.toDataURL()")

    with serve(start(), port=0) as address:
        visit(page, address)
        before = picture()
        page.click("#map [data-zoom] >> nth=0")
        assert picture() != before
        page.keyboard.press("r")
        assert picture() == before


def test_a_thousand_fruit_are_sorted_and_only_the_open_one_is_loaded(page, start, scans, model):
    folder, table = scans / "many", scans / "counts.csv"
    folder.mkdir()
    odd = "<img src=x onerror=alert(1)> é.ply"
    names = [f"{i}.ply" for i in range(999)] + [odd]
    lines = [HEADER]
    for i, name in enumerate(names):
        os.link(scans / "a/fruit.ply", folder / name)
        row = Job.create(model, None).failure(str(folder / name), "")[0].record.as_cells()
        row |= {"model_count": str(i), "agreement": "0.5" if i == 500 else "0.9"}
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
        assert page.locator("img, #list b, .heading b").count() == 0
        page.click("th[data-sort=count]")
        expect(files.nth(2)).to_have_text("2.ply")
        page.click("th[data-sort=count]")
        page.locator("#scroller").evaluate("(element) => element.scrollTop = 1e6")
        expect(files.last).to_have_text("0.ply")
        page.fill("#search", "123")
        expect(files).to_have_text(["123.ply"])
        page.select_option("#filter", "doubtful")
        expect(files).to_have_count(0)
        page.fill("#search", "DENTED  e.ply img")
        expect(files).to_have_text([odd])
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
