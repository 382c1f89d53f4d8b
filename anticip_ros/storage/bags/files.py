"""Finds the storage files of a bag and opens them. Content decides the format, not the name."""

import re
import shlex
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import yaml

from anticip_ros.errors import InputError
from anticip_ros.storage.bags import mcap, ros1, sqlite
from anticip_ros.storage.bags.compression import ZSTD_MAGIC, decompress_file
from anticip_ros.storage.bags.container import Container
from anticip_ros.storage.bags.damage import DamageError
from anticip_ros.storage.bags.ordering import MOST_DISORDER

FORMATS: dict[bytes, type[Container]] = {
    mcap.MAGIC: mcap.McapFile,
    ros1.MAGIC: ros1.Ros1File,
    sqlite.MAGIC: sqlite.SqliteFile,
}
SUFFIXES = (".mcap", ".db3", ".bag", ".bag.active", ".zstd")
METADATA = "metadata.yaml"
JOURNALS = ("-wal", "-journal")
MOST_GAP = 10 * 10**9
"""Nanoseconds between two files of unlike names that are still taken as one recording."""


def is_bag(path: str | Path) -> bool:
    """Whether to read `path` as a bag. A pipe is left unread, and is none."""
    path = Path(path)
    if path.is_dir() or path.name == METADATA or path.name.endswith(SUFFIXES):
        return True
    return path.is_file() and _opening(path).startswith((*FORMATS, ZSTD_MAGIC))


def storage_files(path: Path, warn: Callable[[str], None]) -> tuple[list[Path], bool]:
    """The bag's files in numeric order, and whether its metadata vouches for them as one bag."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a bag's folder or file.")
    if path.name == METADATA:
        path = path.parent
    if not path.is_dir():
        return [path], True
    listed = {_plain(name) for name in _listed_files(path / METADATA)}
    # `ros2 bag play` can leave a decompressed copy beside each compressed file.
    found = {
        _plain(file.name): file
        for file in sorted(path.iterdir(), key=_numeric_order)
        if file.is_file() and not file.name.startswith(".") and file.name != METADATA
        if is_bag(file)
    }
    if not listed and (inner := sorted(file.parent for file in path.glob(f"*/{METADATA}"))):
        bags = shlex.join(map(str, [*inner, *found.values()]))
        raise InputError(f"{path} is a folder of bags. Give them one by one: {bags}")
    if not found:
        raise InputError(f"{path} holds no .mcap, .db3 or .bag file.")
    if listed & found.keys():
        if absent := sorted(listed - found.keys()):
            warn(f"{path}: {METADATA} lists {', '.join(absent)}, which the folder lacks.")
        series = {_series(name) for name in listed}
        others = [name for name in found if _series(name) not in series]
        if others and not absent:
            warn(f"{path}: left out {', '.join(others)}, which {METADATA} does not list.")
            found = {name: file for name, file in found.items() if name not in others}
    return list(found.values()), listed == found.keys()


def check_one_recording(folder: Path, containers: Iterable[Container]) -> None:
    """Files that no metadata vouches for must follow one another as the parts of one do."""
    spans = sorted((each.span, each.original.name) for each in containers if each.span)
    for ((_, end), earlier), ((start, _), later) in pairwise(spans):
        # ROS 1 puts the time in each part's name, so parts need not be of one series.
        is_apart = start > end + MOST_GAP and _series(_plain(earlier)) != _series(_plain(later))
        if is_apart or start < end - MOST_DISORDER:
            raise InputError(
                f"{folder}: {earlier} and {later} {'lie apart' if is_apart else 'overlap'} in time,"
                " so they are not parts of one recording. Give the files one by one."
            )


def without_parts(paths: Sequence[Path]) -> list[Path]:
    """`bag/*` names the metadata, which stands for the whole bag, and then each part again."""
    whole = {path.parent for path in paths if path.name == METADATA}
    return [
        path
        for path in paths
        if path.name == METADATA or path.parent not in whole or not path.name.endswith(SUFFIXES)
    ]


def open_container(path: Path, scratch: Callable[[], Path]) -> Container:
    """Open a storage file, by way of a copy in a new `scratch()` folder where it needs one."""
    original, cut_short = path, False
    if _opening(path).startswith(ZSTD_MAGIC):
        copy = scratch() / "storage"
        cut_short = not decompress_file(path, copy)
        path = copy
    elif journals := [
        journal
        for journal in (Path(f"{path}{suffix}") for suffix in JOURNALS)
        if journal.is_file() and journal.stat().st_size
    ]:
        path, cut_short = _with_journals_applied(path, journals, scratch()), True
    opening = _opening(path)
    for magic, kind in FORMATS.items():
        if opening.startswith(magic):
            container = kind(path)
            container.original = original
            container.cut_short |= cut_short
            return container
    raise DamageError("it is not an MCAP, sqlite3 or ROS 1 (2.0) bag" if opening else "it is empty")


def _with_journals_applied(path: Path, journals: list[Path], folder: Path) -> Path:
    """A recorder that was killed leaves its last messages in a journal beside the database."""
    for file in (path, *journals):
        shutil.copyfile(file, folder / file.name)
    with closing(sqlite3.connect(folder / path.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return folder / path.name


def _listed_files(metadata: Path) -> list[str]:
    """Metadata is often stale or missing, so nothing else is taken from it."""
    try:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        information = yaml.load(metadata.read_bytes(), loader)["rosbag2_bagfile_information"]
        return [Path(name).name for name in information["relative_file_paths"]]
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return []


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _plain(name: str) -> str:
    return name.removesuffix(".zstd")


def _series(name: str) -> str:
    return re.sub(r"_\d+(?=\.\w+$)", "", name)


def _numeric_order(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
