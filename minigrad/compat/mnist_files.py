"""MNIST's four IDX files: finding them in a folder, downloading them, and reading them.

The digits are the work of Yann LeCun, Corinna Cortes and Christopher Burges.
"""

from __future__ import annotations

import gzip
import math
import os
import struct
import sys
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from minigrad.core.dtypes import Array

MIRROR = "https://storage.googleapis.com/cvdf-datasets/mnist/"
SHA256 = {
    "train-images-idx3-ubyte": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}

_GZIP_MAGIC = b"\x1f\x8b"
_UNSIGNED_BYTES = b"\0\0\x08"  # how an IDX file of bytes starts; its rank comes next
_CHUNK = 1 << 18
_TIMEOUT_SECONDS = 30


def read_all(folder: Path, source_url: str | None) -> list[Array]:
    """The training images and labels, then the test ones. Missing files are downloaded."""
    arrays = []
    for name in SHA256:
        path = _find(folder, name) or _download(folder, name, source_url or MIRROR)
        print("Extracting", path)
        arrays.append(read_idx(path, _rank(name)))
    return arrays


def read_idx(path: Path, rank: int) -> Array:
    """The array of bytes in an IDX file, gzipped or not: browsers unpack without renaming."""
    with open(path, "rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
        try:
            return _parse(stream, rank)
        except (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
            kind = "labels" if rank == 1 else "images"
            raise ValueError(f"{path} is damaged, or is no IDX file of {kind}: {error}") from None


def _parse(stream: BufferedIOBase, rank: int) -> Array:
    if (magic := stream.read(4)) != _UNSIGNED_BYTES + bytes([rank]):
        raise ValueError(f"it starts with {magic!r}")
    shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
    data, size = bytearray(), math.prod(shape)
    # In chunks, so that neither a false header nor an endless body can claim the memory.
    while len(data) <= size and (chunk := stream.read(_CHUNK)):
        data += chunk
    if len(data) != size:
        raise ValueError(f"it holds {'less' if len(data) < size else 'more'} than its header says")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _rank(name: str) -> int:
    return 1 if "labels" in name else 3


def _find(folder: Path, name: str) -> Path | None:
    spellings = [f"{name}.gz", name, name.replace("-idx", ".idx")]  # the last is 7-Zip's
    return next(filter(Path.is_file, (folder / spelling for spelling in spellings)), None)


def _download(folder: Path, name: str, source_url: str) -> Path:
    from http.client import HTTPException

    source_url = source_url.rstrip("/") + "/"
    path, partial = folder / f"{name}.gz", folder / f"{name}.{os.getpid()}.part"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        digest = _save(f"{source_url}{path.name}", partial)
        # Another source may hold other pictures, such as Fashion-MNIST: gzip's CRC checks those.
        if source_url == MIRROR and digest != SHA256[name]:
            raise ValueError(f"its SHA-256 is {digest}, not {SHA256[name]}")
        read_idx(partial, _rank(name))
        return partial.replace(path)
    except (OSError, HTTPException, ValueError) as error:
        missing = [f"  {source_url}{other}.gz" for other in SHA256 if not _find(folder, other)]
        advice = f"Put these files, gzipped or not, in {folder.resolve()}:"
        reason = str(error).replace(str(partial), "it")
        raise OSError(
            "\n".join([f"Could not download {path.name} ({reason}).", advice, *missing])
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def _save(url: str, path: Path) -> str:
    """Copy `url` to `path`, showing progress, and return the SHA-256 of what came."""
    from hashlib import sha256
    from urllib.request import urlopen

    digest = sha256()
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, open(path, "wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        try:
            while chunk := response.read(_CHUNK):
                digest.update(chunk)
                file.write(chunk)
                done = f"{file.tell() / size:.0%}" if size else f"{file.tell():,} bytes"
                print(f"\rDownloading {url}: {done}", end="", file=sys.stderr, flush=True)
        finally:
            print(file=sys.stderr)
    return digest.hexdigest()
