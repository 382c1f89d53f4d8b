"""The model file: a zip archive of JSON and raw arrays, so that reading one can run no code.

The archive's comment, which ends the file, is the CRC-32 of every byte before it.
"""

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from anticip_ros.errors import InputError
from anticip_ros.storage.atomic_write import SaveError, replacing, temporary_for

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 2**30
"""Of the file, and of its content once unpacked."""

HEADER, STATE, ARRAYS = "header.json", "state.json", "arrays.bin"
ARRAY_KINDS = "biufcU"
CHECKSUM_LENGTH = 8

Model = TypeVar("Model")


def write_model(
    path: str | os.PathLike[str],
    kind: str,
    state: dict[str, Any],
    check: Callable[[], None] = lambda: None,
) -> os.stat_result:
    """Save a state of JSON values and numpy arrays. It replaces only a sound model of its kind.

    `check` is called while no other writer can, and may raise. Returns the new file's status.
    """
    members = _encode(kind, state)
    if sum(map(len, members.values())) > MAX_MODEL_BYTES:
        raise SaveError(f"Cannot save {path}: the model is over the limit of 1 GiB.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = b"0" * CHECKSUM_LENGTH
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so equal models give equal bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    body = buffer.getvalue()[:-CHECKSUM_LENGTH]
    with replacing(path) as file:
        _check_target(path, kind)
        check()
        file.write(body + _checksum(body))
        file.flush()
        return os.fstat(file.fileno())


def read_model(
    path: str | os.PathLike[str], kind: str, build: Callable[[dict[str, Any]], Model]
) -> Model:
    archive, header = _open(path, kind)
    try:
        arrays = archive.read(ARRAYS)

        def put_back(value: dict[str, Any]) -> Any:
            if header["array_key"] not in value:
                return value
            type_code, shape, offset = value[header["array_key"]]
            return np.frombuffer(arrays, type_code, math.prod(shape), offset).reshape(shape).copy()

        state = json.loads(archive.read(STATE), object_hook=put_back)
        if header["format_version"] == 1:
            from anticip_ros.storage.format_1 import migrated  # It needs the models, which need us.

            state = migrated(kind, state)
        return build(state)
    except Exception as error:  # `build` can fail in any way on a state that is not its own.
        raise InputError(
            f"Cannot read the model {path}: it is damaged ({error!r:.200})."
        ) from error


def check_can_save(path: str | os.PathLike[str], kind: str) -> None:
    """Raise now what `write_model` would raise after the work is done."""
    with temporary_for(path):
        _check_target(path, kind)


def _check_target(path: str | os.PathLike[str], kind: str) -> None:
    if Path(path).exists() and Path(path).stat().st_size:
        try:
            _open(path, kind)
        except InputError as error:
            raise SaveError(
                f"{error} It is not overwritten: move it away, or save under another name."
            ) from error


def _open(path: str | os.PathLike[str], kind: str) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    """The archive and its header, once the version, the checksum and the kind are right."""

    def refusal(reason: str) -> InputError:
        return InputError(f"Cannot read the model {path}: {reason}.")

    try:
        with Path(path).open("rb") as file:
            content = file.read(64)
            if not content.startswith(b"PK") or HEADER.encode() not in content:
                raise refusal("it is not a model file" if content else "it is empty")
            if os.fstat(file.fileno()).st_size > MAX_MODEL_BYTES:
                raise refusal("it is over the limit of 1 GiB")
            content += file.read()
    except OSError as error:
        raise refusal(str(error.strerror)) from error
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        too_large = sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES
        with archive.open(HEADER) as member:
            header = json.loads(member.read(2**16))
        version = int(header["format_version"])
    except Exception as error:  # zipfile alone raises seven kinds on damaged input.
        raise refusal("it is damaged or cut short") from error
    if version > FORMAT_VERSION:
        raise refusal(
            f"its format, version {version}, is newer than {FORMAT_VERSION}. Upgrade anticip_ros"
        )
    if version < 1 or content[-CHECKSUM_LENGTH:] != _checksum(content[:-CHECKSUM_LENGTH]):
        raise refusal("it is damaged")
    if too_large:
        raise refusal("it is over the limit of 1 GiB")
    if header.get("kind") != kind:
        raise refusal(f"it is of the kind {header.get('kind')!r:.60}, not {kind!r}")
    return archive, header


def _encode(kind: str, state: dict[str, Any], array_key: str = "__array__") -> dict[str, bytes]:
    arrays = io.BytesIO()
    count = 0

    def set_aside(value: Any) -> Any:
        nonlocal count
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in ARRAY_KINDS:
            raise TypeError(f"A model holds JSON values and plain arrays, not {value!r:.60}.")
        count += 1
        place = [value.dtype.str, value.shape, arrays.tell()]
        arrays.write(value.tobytes())
        return {array_key: place}

    text = json.dumps(state, default=set_aside, separators=(",", ":")).encode()
    if text.count(array_key.encode()) != count:  # A name in the state looks like our key.
        return _encode(kind, state, hashlib.sha256(text).hexdigest())
    header = {"format_version": FORMAT_VERSION, "kind": kind, "array_key": array_key}
    return {HEADER: json.dumps(header).encode(), STATE: text, ARRAYS: arrays.getvalue()}


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)
