"""Unsaved edits, which the page keeps on disk so that they outlast the command and its port."""

import contextlib
import json
from pathlib import Path
from typing import Any

from skachene.io.files.atomic import atomic_path


class Drafts:
    """One JSON file for each run of edits to a fruit. Only the page knows what is in them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._left = set(folder.glob("[!.]*.json"))

    def left(self) -> list[Any]:
        """Those from earlier reviews that no window has taken up. Later ones have their window."""
        drafts = []
        for file in sorted(self._left):
            with contextlib.suppress(OSError, ValueError):
                drafts.append(json.loads(file.read_bytes()))
        return drafts

    def write(self, name: str, draft: Any) -> None:
        """Keep a draft under a ``name`` that the server has checked."""
        with atomic_path(self._take(name)) as temporary:
            temporary.write_text(json.dumps(draft, allow_nan=False))

    def remove(self, name: str) -> None:
        """Forget a draft."""
        self._take(name).unlink(missing_ok=True)

    def _take(self, name: str) -> Path:
        file = self._folder / f"{name}.json"
        self._left = self._left - {file}
        return file
