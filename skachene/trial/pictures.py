"""The small picture of each row: from the cache that counting fills, or else drawn again."""

import contextlib
import os
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from skachene.batch.corrections import load_corrections
from skachene.batch.job import Job
from skachene.batch.thumbnails import load_thumbnail, store_thumbnail
from skachene.batch.workers import run_locally
from skachene.io.find import name_scans
from skachene.io.images.read import IMAGE_SUFFIXES, has_pages
from skachene.trial.fruit import Row


def find_pictures(
    rows: list[Row],
    model: str | os.PathLike[str] | None,
    labels: str | os.PathLike[str] | None,
    progress: bool,
) -> dict[str, bytes]:
    """Each row's JPEG by its name. One that counting again does not reproduce has none."""
    pictures = {row.name: jpeg for row in rows if (jpeg := load_thumbnail(row.record))}
    missing: dict[str, dict[Path, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        can_be_drawn = not row.record.failed and (labels or not row.record.is_reviewed)
        if row.name not in pictures and can_be_drawn and row.path.exists():
            missing[_kind(row.path)][row.path].append(row)
    for kind, samples in missing.items():
        job = Job.create(model, None, kind)
        own = job.model_name.split()[:1]
        paths = [path for path, its in samples.items() if its[0].record.model.split()[:1] == own]
        corrections = (
            load_corrections(name_scans(paths, kind), labels, kind) if labels and paths else {}
        )
        tasks = [(os.fspath(path), corrections.get(path, {})) for path in paths]
        with contextlib.closing(run_locally(job, tasks, None)) as results:
            hidden = None if progress and tasks else True
            for index, fruit in tqdm(results, "Drawing", len(tasks), disable=hidden):
                drawn = {(r.record.fruit, r.record.count): r.thumbnail for r in fruit}
                for row in samples[paths[index]]:
                    if jpeg := drawn.get((row.record.fruit, row.record.count)):
                        pictures[row.name] = jpeg
                        store_thumbnail(row.record, jpeg)
    return pictures


def _kind(path: Path) -> str:
    if path.is_dir() or has_pages(path):
        return "stacks"
    return "photos" if path.suffix.lower() in IMAGE_SUFFIXES else "scans"
