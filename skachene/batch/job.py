"""The work on one scan, which may happen in another process or on another machine."""

import functools
import gc
import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

import skachene
from skachene.errors import InputError, describe_error
from skachene.io.files.checksums import file_version
from skachene.io.find import sample_version
from skachene.io.images.marked import encode_marked
from skachene.io.labels.write import points_version
from skachene.io.scan.companions import companion_files
from skachene.keypoints import Corrections
from skachene.kinds import shipped_model
from skachene.results.record import Record
from skachene.results.status import Status
from skachene.results.units import millimetres_per_unit

PICTURE_SIGNATURE = "skachene tray"


@dataclass(frozen=True)
class Result:
    """A fruit's row of the table, and its achenes if the model locates them."""

    record: Record
    points: np.ndarray | None = None
    columns: dict[str, np.ndarray] | None = None  # Each achene's confidence and traits.
    thumbnail: bytes | None = None
    picture: bytes | None = None  # Of all the fruit in its sample: a PNG, or a photograph's JPEG.


@dataclass(frozen=True)
class Job:
    """What is the same for every scan of a batch. Paths are absolute, for workers elsewhere."""

    model_path: str | None
    model_name: str
    units: str | float | None
    kind: str = "scans"
    draws: bool = False
    device: str = "cpu"

    @classmethod
    def create(
        cls, model: str | os.PathLike[str] | None, units: str | float | None, kind: str = "scans"
    ) -> "Job":
        """Identify the model by its content, without loading it."""
        millimetres_per_unit(units)
        if isinstance(units, str) and kind == "photos":
            raise InputError("For photographs, give the units as the millimetres a pixel covers.")
        path = None if model is None else os.path.abspath(model)
        return cls(path, _name_model(path, kind), units, kind)

    def run(self, path: str, labels: Corrections) -> list[Result]:
        """Count one scan. A fault of the scan gives an error row; a fault of the job raises."""
        from skachene.splitting import detect_each_fruit, find_photo

        gc.collect(0)  # trimesh leaves the last scan's arrays in reference cycles.
        model = self.load_model()
        try:
            checksum = self.checksum(path)  # First, so that an edit made meanwhile is seen later.
            photo = find_photo(model, path, path)
            fruit = detect_each_fruit(model, photo or path, path)
            return self.describe(fruit, photo, path, checksum, labels)
        except Exception as error:  # No scan, however odd, may cost the rest of the batch.
            return self.failure(path, describe_error(error, path))

    def load_model(self) -> Any:
        """The model, which each process loads once."""
        return _load_model(self.model_path, self.model_name, self.kind, self.device)

    def describe(
        self,
        fruit: list["skachene.Detection"],
        photo: Any,
        path: str,
        checksum: str,
        labels: Corrections,
    ) -> list[Result]:
        """The results for a scan that this job's model counted, once ``labels`` correct them."""
        from skachene.counting.correction import correct_fruit
        from skachene.traits.records import make_record
        from skachene.viz.thumbnail import draw_thumbnail

        checked = correct_fruit(fruit, labels)
        picture = _draw([found for found, _ in checked], photo) if self.draws else None
        results, of_labels = [], label_checksum(labels)
        for number, (own, (found, reviewed)) in enumerate(zip(fruit, checked, strict=True), 1):
            record, columns = make_record(found, path, number, self.units)
            record = replace(
                record,
                agreement=own.agreement,
                reviewed=reviewed,
                model_count=own.count,
                label_checksum=of_labels,
                model=self.model_name,
                checksum=checksum,
            )
            results.append(Result(record, found.points, columns, draw_thumbnail(found), picture))
        return results

    def failure(self, path: str, cause: str) -> list[Result]:
        """The result for a scan that could not be counted."""
        status, version = Status.of_failure(cause), skachene.__version__
        return [Result(Record(file=path, status=status, model=self.model_name, version=version))]

    def checksum(self, path: str | os.PathLike[str]) -> str:
        """Changes with the scan, the materials and textures beside it, and the units."""
        path, salt = Path(path), repr(self.units)
        if not (path.is_file() or path.is_dir()):  # Opening a pipe would wait for ever.
            return f"xxh-{file_version(salt=salt)}"
        companions = companion_files(path) if path.is_file() else []
        return f"xxh-{sample_version(path, *companions, salt=salt)}"

    def made(self, record: Record) -> bool:
        """Whether ``record`` came from this model and this release."""
        return (record.model, record.version) == (self.model_name, skachene.__version__)

    def gives(self, records: Sequence[Record], checksum: str | None) -> bool:
        """Whether a scan with this ``checksum`` would give ``records``. Errors are tried again."""
        return all(self.made(r) and not r.failed and r.checksum == checksum for r in records)

    def is_current(self, records: Sequence[Record], path: Path) -> bool:
        """Whether counting ``path`` again would give ``records``."""
        try:
            return all(map(self.made, records)) and self.gives(records, self.checksum(path))
        except OSError:
            return False


def label_checksum(labels: Corrections) -> str:
    """Changes with any of one scan's labels. It is empty if there are none."""
    versions = [(number, points_version(labels[number])) for number in sorted(labels)]
    return f"xxh-{xxhash.xxh3_64_hexdigest(repr(versions).encode())}" if versions else ""


def _draw(fruit: list["skachene.Detection"], photo: Any) -> bytes | None:
    if photo:
        return encode_marked(skachene.viz.mark_photo(photo.split(), fruit))
    if len(fruit) == 1:
        return None
    from matplotlib.figure import Figure

    stream, figure = io.BytesIO(), Figure((8, 7), layout="constrained")
    skachene.viz.plot_tray(fruit, ax=figure.add_subplot())
    figure.savefig(stream, format="png", dpi=130, metadata={"Software": PICTURE_SIGNATURE})
    return stream.getvalue()


def _name_model(path: str | None, kind: str) -> str:
    file = Path(path) if path else shipped_model(kind)
    with open(file, "rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return f"sha256-{digest[:12]} {file.name}"


@functools.lru_cache(maxsize=1)
def _load_model(path: str | None, name: str, kind: str, device: str) -> Any:
    from skachene.models import load_model_for

    if _name_model(path, kind) != name:
        raise InputError(
            f"{path or 'The shipped model'}: a worker has another file than the batch began with."
        )
    model = load_model_for(kind, path, device)
    # Each scan is seen once, so a cache would only hold memory.
    return model.set_params(**{key: False for key in model.get_params() if key.endswith("__cache")})
