"""`tf.gfile`: local files under TensorFlow's names, with `tf.errors` for their failures."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from minigrad.compat.text import as_bytes
from minigrad.core import errors

__all__ = ["GFile", "FastGFile", "Open", "Exists", "IsDirectory", "Stat"]
__all__ += ["Glob", "ListDirectory", "Walk"]
__all__ += ["Copy", "Rename", "MakeDirs", "MkDir", "Remove", "DeleteRecursively"]

_Path = str | os.PathLike[str]
_ERRORS: dict[type[OSError], type[errors.OpError]] = {
    FileExistsError: errors.AlreadyExistsError,
    FileNotFoundError: errors.NotFoundError,
    PermissionError: errors.PermissionDeniedError,
}


@contextmanager
def _tf_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = _ERRORS.get(type(error), errors.FailedPreconditionError)
        raise kind(None, None, str(error)) from None


def _local(path: _Path) -> _Path:
    """`path`, unless it is an address, which would otherwise become a folder named "gs:"."""
    if "://" in os.fsdecode(path):
        raise errors.UnimplementedError(None, None, f"minigrad has only local files, not {path}.")
    return path


class GFile:
    """An open file. It writes text and bytes alike, and reads UTF-8 text unless `mode` has a b."""

    @_tf_errors()
    def __init__(self, name: _Path, mode: str = "r") -> None:
        self.name, self.mode = name, mode
        self._file = open(_local(name), mode.replace("b", "") + "b")  # noqa: SIM115
        self.seek, self.tell, self.seekable = self._file.seek, self._file.tell, self._file.seekable
        self.flush, self.close = self._file.flush, self._file.close

    def read(self, n: int = -1) -> Any:
        return self._decoded(self._file.read(n))

    def readline(self) -> Any:
        return self._decoded(self._file.readline())

    def readlines(self) -> list[Any]:
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        self._file.write(as_bytes(file_content))

    def size(self) -> int:
        return Stat(self.name).length

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def __iter__(self) -> GFile:
        return self

    def __next__(self) -> Any:
        return self._decoded(next(self._file))

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


FastGFile = Open = GFile


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def Exists(filename: _Path) -> bool:
    return os.path.exists(_local(filename))


def IsDirectory(dirname: _Path) -> bool:
    return os.path.isdir(_local(dirname))


@_tf_errors()
def Stat(filename: _Path) -> FileStatistics:
    found = os.stat(_local(filename))
    return FileStatistics(found.st_size, found.st_mtime_ns, IsDirectory(filename))


def Glob(filename: _Path | list[_Path]) -> list[str]:
    """The paths that match a pattern, or any of a list of them."""
    patterns = filename if isinstance(filename, list | tuple) else [filename]
    return [path for each in patterns for path in sorted(glob.glob(os.fspath(_local(each))))]


@_tf_errors()
def ListDirectory(dirname: _Path) -> list[str]:
    return os.listdir(_local(dirname))


def Walk(top: _Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return os.walk(_local(top), topdown=in_order)


@_tf_errors()
def Copy(oldpath: _Path, newpath: _Path, overwrite: bool = False) -> None:
    shutil.copyfile(_local(oldpath), _free(newpath, overwrite))


@_tf_errors()
def Rename(oldname: _Path, newname: _Path, overwrite: bool = False) -> None:
    os.replace(_local(oldname), _free(newname, overwrite))


def _free(path: _Path, overwrite: bool) -> _Path:
    if Exists(path) and not overwrite:
        raise FileExistsError(f"{path} already exists. To replace it, pass overwrite=True.")
    return path


@_tf_errors()
def MakeDirs(dirname: _Path) -> None:
    os.makedirs(_local(dirname) or ".", exist_ok=True)


@_tf_errors()
def MkDir(dirname: _Path) -> None:
    if not IsDirectory(dirname):
        os.mkdir(dirname)


@_tf_errors()
def Remove(filename: _Path) -> None:
    os.remove(_local(filename))


@_tf_errors()
def DeleteRecursively(dirname: _Path) -> None:
    (os.remove if os.path.isfile(dirname) else shutil.rmtree)(_local(dirname))
