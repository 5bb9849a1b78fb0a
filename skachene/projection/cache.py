"""Remembering projections by what a scan holds, not by its name or date."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cachetools
import joblib
import numpy as np
import xxhash

from skachene import __version__
from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.io.scan import Scan
from skachene.projection.trays import split_scan
from skachene.projection.unrolling import project_scan
from skachene.surface import SurfaceMap

MEMORY_BYTES = 2**30

_memory: cachetools.LRUCache[str, SurfaceMap] = cachetools.LRUCache(
    MEMORY_BYTES, getsizeof=lambda surface: surface.channels.nbytes + 8 * surface.valid.size
)


def project_cached(
    scan: Scan, cache: bool | str | os.PathLike[str], settings: dict[str, Any]
) -> SurfaceMap:
    """`project_scan`, remembered in this process if ``cache`` is True, or in that folder."""
    compute = partial(project_scan, scan, **settings)
    if not cache:
        return compute()
    key = fingerprint(scan, settings)
    surface = from_memory(key, compute) if cache is True else from_folder(Path(cache), key, compute)
    return replace(surface, name=scan.name)


def pick_fruit(scan: Scan, number: int) -> Scan:
    """One of `split_scan`'s results. The last scan's are kept, for its other fruit."""
    fruit = _split_once(scan)
    if not 1 <= number <= len(fruit):
        raise InputError(f"{scan.name}: there is no such fruit, since the file holds {len(fruit)}.")
    return replace(fruit[number - 1], name=scan.name)


def fingerprint(scan: Scan, settings: Any) -> str:
    """A key that changes with the scan's content, the settings and the release."""
    spans = [(texture.start, texture.stop, texture.wrap) for texture in scan.textures]
    facts = __version__, settings, spans, scan.lost_color, scan.is_one_fruit
    digest = xxhash.xxh3_128(repr(facts).encode())
    arrays = [scan.vertices, scan.faces, scan.colors, scan.uv, *(t.image for t in scan.textures)]
    for array in arrays:
        digest.update(repr(None if array is None else array.shape).encode())
        if array is not None:
            digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


_split_once = cachetools.cached(
    cachetools.LRUCache(1), key=lambda scan: fingerprint(scan, None), lock=threading.Lock()
)(split_scan)


@cachetools.cached(_memory, key=lambda key, compute: key, lock=threading.Lock())
def from_memory(key: str, compute: Callable[[], SurfaceMap]) -> SurfaceMap:
    """The map kept in this process under ``key``, computed if need be."""
    surface = compute()
    for array in (surface.channels, surface.height, surface.valid, surface.color):
        if array is not None:
            array.flags.writeable = False  # Every later caller gets these same arrays.
    return surface


def from_folder(folder: Path, key: str, compute: Callable[[], SurfaceMap]) -> SurfaceMap:
    """The map kept in ``folder`` under ``key``, computed if need be."""
    path = folder / f"{key}.joblib"
    if path.exists():
        return joblib.load(path)
    surface = compute()
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as temporary:
        joblib.dump(surface, temporary)
    return surface
