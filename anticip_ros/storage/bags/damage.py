"""What is wrong in a storage file, as a refusal that names it."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anticip_ros.errors import InputError


class DamageError(Exception):
    """A file is not what its format says. `naming` adds the file's name."""


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn whatever is wrong in a file into a refusal that names it."""
    try:
        yield
    except (DamageError, InputError, sqlite3.Error) as error:
        raise InputError(f"Cannot read {file}: {str(error).rstrip('.')}.") from error
    except (struct.error, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {file}: it is damaged ({error!r}).") from error
