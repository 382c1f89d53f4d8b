"""The compressions of chunks, of messages and of whole files."""

import bz2
import sys
from pathlib import Path
from typing import Any

from anticip_ros.storage.bags.damage import DamageError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_CHUNK_BYTES = 2**30


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd as module
    else:
        from backports import zstd as module
    return module


def decompress(data: bytes, compression: str, most: int = MAX_CHUNK_BYTES) -> bytes:
    """As much as can be had of `data`, which may be cut short."""
    from lz4.frame import LZ4FrameDecompressor

    kinds = {"bz2": bz2.BZ2Decompressor, "lz4": LZ4FrameDecompressor}
    kinds["zstd"] = zstd().ZstdDecompressor
    if compression not in kinds:
        raise DamageError(f"its compression is {compression!r}, and not one of {', '.join(kinds)}")
    try:
        return bytes(kinds[compression]().decompress(data, most))
    except (OSError, RuntimeError, zstd().ZstdError) as error:
        raise DamageError(f"its {compression} data is damaged ({error})") from error


def decompress_file(source: Path, target: Path) -> bool:
    """Returns whether the source was whole."""
    try:
        with zstd().open(source) as compressed, target.open("wb") as plain:
            while block := compressed.read1(2**20):
                plain.write(block)
    except EOFError:
        return False
    except zstd().ZstdError as error:
        raise DamageError(f"its zstd data is damaged ({error})") from error
    return True
