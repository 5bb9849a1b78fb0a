"""The shipped models on photographs and stacks."""

import json
import pickle

import cv2
import numpy as np
import pytest
import skimage.data
from matplotlib.path import Path as Polygon
from PIL import Image
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skachene import (
    FruitFinder,
    InputError,
    NMSCounter,
    detect,
    load_pretrained,
    predict_keypoints,
    split_fruit,
)
from skachene.datasets import make_fruit_stacks, make_strawberry_stacks, simulate_photo
from skachene.io import FruitPath
from skachene.metrics import evaluate, match_points, point_scores
from skachene.photographs import outlines
from skachene.pretrained import PRETRAINED
from skachene.results.status import Status
from skachene.traits import measure, trait_table


@pytest.fixture(scope="module")
def model():
    return load_pretrained("photo")


def codes(found):
    assert Status.parse(found.status).reasons == found.reasons
    return [reason.code for reason in Status.parse(found.status).reasons]


def f1(true, points, radius=5):
    return point_scores([true], [points], radius)["f1"]


def test_a_fruit_is_counted_and_measured(model, photos):
    (found,), (fruit,) = detect(model, [photos[0].image]), photos[0].fruit
    traits = measure(found, units=0.1)
    assert found.status == "ok" and f1(fruit.points, found.points) > 0.93
    assert traits["total"] == pytest.approx(fruit.total, rel=0.15)
    assert traits["total_low"] < traits["total"] < traits["total_high"]
    assert traits["length"] == pytest.approx(0.1 * fruit.length, rel=0.04)
    assert traits["width"] == pytest.approx(0.1 * fruit.width, rel=0.04)
    assert 0.3 < found.coverage <= 0.5 and np.isnan(traits["volume"])


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image / 255,
        lambda image: image.astype(np.float32),
        lambda image: image.astype(np.uint16) * 257,
        lambda image: np.dstack([image, np.full_like(image[..., 0], 255)]),
    ],
)
def test_the_type_of_the_pixels_changes_nothing(model, photos, form):
    one, other = predict_keypoints(model, [photos[0].image, form(photos[0].image)])
    np.testing.assert_array_equal(one, other)


def test_points_are_in_the_upright_image(model, photos, tmp_path):
    image, exif = Image.fromarray(np.rot90(photos[0].image)), Image.Exif()
    exif[274] = 6
    image.save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert f1(photos[0].points, predict_keypoints(model, [tmp_path / "a.jpg"])[0]) > 0.93


def test_a_small_fruit_in_24_megapixels(model, photos):
    zoom = 100 / photos[0].fruit[0].radius
    small = cv2.resize(photos[0].image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    image = cv2.copyMakeBorder(small, 3000, 700, 1500, 4100, cv2.BORDER_REPLICATE)
    (points,) = predict_keypoints(model, [image])
    assert f1(photos[0].points * zoom + [3000, 1500], points, 4) > 0.9


def test_a_tray_is_split_in_reading_order(model, photos, album):
    fruit = split_fruit("photos/tray.png")
    assert [part.name for part in fruit] == [f"photos/tray.png#{n}" for n in (1, 2, 3, 4)]
    for found, true in zip(detect(model, fruit), photos[1].fruit, strict=True):
        assert f1(true.points, found.points) > 0.88
    third, whole = detect(model, [FruitPath("photos/tray.png", 3), "photos/tray.png"])
    np.testing.assert_array_equal(third.points, detect(model, fruit[2:3])[0].points)
    assert "several_fruit" in codes(whole)
    assert trait_table(model, [photos[1].image])["fruit"].tolist() == [1, 2, 3, 4]
    with pytest.raises(InputError, match=r"tray\.png#5: there is no such fruit"):
        detect(model, [FruitPath("photos/tray.png", 5)])


def test_another_radius_gives_the_right_count_or_a_refusal(photos):
    model = load_pretrained("photo").set_params(find__radius=170)
    assert model.predict([photos[0].image])[0] == pytest.approx(len(photos[0].points), rel=0.08)
    with pytest.raises(InputError, match=r"sample 0: .*radius=50, .*fitted at radius=105"):
        model.set_params(find__radius=50).predict([photos[0].image])


def test_too_many_fruit_are_refused(photos, monkeypatch):
    monkeypatch.setattr(outlines, "MAX_FRUIT", 3)
    with pytest.raises(InputError, match="limit of 3 fruit"):
        split_fruit(photos[1].image)


def spoil(photo, code):
    image, (fruit,) = photo.image.copy(), photo.fruit
    row, column = fruit.center.astype(int)
    if code == "small":
        return cv2.resize(image, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    if code == "blurred":
        return cv2.GaussianBlur(image, (0, 0), fruit.radius / 35)
    if code == "cut_off":
        return image[:, : column + int(fruit.radius / 2)]
    if code == "burnt_out":
        spot = cv2.circle(
            np.zeros(image.shape), (column, row), int(fruit.radius / 2), (1, 1, 1), -1
        )
        return (image + 400 * cv2.GaussianBlur(spot, (0, 0), 15)).clip(0, 255).astype(np.uint8)
    return cv2.circle(image, (column, row + 160), 175, (70, 120, 50), -1)


@pytest.mark.parametrize("code", ["small", "blurred", "burnt_out", "cut_off", "covered"])
def test_a_poor_photograph_gets_its_reason(model, photos, code):
    (found,) = detect(model, [spoil(photos[0], code)])
    assert code in codes(found)
    if code in ("cut_off", "covered"):
        assert np.isnan([measure(found)[name] for name in ("total", "length", "width")]).all()


def test_a_close_up_of_skin_is_counted():
    stacks, keypoints = make_strawberry_stacks(2, n_frames=12, random_state=0)
    for found, true in zip(detect(load_pretrained("stack"), stacks), keypoints, strict=True):
        assert "cut_off" in codes(found) and f1(true, found.points) > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (300, 200, 3)])
def test_a_blank_picture_has_no_fruit(model, shape):
    (found,) = detect(model, [np.zeros(shape, np.uint8)])
    assert (found.count, found.coverage, codes(found)) == (0, 0, ["no_fruit"])
    assert np.isnan(measure(found)["density"])


def test_other_things_are_never_ok(model):
    images = [getattr(skimage.data, name)() for name in ("coins", "coffee", "astronaut")]
    images += [simulate_photo(seed, "bare", size=(400, 400)).image for seed in range(5)]
    assert all(found.reasons for image in images for found in detect(model, split_fruit(image)))


def test_labels_on_a_fruit_that_was_not_found_count_as_missed(model, photos):
    result = evaluate(model, [np.zeros_like(photos[0].image)], [photos[0].points])
    assert (result["mae"], result["recall"]) == (len(photos[0].points), 0)


def test_a_stack_is_counted_in_the_unit_of_its_pixels():
    (stack,), (true,) = make_fruit_stacks(n_frames=9, noise_variance=4e-4, random_state=0)
    model = load_pretrained("stack").set_params(focus__pixel_size=0.1)
    (found,) = detect(pickle.loads(pickle.dumps(model)), [stack])
    assert found.status == "ok" and f1(true, found.points) > 0.9
    assert 20 < measure(found, "mm")["width"] < 35


@pytest.mark.filterwarnings("ignore::skachene.errors.CountWarning")
def test_the_finder_is_searched_like_any_step(photos):
    model = make_pipeline(FruitFinder(), NMSCounter())
    search = GridSearchCV(model, {"fruitfinder__radius": [20, 140]}, cv=2)
    search.fit([photos[0].image] * 2, [photos[0].points] * 2)
    assert search.best_params_ == {"fruitfinder__radius": 140}


@pytest.mark.parametrize("name", ["fresa_240", "fresa_345", "input", "train_321"])
def test_real_photographs(model, shared_data, name):
    path = shared_data / f"photos/labelled/{name}.jpg"
    truth = json.loads(path.with_suffix(".json").read_text())
    points = np.concatenate([found.points for found in detect(model, split_fruit(path))])
    labels, zone = np.array(truth["achenes"]), Polygon(truth["zone"]).contains_points
    i, j = match_points(labels, points)
    assert zone(labels[i]).sum() >= 0.95 * zone(labels).sum()
    assert zone(points[j]).sum() >= 0.95 * zone(points).sum()


def test_the_shipped_weights_stay_under_10_megabytes():
    assert sum(file.stat().st_size for file in PRETRAINED.parent.glob("*.safetensors")) < 10**7
