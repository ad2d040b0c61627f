"""Reading and writing whole files, with TensorFlow's exceptions for what goes wrong."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TypeVar

from minigrad.core import errors
from minigrad.formats import wire
from minigrad.formats.protobuf import Message
from minigrad.formats.wire import DecodeError

#: Text, bytes or a `pathlib.Path`.
PathLike = Any
_M = TypeVar("_M", bound=Message)

_ERRORS: dict[int | None, type[errors.OpError]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], errors.PermissionDeniedError),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], errors.ResourceExhaustedError),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], errors.FailedPreconditionError),
}


class CutShortError(errors.OutOfRangeError, errors.DataLossError):
    """A file ends too soon. TensorFlow calls that out of range; it is damage as well."""


@contextmanager
def reporting(action: str) -> Iterator[None]:
    """A block whose failures become `tf.errors` that say "Cannot <action>: <the reason>."."""
    try:
        yield
    except OSError as error:
        kind = _ERRORS.get(error.errno, errors.UnknownError)
        raise kind(None, None, f"Cannot {action}: {error.strerror or error}.") from error
    except EOFError as error:
        raise CutShortError(None, None, f"Cannot {action}: {error}.") from None
    except DecodeError as error:
        raise errors.DataLossError(None, None, f"Cannot {action}: {error}.") from None
    except NotImplementedError as error:
        raise errors.UnimplementedError(None, None, f"Cannot {action}: {error}.") from None


def read_bytes(path: str) -> bytes:
    with reporting(f"read {path}"), open(path, "rb") as file:
        return file.read()


def read_text_message(path: str, kind: type[_M]) -> _M:
    with reporting(f"read {path}"), open(path, encoding="utf-8-sig") as file:
        try:
            return kind.FromText(file.read())
        except UnicodeDecodeError:
            raise DecodeError("it is not text in UTF-8") from None


def read_message(path: str, kind: type[_M]) -> _M:
    """A message in either form: TensorFlow's file names do not say which they hold."""
    try:
        return kind.FromString(read_bytes(path))
    except DecodeError as error:
        as_binary = f"Nor is it sound as a binary file: {error}."
    try:
        return read_text_message(path, kind)
    except errors.DataLossError as error:
        raise errors.DataLossError(None, None, f"{error} {as_binary}") from None


def write_message(path: str, message: Message, as_text: bool) -> None:
    replace(path, [str(message).encode()] if as_text else wire.pieces(message))


def replace(path: str, pieces: list[bytes]) -> None:
    """Give the file new contents, so that at every moment it holds all of the old or the new."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    with reporting(f"write {path}"), removed_on_failure(draft):
        with new_file(draft) as file:
            file.writelines(pieces)
        os.replace(draft, path)


@contextmanager
def new_file(path: str) -> Iterator[BinaryIO]:
    """A file to write, in a folder that is made if need be. After the block it is on the disk."""
    _make_folder_for(path)
    remove(path)  # writing over it would also change any other name that it has
    with open(path, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def removed_on_failure(path: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(OSError):
            os.remove(path)
        raise


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def append(path: str, data: bytes) -> None:
    """Add all of `data` to a file, or none: half a record would hide every later one."""
    with reporting(f"write {path}"):
        _make_folder_for(path)
        with open(path, "ab", buffering=0) as file:
            end, rest = file.tell(), memoryview(data)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except BaseException:
                file.truncate(end)
                raise


def _make_folder_for(path: str) -> None:
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        os.makedirs(folder, exist_ok=True)
