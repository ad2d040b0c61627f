"""A checkpoint: arrays back to back in data files, and an index that says where each one is."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from minigrad.core import dtypes, errors
from minigrad.core.dtypes import Array, DType, as_dtype
from minigrad.formats import files, table
from minigrad.formats.crc32c import masked_crc32c
from minigrad.formats.messages import BundleEntryProto, BundleHeaderProto, VersionDef
from minigrad.formats.tensors import read_dtype, read_full_shape, shape_proto
from minigrad.formats.wire import Cursor, DecodeError, varint

#: What follows the prefix in the name of a checkpoint's file.
SUFFIX = r"\.(index|meta|data-\d{5}-of-\d{5})$"


def data_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05d}-of-{shards:05d}"


def exists(prefix: str) -> bool:
    return os.path.isfile(f"{prefix}.index")


# Writing


def write(prefix: str, arrays: Mapping[str, Array]) -> None:
    """Write a checkpoint. At every moment, `prefix` names the whole old one or the whole new one.

    Two files cannot be replaced at once, but a data file's name holds the number of shards, and
    the index gives that number. So new data goes under a name that the old index does not use,
    and replacing the index switches over. If that name was "1 of 2", a second switch follows.
    """
    old_shards = _shards_of(prefix)
    usual, spare = data_path(prefix, 0, 1), data_path(prefix, 0, 2)
    path = spare if old_shards == 1 else usual
    with files.reporting(f"write {path}"):
        with files.removed_on_failure(path):
            entries = _write_data(path, arrays)
        try:
            _write_index(prefix, entries, shards=2 if path == spare else 1)
        except errors.OpError:  # not after an interrupt, which may come when the switch is made
            files.remove(path)
            raise
        if path == spare:
            files.remove(usual)
            try:
                os.link(spare, usual)
            except OSError:  # a file system on which a file has only one name
                with files.removed_on_failure(usual):
                    _write_data(usual, arrays)
            _write_index(prefix, entries, shards=1)
        _remove_data(prefix, max(old_shards, 2))


def _write_data(path: str, arrays: Mapping[str, Array]) -> dict[bytes, bytes]:
    entries = {}
    with files.new_file(path) as file:
        for name, array in sorted(arrays.items()):
            data: Any
            if array.dtype == object:
                data, checksum = _encode_strings(list(array.flat))
            else:
                data = array.ravel().view(np.uint8)
                checksum = masked_crc32c(data)
            entries[name.encode()] = BundleEntryProto(
                dtype=as_dtype(array.dtype).as_datatype_enum,
                shape=shape_proto(array.shape),
                offset=file.tell(),
                size=len(data),
                crc32c=checksum,
            ).SerializeToString()
            file.write(data)
    return entries


def _write_index(prefix: str, entries: dict[bytes, bytes], shards: int) -> None:
    header = BundleHeaderProto(num_shards=shards, version=VersionDef(producer=1))
    files.replace(f"{prefix}.index", [table.encode({b"": header.SerializeToString(), **entries})])


def _encode_strings(strings: list[bytes]) -> tuple[bytes, int]:
    """The lengths, their checksum, then the texts. Checksums see each length as four bytes."""
    lengths = list(map(len, strings))
    wide_lengths = struct.pack(f"<{len(lengths)}I", *lengths)
    rest = struct.pack("<I", masked_crc32c(wide_lengths)) + b"".join(strings)
    return b"".join(map(varint, lengths)) + rest, masked_crc32c(wide_lengths + rest)


def remove(prefix: str) -> None:
    shards = _shards_of(prefix)
    files.remove(f"{prefix}.index")
    _remove_data(prefix, shards or 1)


def _remove_data(prefix: str, shards: int) -> None:
    for shard in range(shards):
        files.remove(data_path(prefix, shard, shards))


def _shards_of(prefix: str) -> int:
    try:
        return CheckpointReader(prefix).shards
    except errors.NotFoundError:
        return 0
    except (errors.DataLossError, errors.UnimplementedError):
        return 1


# Reading


class CheckpointReader:
    """The names, shapes and values in a checkpoint. A value is read when it is asked for."""

    def __init__(self, filepattern: files.PathLike) -> None:
        self.prefix = os.fsdecode(filepattern)
        self._index = f"{self.prefix}.index"
        if not exists(self.prefix):
            raise errors.NotFoundError(None, None, explain_absence(self.prefix))
        with files.reporting(f"read {self._index}"):
            self._rows = table.decode(files.read_bytes(self._index))
            header = BundleHeaderProto.FromString(self._rows.pop(b"", b""))
            if not 0 < header.num_shards < 100_000:
                raise DecodeError(f"it claims {header.num_shards} data files")
            if header.endianness or header.version.min_consumer > 1:
                raise NotImplementedError("it is big-endian, or of a later version of the format")
        self.shards: int = header.num_shards
        self._entries: dict[bytes, BundleEntryProto] = {}

    def has_tensor(self, name: str | bytes) -> bool:
        return (name.encode() if isinstance(name, str) else name) in self._rows

    def names(self) -> list[str]:
        # Keys that start with a zero belong to the parts of partitioned variables.
        return [key.decode(errors="replace") for key in self._rows if key[0]]

    def dtype_and_shape(self, name: str) -> tuple[DType, tuple[int, ...]]:
        with files.reporting(f"read {name!r} from {self._index}"):
            entry = self._entry(name.encode())
            return read_dtype(entry.dtype), read_full_shape(entry.shape)

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        with files.reporting(f"read {self._index}"):
            shapes = {name: self._entry(name.encode()).shape for name in self.names()}
            return {name: list(read_full_shape(shape)) for name, shape in shapes.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: self.dtype_and_shape(name)[0] for name in self.names()}

    def debug_string(self) -> bytes:
        shapes, kinds = self.get_variable_to_shape_map(), self.get_variable_to_dtype_map()
        return "".join(f"{name} ({kinds[name].name}) {shapes[name]}\n" for name in shapes).encode()

    def get_tensor(self, name: str | bytes) -> Any:
        """The value saved under `name`: an array, or a scalar for rank 0."""
        array = self.read(name if isinstance(name, str) else name.decode())
        return array if array.ndim else array[()]

    def read(self, name: str) -> Array:
        with files.reporting(f"read {name!r} from {self._index}"):
            entry = self._entry(name.encode())
            return self._joined(name, entry) if entry.slices else self._whole(name, entry)

    def _entry(self, key: bytes) -> BundleEntryProto:
        if key not in self._rows:
            from difflib import get_close_matches

            name = key.decode(errors="replace")
            close = get_close_matches(name, self.names(), cutoff=0)
            message = f"Key {name} not found in checkpoint {self._index}. The nearest: {close}."
            raise errors.NotFoundError(None, None, message)
        if key not in self._entries:
            self._entries[key] = BundleEntryProto.FromString(self._rows[key])
        return self._entries[key]

    def _whole(self, name: str, entry: BundleEntryProto) -> Array:
        dtype, dims = read_dtype(entry.dtype), read_full_shape(entry.shape)
        fits = dtype is dtypes.string or entry.size == math.prod(dims) * dtype.size
        if not fits or min(entry.offset, entry.size) < 0:
            raise DecodeError(f"{entry.size} bytes at {entry.offset} are no {dtype.name} {dims}")
        path = data_path(self.prefix, entry.shard_id, self.shards)
        with files.reporting(f"read {name!r} from {path}"), open(path, "rb") as file:
            if (missing := entry.offset + entry.size - os.fstat(file.fileno()).st_size) > 0:
                raise EOFError(f"the file is cut short, by at least {missing} bytes")
            data = np.empty(entry.size, np.uint8)
            file.seek(entry.offset)
            file.readinto(data.data)
            if dtype is dtypes.string:
                array = _decode_strings(data.tobytes(), math.prod(dims))
                is_sound = _encode_strings(list(array)) == (data.tobytes(), entry.crc32c)
            else:
                array, is_sound = data.view(dtype.numpy), masked_crc32c(data) == entry.crc32c
            if not is_sound:
                raise DecodeError("its checksum does not match, so the file is damaged")
        return array.reshape(dims)

    def _joined(self, name: str, entry: BundleEntryProto) -> Array:
        """A partitioned variable, whose parts each have an entry of their own."""
        dtype, dims = read_dtype(entry.dtype), read_full_shape(entry.shape)
        keys = {_key_of_part(name, part.extent): part.extent for part in entry.slices}
        parts = [self._whole(name, self._entry(key)) for key in keys]
        misfit = DecodeError(f"its parts do not make up a {dtype.name} {dims}")
        if sum(part.size for part in parts) != math.prod(dims):
            raise misfit
        whole, is_filled = np.empty(dims, dtype.numpy), np.zeros(dims, bool)
        for part, extents in zip(parts, keys.values(), strict=True):
            place = tuple(slice(e.start, e.start + e.length or None) for e in extents)
            if len(place) != len(dims) or whole[place].shape != part.shape or dtype != part.dtype:
                raise misfit
            whole[place], is_filled[place] = part, True
        if not is_filled.all():
            raise misfit
        return whole


def _decode_strings(data: bytes, count: int) -> Array:
    cursor = Cursor(data)
    lengths = [cursor.varint() for _ in range(count)]
    cursor.take(4)
    return np.array([bytes(cursor.take(length)) for length in lengths], object)


def _key_of_part(name: str, extents: Iterable[Any]) -> bytes:
    """The name, the rank, and each axis's start and length, in a code that sorts as they do."""
    extents = list(extents)
    key = b"\0" + name.encode() + b"\0\1\1" + bytes([len(extents) % 256])
    for extent in extents:
        for number in (extent.start, extent.length if extent.HasField("length") else -1):
            size = number.bit_length() // 7 + 1  # in bytes, and told by as many leading ones
            code = (2**size - 1) << 7 * size | number
            key += b"\x7f" if number < 0 else code.to_bytes(size, "big")
    return key


def explain_absence(prefix: str) -> str:
    stem = re.sub(SUFFIX, "", prefix)
    if exists(stem):
        return f"{prefix} is one file of a checkpoint. Give the prefix of them all: {stem}"
    if os.path.isfile(prefix):
        return (
            f"There is no {stem}.index. If {prefix} is a checkpoint in the one-file format of "
            "TensorFlow before 0.12, restore it there and save it again."
        )
    return f"There is no checkpoint at {prefix}: {prefix}.index does not exist."
