"""Replaces a file whole or not at all, whatever happens to the writer or the disk."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from anticip_ros.errors import InputError


class SaveError(InputError, OSError):
    """A file could not be written. What was there before is as it was."""


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` at once when it is whole, or never."""
    target = Path(os.path.realpath(path))
    with temporary_for(path) as file:
        yield file
        file.flush()
        if target.exists():
            with suppress(PermissionError):  # FAT, as on a memory card, has no modes.
                shutil.copymode(target, file.name)
        os.fsync(file.fileno())
        Path(file.name).replace(target)
    with suppress(OSError):  # Not every file system can sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def temporary_for(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The empty temporary file of `path`, locked against other writers.

    Its name is always the same, so the next save takes over what a killed one left.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{target.name}.draft"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise SaveError(f"Cannot save {path}: it is not a file that may be written.")
        while True:
            with open(temporary, "ab", opener=_without_following_links) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if not _is_at(file, temporary):
                    continue  # The writer before us has moved or removed it.
                try:
                    file.truncate(0)
                    yield file
                    return
                finally:
                    if _is_at(file, temporary):
                        temporary.unlink()
    except SaveError:
        raise
    except OSError as error:
        raise SaveError(f"Cannot save {path}: {error.strerror}. Nothing was changed.") from error


def _without_following_links(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o666)


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
