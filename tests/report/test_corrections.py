import errno
import os

import numpy as np
import pytest

from skachene import InputError
from skachene.io import load_labels, name_scans, write_points
from skachene.report.corrections import Corrections, NewerLabelsError

POINTS = np.random.default_rng(0).normal(1e6, 10, (5, 3))


def reopen(labels, scans):
    return Corrections(labels, name_scans(scans))


def save(corrections, scan, points):
    before = corrections.read(scan)
    return corrections.write(scan, points, before.scan, before.version)


def test_training_reads_every_digit_and_keeps_namesakes_apart(scans, labels):
    corrections = reopen(labels, scans)
    save(corrections, scans / "a/fruit.ply", POINTS)
    save(corrections, scans / "b/fruit.ply", POINTS[:0])
    paths, keypoints = load_labels(scans, labels)
    assert paths == [scans / "a/fruit.ply", scans / "b/fruit.ply"]
    assert np.array_equal(keypoints[0], POINTS)
    assert keypoints[1].shape == (0, 3)


def test_a_later_review_shows_and_replaces_its_own_file(scans, labels):
    scan = scans / "a/fruit.ply"
    save(reopen(labels, scans), scan, POINTS)
    later = reopen(labels, scans)
    assert np.array_equal(later.read(scan).points, POINTS)
    save(later, scan, POINTS[:2])
    assert len(later.read(scan).points) == 2


def test_a_review_of_a_subfolder_keeps_to_the_same_file(scans, labels):
    scan = scans / "a/fruit.ply"
    save(reopen(labels, scans), scan, POINTS)
    save(reopen(labels, scans / "a"), scan, POINTS[:2])
    assert len(reopen(labels, scans).read(scan).points) == 2
    assert not (labels / "fruit.ply.csv").exists()


@pytest.mark.parametrize("name", ["a/fruit.ply.csv", "a/fruit.csv", "a/FRUIT.txt"])
def test_another_tools_file_is_shown_and_left_until_it_is_moved(scans, labels, name):
    scan = scans / "a/fruit.ply"
    (labels / "a").mkdir(parents=True)
    (labels / name).write_text("X;Y;Z\n1,5;2;3\n")
    corrections = reopen(labels, scans)
    assert corrections.read(scan).points.tolist() == [[1.5, 2, 3]]
    with pytest.raises(InputError, match="move that file"):
        save(corrections, scan, POINTS)
    assert [file.read_text() for file in (labels / "a").iterdir()] == ["X;Y;Z\n1,5;2;3\n"]

    (labels / name).unlink()
    save(corrections, scan, POINTS)
    assert np.array_equal(corrections.read(scan).points, POINTS)


@pytest.mark.parametrize("addition", ["7,8,9\n", "my notes\n"])
def test_a_file_edited_by_hand_is_no_longer_ours(scans, labels, addition):
    scan, file = scans / "a/fruit.ply", labels / "a/fruit.ply.csv"
    corrections = reopen(labels, scans)
    save(corrections, scan, POINTS)
    file.write_text(edited := file.read_text() + addition)
    with pytest.raises(InputError, match=r"fruit\.ply\.csv"):
        save(corrections, scan, POINTS[:2])
    assert file.read_text() == edited


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_namesakes_from_separate_reviews_each_keep_their_labels(scans, labels, order):
    own = {"a": POINTS, "b": POINTS[:2]}
    for name in order:
        corrections = reopen(labels, scans / name)
        assert corrections.read(scans / name / "fruit.ply").points is None
        save(corrections, scans / name / "fruit.ply", own[name])
    for name in order:
        for root in scans, scans / name:
            found = reopen(labels, root).read(scans / name / "fruit.ply")
            assert np.array_equal(found.points, own[name]) and not found.obstacle
    assert [len(points) for points in load_labels(scans, labels)[1]] == [5, 2]
    with pytest.warns(UserWarning, match="made on another scan"):
        assert [len(points) for points in load_labels(scans / "b", labels)[1]] == [2]


def test_a_save_can_be_taken_back_but_not_a_newer_one(scans, labels):
    scan, corrections = scans / "a/fruit.ply", reopen(labels, scans)
    old, content = save(corrections, scan, POINTS), corrections.read(scan).scan
    new = save(corrections, scan, POINTS[:2])
    with pytest.raises(NewerLabelsError):
        corrections.remove(scan, content, old)
    corrections.remove(scan, content, new)
    assert reopen(labels, scans).read(scan).points is None


def test_labels_of_other_scans_are_no_obstacle(scans, labels):
    write_points(labels / "last year.csv", POINTS)
    corrections = reopen(labels, scans)
    save(corrections, scans / "a/fruit.ply", POINTS)
    assert (labels / "a/fruit.ply.csv").is_file()


def test_a_newer_save_is_not_replaced_unawares(scans, labels):
    scan = scans / "a/fruit.ply"
    corrections = reopen(labels, scans)
    opened = corrections.read(scan)
    version = save(corrections, scan, POINTS)
    with pytest.raises(NewerLabelsError):
        corrections.write(scan, POINTS[:2], opened.scan, opened.version)
    assert corrections.write(scan, POINTS, opened.scan, opened.version) == version


def test_edits_do_not_pass_to_a_changed_scan(scans, labels):
    scan = scans / "a/fruit.ply"
    corrections = reopen(labels, scans)
    opened = corrections.read(scan)
    scan.write_bytes((scans / "b/fruit.ply").read_bytes())
    with pytest.raises(InputError, match="scan has changed"):
        corrections.write(scan, POINTS, opened.scan, opened.version)


def test_a_full_disk_keeps_the_earlier_file_ours(scans, labels, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    scan = scans / "a/fruit.ply"
    corrections = reopen(labels, scans)
    save(corrections, scan, POINTS)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fail)
        save(corrections, scan, POINTS[:2])
    assert np.array_equal(corrections.read(scan).points, POINTS)
    assert not corrections.read(scan).obstacle
