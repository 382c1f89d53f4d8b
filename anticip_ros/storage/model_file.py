"""The model file: a zip archive of one JSON document and its numpy arrays, with no pickle."""

import io
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from anticip_ros.errors import InputError

FORMAT_VERSION = 1

Model = TypeVar("Model")


def write_model(path: str | os.PathLike[str], kind: str, state: dict[str, Any]) -> None:
    """Replace `path` at once, so that a reader finds the old model or the new one."""
    arrays: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"__array__": len(arrays) - 1}

    document = {"format_version": FORMAT_VERSION, "kind": kind, "state": state}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.json", json.dumps(document, default=set_aside))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    draft = Path(f"{path}.{secrets.token_hex(4)}.tmp")
    with draft.open("xb") as file:
        file.write(buffer.getvalue())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read_model(
    path: str | os.PathLike[str], kind: str, build: Callable[[dict[str, Any]], Model]
) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:

            def put_back(value: dict[str, Any]) -> Any:
                if list(value) != ["__array__"]:
                    return value
                return np.load(io.BytesIO(archive.read(f"{value['__array__']}.npy")))

            document = json.loads(archive.read("model.json"), object_hook=put_back)
        if document["format_version"] != FORMAT_VERSION or document["kind"] != kind:
            raise ValueError(f"it is not a version {FORMAT_VERSION} {kind} model")
        return build(document["state"])
    except (OSError, zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read the model {path}: {error}") from error
