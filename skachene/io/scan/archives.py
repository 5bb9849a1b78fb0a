"""A ZIP file that holds one scan, with its materials and textures."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from skachene.errors import InputError
from skachene.io.files.limits import MAX_ARCHIVE_FILES, MAX_FILE_BYTES

Members = dict[Path, zipfile.ZipInfo]


def list_members(archive: zipfile.ZipFile) -> Members:
    """An archive's visible files, by paths that cannot lead out of a folder."""
    if len(archive.infolist()) > MAX_ARCHIVE_FILES:
        raise InputError(f"it holds more than the limit of {MAX_ARCHIVE_FILES:,} files")
    members = {}
    for member in archive.infolist():
        path = PureWindowsPath(member.filename)
        parts = [part.replace(":", "_") for part in path.parts[bool(path.anchor) :] if part != ".."]
        is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
        if parts and not is_hidden and not member.filename.endswith(("/", "\\")):
            members[Path(*parts)] = member
    return members


def scans_in(members: Members, suffixes: tuple[str, ...]) -> list[Path]:
    """The members that are scans, and not archives themselves."""
    return [path for path in members if path.suffix.lower() in set(suffixes) - {".zip"}]


def holds_one_scan(path: Path, suffixes: tuple[str, ...]) -> bool:
    """Whether an archive is a scan, and not a backup of many files. A damaged one may be."""
    if not path.is_file():
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return len(scans_in(list_members(archive), suffixes)) == 1
    except InputError:
        return False
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return True


@contextmanager
def unpacked(path: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The archive's one scan, in a temporary folder."""
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        members = list_members(archive)
        scans = scans_in(members, suffixes)
        if len(scans) != 1:
            held = f"{len(scans)} scans, such as {scans[0]} and {scans[1]}" if scans else "no scan"
            raise InputError(f"it holds {held}; unpack it, or keep one scan in each archive")
        # zipfile gives no more of a member than its stated size.
        if sum(member.file_size for member in members.values()) > MAX_FILE_BYTES:
            raise InputError(
                f"unpacked, it is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB"
            )
        if any(member.flag_bits & 1 for member in members.values()):
            raise InputError("it needs a password; unpack it")
        for name, member in members.items():
            if name.is_relative_to(scans[0].parent):
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, open(Path(folder, name), "wb") as target:
                    shutil.copyfileobj(source, target)
        yield Path(folder, scans[0])
