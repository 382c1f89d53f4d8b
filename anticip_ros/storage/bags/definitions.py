"""Finds the definition of a message type: in the bag, in .msg files, or among the standard ones."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anticip_ros.errors import InputError
from anticip_ros.storage.bags.container import Channel

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

DISTROS = ("ros2_humble", "ros2_jazzy", "ros2_foxy", "ros2_dashing")
"""Bags hold their definitions from Iron on, so one that does not is most likely from Humble."""


@cache
def standard_types(distro: str) -> "Typestore":
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores(distro))


class Definitions:
    def __init__(self, msg_paths: Iterable[str | Path] = ()) -> None:
        self._files: dict[str, Path] = {}
        for path in (Path(each).resolve() for each in msg_paths):
            files = sorted(path.rglob("*.msg")) if path.is_dir() else [path]
            if not files or not files[0].is_file():
                raise InputError(f"{path} is neither a .msg file nor a folder that holds some.")
            for file in files:
                # A file that is not at <package>/msg/<Name>.msg stands for that name in any.
                self._files[f"{file.parent.parent.name}/msg/{file.stem}"] = file
                self._files.setdefault(file.stem, file)

    def candidates(self, channel: Channel) -> Iterator["Typestore"]:
        """The layouts that the channel's messages may have, the likeliest first."""
        from rosbags.typesys import Stores, TypesysError, get_typestore

        embedded: list[dict[str, Any]] = [{}]
        if channel.definition:
            with suppress(TypesysError):  # Recorders also store what is wrong, or a service's.
                embedded.insert(0, _parse(channel.definition, channel.type_name))
        seen = []
        for known in embedded:
            for distro in ("ros1_noetic",) if channel.encoding == "ros1" else DISTROS:
                types = self._gather(channel.type_name, known, distro)
                if types and types not in seen:
                    seen.append(types)
                    store = get_typestore(Stores.EMPTY)
                    with suppress(TypesysError):  # It may name two fields alike.
                        store.register(types)
                        yield store

    def _gather(self, type_name: str, embedded: dict[str, Any], distro: str) -> dict[str, Any]:
        """The type and all that it contains, or nothing if one of them is unknown."""
        types: dict[str, Any] = {}
        wanted = [type_name]
        while wanted:
            name = wanted.pop()
            if name not in types:
                types[name] = embedded.get(name) or self._look_up(name, distro)
                if types[name] is None:
                    return {}
                wanted += _contained_types(types[name])
        return types

    def _look_up(self, name: str, distro: str) -> Any:
        file = self._files.get(name)
        if file is None:
            if standard := standard_types(distro).fielddefs.get(name):
                return standard
            prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
            installed = (Path(prefix, "share", f"{name}.msg") for prefix in prefixes)
            file = self._files.get(name.rpartition("/")[2]) or next(
                filter(Path.is_file, installed), None
            )
        return file and _read_msg_file(file, name)


def _read_msg_file(file: Path, type_name: str) -> Any:
    from rosbags.typesys import TypesysError

    try:
        return _parse(file.read_text("utf-8-sig", "replace"), type_name).get(type_name)
    except TypesysError as error:
        raise InputError(f"{file} is not a valid message definition.") from error


def _parse(definition: str, type_name: str) -> dict[str, Any]:
    from rosbags.typesys import get_types_from_idl, get_types_from_msg

    if not re.search(r"^\s*module\s+\w+\s*\{", definition, re.MULTILINE):
        return get_types_from_msg(definition, type_name)
    types = {}
    for part in filter(str.strip, re.split(r"={80}\nIDL: .*\n", definition)):
        types.update(get_types_from_idl(part))
    return types


def _contained_types(definition: Any) -> Iterator[str]:
    from rosbags.interfaces import Nodetype

    for _, (kind, detail) in definition[1]:
        if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            kind, detail = detail[0]
        if kind == Nodetype.NAME:
            yield detail
