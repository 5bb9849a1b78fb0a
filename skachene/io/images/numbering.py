"""Which of a folder's images are the frames of a stack, and in what order."""

import os
import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.images.read import IMAGE_SUFFIXES

MIN_FRAMES = 3  # A peak needs a frame on each side.

# A hyphen is a minus sign only where it cannot be the separator, as in "z_-5" but not "img-5".
_NUMBER = re.compile(r"((?:(?<![^_ =(])-)?[0-9]+(?:\.[0-9]+)?)")
_TIME = re.compile(r"(?<![0-9])(?!000)[012][0-9]([-_.: ]?)[0-5][0-9]\1[0-5][0-9](?![0-9])")


def list_images(folder: Path) -> list[Path]:
    """The visible images in a folder, in name order."""
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in files if path.suffix.lower() in IMAGE_SUFFIXES)


def find_frames(folder: str | os.PathLike[str]) -> tuple[list[Path], list[Path], str | None]:
    """A folder's numbered sequence, its other images, and the name after which numbers skip.

    The sequence is the images whose names differ only in their numbers. Where that leaves doubt
    about which images are frames, `InputError` names the files in question.
    """
    return _find_sequence(list_images(Path(folder)), os.fspath(folder))


def order_frames(files: list[Path], name: str) -> tuple[list[Path], list[Path], str | None]:
    """Like `find_frames` for files that a wildcard put in alphabetical order: 1, 10, 11, 2.

    Any other list is taken as it is.
    """
    names, folder = [file.name for file in files], files[0].parent
    # Most locales ignore punctuation, and some letter case.
    keys = str, str.casefold, lambda text: re.sub(r"[\W_]", "", text.casefold())
    is_alphabetical = any(names == sorted(names, key=key) for key in keys)
    if not is_alphabetical or any(file.parent != folder for file in files):
        return files, [], None
    patterns = Counter(tuple(_NUMBER.split(file.stem.casefold())[::2]) for file in files)
    pattern, most = patterns.most_common(1)[0]
    if len(pattern) < 2 or most < MIN_FRAMES:
        return files, [], None
    if len(patterns) == 1:
        with suppress(InputError):  # Odd numbers are the user's own choice of frames.
            return _find_sequence(files, name)
        return sorted(files, key=lambda file: [*map(float, _NUMBER.findall(file.stem))]), [], None
    suffixes = {file.suffix for file in files}
    is_all = files[0].exists() and set(files) == {
        f for f in list_images(folder) if f.suffix in suffixes
    }
    return _find_sequence(files, name) if is_all and most > len(files) / 2 else (files, [], None)


def _find_sequence(images: list[Path], name: str) -> tuple[list[Path], list[Path], str | None]:
    groups: dict[tuple[str, ...], list[tuple[tuple[float, ...], Path]]] = defaultdict(list)
    for path in images:
        parts = _NUMBER.split(path.stem.casefold())
        if len(parts) > 1:
            groups[tuple(parts[::2])].append((tuple(map(float, parts[1::2])), path))
    if not groups:
        raise InputError(f"{name}: holds no numbered images ({', '.join(IMAGE_SUFFIXES)}).")
    sequence, *others = sorted(map(sorted, groups.values()), key=len, reverse=True)
    if others and len(others[0]) >= MIN_FRAMES:
        raise _two_sequences(name, sequence[0][1], others[0][0][1])
    # A camera's counter runs from 9999 to 0001.
    if sequence[-1][0][-1] == 9999 and sequence[0][0][-1] <= 1:
        sequence = sorted(((*n[:-1], n[-1] + 9999 * (n[-1] < 5000)), path) for n, path in sequence)
    frames = [path for _, path in sequence]
    gap = _check_numbering(np.array([numbers for numbers, _ in sequence]), frames, name)
    return frames, sorted(set(images) - set(frames)), gap


def _check_numbering(numbers: np.ndarray, frames: list[Path], name: str) -> str | None:
    """Refuse ``(Z, fields)`` sorted numbers that repeat, start again or leap; name a small gap."""
    steps = np.diff(numbers, axis=0)
    for step, (one, other) in zip(steps, pairwise(frames), strict=True):
        if not step.any():
            raise InputError(f"{name}: {one.name} and {other.name} have the same number.")
    varying = np.flatnonzero(steps.any(axis=0))
    if len(varying) > 1 and not _TIME.search(frames[0].stem) and not steps[:, varying[0]].all():
        # Such as s1_z1, s1_z2, s2_z1, s2_z2, and unlike f1_z30, f2_z20, where one field is enough.
        raise _two_sequences(name, frames[0], frames[np.flatnonzero(steps[:, varying[0]])[0] + 1])
    if len(varying) != 1:
        return None
    gaps = steps[:, varying[0]]
    if _TIME.search(frames[0].stem) and gaps.max() < 10**4:  # 125959 is followed by 130000.
        return None
    if gaps.max() > 50 * np.median(gaps):
        one, other = frames[gaps.argmax()], frames[gaps.argmax() + 1]
        raise InputError(
            f"{name}: the numbers leap from {one.name} to {other.name}. Move away what is not a "
            "frame, or list the frames in order."
        )
    skips = gaps > 1.5 * np.median(gaps)
    return frames[skips.argmax()].name if skips.any() else None


def _two_sequences(name: str, one: Path, other: Path) -> InputError:
    return InputError(
        f"{name}: holds more than one numbered sequence, such as {one.name} and {other.name}. "
        "Keep one stack a folder, or list the frames in order."
    )
