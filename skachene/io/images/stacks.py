"""Find the frames of a focal stack, and read them one at a time or all at once."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.images.numbering import MIN_FRAMES, find_frames, order_frames
from skachene.io.images.pixels import as_image, white_level
from skachene.io.images.read import TIFF_SUFFIXES, decode_image, tiff_pages

MAX_FRAMES = 2000
MIN_SIDE = 8

_IN_MEMORY_BYTES = 2**31


class Stack:
    """A focal stack whose frames are decoded on demand, so that it need not fit in memory.

    Attributes
    ----------
    name : str
        What messages call the stack.
    labels : list of str
        What messages call each frame.
    shape : tuple of int
        ``(Z, H, W)`` or ``(Z, H, W, 3)``.
    dtype : numpy.dtype
        The type of the stored pixels.
    skipped : list of Path
        Images in the stack's folder that are not part of its numbered sequence.
    gap : str or None
        The file after which the folder's numbers first skip, if they do.
    """

    def __init__(
        self,
        name: str,
        frames: Sequence[tuple[str, Callable[[], np.ndarray]]],
        skipped: Sequence[Path] = (),
        gap: str | None = None,
    ) -> None:
        _check_length(len(frames), name)
        self.name, self.skipped, self.gap = name, list(skipped), gap
        self.labels, self._readers = [label for label, _ in frames], [read for _, read in frames]
        self._first = self._readers[0]()
        self.shape, self.dtype = (len(frames), *self._first.shape), self._first.dtype
        if min(self.shape[1:3]) < MIN_SIDE:
            raise InputError(
                f"{name}: frames of {_describe(self._first)} are too small; the least is "
                f"{MIN_SIDE} x {MIN_SIDE}. A stack's shape is (frames, rows, columns[, 3])."
            )

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[np.ndarray]:
        """Decode each frame in turn, with its stored type and values."""
        with ThreadPoolExecutor(1) as decoder:  # The next frame is decoded while this one is used.
            frame = self._first
            for label, read in zip(self.labels[1:], self._readers[1:], strict=True):
                upcoming = decoder.submit(read)
                yield frame
                frame = upcoming.result()
                if _describe(frame) != _describe(self._first):
                    raise InputError(
                        f"{label}: is {_describe(frame)}, but {self.labels[0]} is "
                        f"{_describe(self._first)}."
                    )
            yield frame


def read_stack(source: Any, name: str | None = None) -> np.ndarray:
    """Read a whole focal stack.

    Parameters
    ----------
    source : path-like, list of paths, or array of shape (Z, H, W[, C])
        A folder of numbered images, a multi-page TIFF, image files in order, or the frames
        themselves. In a folder, images outside the numbered sequence are left out. Numbered
        files in alphabetical order, as from a wildcard, are put in the order of their numbers.
    name : str, optional
        What messages call a stack that has no path.

    Returns
    -------
    ndarray of float32, shape (Z, H, W) or (Z, H, W, 3)
        Integer pixels are scaled to [0, 1] by their bit depth. Floats are kept as they are.
    """
    stack = open_stack(source, name)
    volume = new_volume(stack.shape)
    for index, frame in enumerate(stack):
        volume[index] = frame
    if stack.dtype.kind != "f":
        volume /= np.float32(white_level(stack.dtype, volume.max()))
    return volume


def open_stack(source: Any, name: str | None = None) -> Stack:
    """Like `read_stack`, but only the first frame is decoded."""
    if isinstance(source, Stack):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_path(source)
    name = name or "stack"
    if not isinstance(source, list | tuple):
        source = np.asarray(source)
        if source.ndim not in (3, 4):
            raise InputError(
                f"{name}: a stack has the shape (frames, rows, columns[, 3]), not {source.shape}. "
                "Pass one stack as [stack]."
            )
    _check_length(len(source), name)
    if all(isinstance(item, str | os.PathLike) for item in source):
        files, skipped, gap = order_frames(list(map(Path, source)), name)
        return Stack(name, [_frame(file, name) for file in files], skipped, gap)
    return Stack(name, [_frame(item, f"{name}, frame {i}") for i, item in enumerate(source)])


def new_volume(shape: tuple[int, ...]) -> np.ndarray:
    """An array of float32 zeros, kept in a temporary file if it is larger than 2 GiB."""
    if 4 * prod(shape) <= _IN_MEMORY_BYTES:
        return np.zeros(shape, np.float32)
    with tempfile.TemporaryFile() as file:
        # Writing the zeros makes a full disk an OSError here, not a crash on a later page fault.
        for _ in range(shape[0]):
            file.write(bytes(4 * prod(shape[1:])))
        file.flush()
        return np.asarray(np.memmap(file, np.float32, "r+", shape=shape))


def _open_path(path: str | os.PathLike[str]) -> Stack:
    name = os.fspath(path)
    if os.path.isdir(path):
        files, skipped, gap = find_frames(path)
        return Stack(name, [_frame(file, name) for file in files], skipped, gap)
    if not os.path.exists(path):
        raise InputError(f"{name}: no such file or folder.")
    if Path(path).suffix.lower() not in TIFF_SUFFIXES:
        raise InputError(f"{name}: a stack is a folder of numbered images or a multi-page TIFF.")
    frames = []
    for index, page in enumerate(tiff_pages(path, MAX_FRAMES + 1)):
        label = f"{name}, page {index + 1}"
        frames.append((label, partial(page, label)))
    return Stack(name, frames)


def _frame(item: Any, label: str) -> tuple[str, Callable[[], np.ndarray]]:
    if isinstance(item, str | os.PathLike):
        return os.fspath(item), partial(decode_image, item)
    return label, partial(as_image, np.asarray(item), label)


def _check_length(n_frames: int, name: str) -> None:
    if n_frames < MIN_FRAMES:
        raise InputError(f"{name}: a stack needs at least {MIN_FRAMES} frames, found {n_frames}.")
    if n_frames > MAX_FRAMES:
        raise InputError(f"{name}: has more than the limit of {MAX_FRAMES} frames.")


def _describe(frame: np.ndarray) -> str:
    kind = "float" if frame.dtype.kind == "f" else frame.dtype.name
    return f"{frame.shape[1]} x {frame.shape[0]} ({'RGB' if frame.ndim == 3 else 'grey'}, {kind})"
