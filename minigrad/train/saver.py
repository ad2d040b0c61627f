"""`tf.train.Saver`: variables to checkpoints, and back. It adds no ops to the graph."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import errors, shapes
from minigrad.core.context import get_default_graph
from minigrad.core.dtypes import Array
from minigrad.core.graph import Graph
from minigrad.core.tensor import Operand, Tensor
from minigrad.formats import bundle, checkpoints, files, meta_graph, wire
from minigrad.formats.files import PathLike
from minigrad.formats.messages import MetaGraphDef, SaverDef
from minigrad.runtime.session import Session
from minigrad.variables.collections import global_variables

__all__ = ["Saver", "SaverDef", "export_meta_graph", "import_meta_graph"]

_LARGEST_META_KEPT = 1 << 22


class _Kept(NamedTuple):
    """A checkpoint that a saver manages, and so may delete."""

    prefix: str  # as the user wrote it
    time: float
    meta_suffix: str | None = "meta"


class Saver:
    """Saves and restores `var_list`: a list of variables, or a dict that gives them other names.

    Of the checkpoints that it writes, it keeps the last `max_to_keep` (None or 0 for all), and one
    for every `keep_checkpoint_every_n_hours`. With `reshape`, a saved value need only have the
    right number of elements. There is one device, so `sharded` changes nothing; nor do
    `restore_sequentially` and `save_relative_paths`, both of which always hold.
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        *,
        allow_empty: bool = False,
        write_version: int = SaverDef.V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
    ) -> None:
        if write_version != SaverDef.V2:
            raise NotImplementedError("minigrad writes only V2 checkpoints: drop write_version.")
        if (max_to_keep or 0) < 0:
            raise ValueError(f"max_to_keep is a count, or None for all, not {max_to_keep}.")
        self._variables = _by_name(global_variables() if var_list is None else var_list)
        if not (self._variables or allow_empty):
            hint = "pass them as var_list" if get_default_graph().is_eager else "make it after them"
            raise ValueError(f"No variables to save. A Saver needs variables: {hint}.")
        self._name, self._reshape, self._step_digits = name or "save", reshape, 8 * pad_step_number
        self._max_to_keep, self._hours = max_to_keep or 0, keep_checkpoint_every_n_hours
        self._next_to_spare = time.time() + self._hours * 3600
        # By real path: a second spelling, or a change of directory, must not mislead a deletion.
        self._kept: dict[str, _Kept] = {}
        self._last_meta: tuple[Any, list[bytes]] = None, []

    def save(
        self,
        sess: Session | None,
        save_path: PathLike,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
    ) -> Any:
        """Write a checkpoint, and return its prefix: `save_path`, then `global_step` if given.

        If this fails or is killed, the checkpoint before it can still be restored.
        """
        self._check_session(sess)
        prefix, state_file = os.fsdecode(save_path), latest_filename or checkpoints.STATE_FILE
        if os.path.dirname(state_file):
            raise ValueError(f"latest_filename is a file's name, not a path: {state_file!r}.")
        if global_step is not None:
            if sess is not None and isinstance(global_step, Operand | str):
                global_step = sess.run(global_step)
            prefix += f"-{int(global_step):0{self._step_digits}d}"
        if os.path.basename(prefix) == state_file:
            raise ValueError(f"{prefix} is the name of the list of checkpoints. Choose another.")
        for other in (f".{meta_graph_suffix}", state_file):
            if other.endswith(".index") or ".data-" in other:
                raise ValueError(f"A file named with {other!r} would pass for a checkpoint's own.")
        if not self._variables:
            return None
        suffix = meta_graph_suffix if write_meta_graph and sess else None
        bundle.write(prefix, self._values(sess))
        if sess and suffix:
            files.replace(f"{prefix}.{suffix}", self._meta_file(sess.graph))
        if write_state:
            self._record(_Kept(prefix, time.time(), suffix), state_file)
        return prefix

    def _meta_file(self, graph: Graph) -> list[bytes]:
        """A graph seldom changes between saves, so the bytes are kept, unless they are many."""
        collected = [
            (k, x) for k in graph.get_all_collection_keys() for x in graph.get_collection(k)
        ]
        # Items are told apart by id, and are held so that no later one can get the same id.
        state = graph, graph.version, [(key, id(item), item) for key, item in collected]
        if self._last_meta[0] != state:
            pieces = wire.pieces(self._meta_graph(graph))
            if sum(map(len, pieces)) > _LARGEST_META_KEPT:
                return pieces
            self._last_meta = state, [b"".join(pieces)]
        return self._last_meta[1]

    def _values(self, sess: Session | None) -> dict[str, Array]:
        variables = self._variables
        values = sess.run(variables) if sess else {k: v.numpy() for k, v in variables.items()}
        return {name: np.asarray(values[name], v.dtype.numpy) for name, v in variables.items()}

    def _record(self, newest: _Kept, state_file: str) -> None:
        """List the new checkpoint first, and only then delete the ones that it pushes out."""
        self._manage(newest)
        paths = list(self._kept)
        surplus = paths[: -self._max_to_keep] if self._max_to_keep else []
        folder = os.path.dirname(newest.prefix)
        checkpoints.update_checkpoint_state(folder, paths[-1], paths[len(surplus) :], state_file)
        for path in surplus:
            old = self._kept.pop(path)
            if old.time > self._next_to_spare:
                self._next_to_spare += self._hours * 3600
                continue
            with files.reporting(f"delete the old checkpoint {path}"):
                bundle.remove(path)
                if old.meta_suffix:
                    files.remove(f"{path}.{old.meta_suffix}")

    def _manage(self, checkpoint: _Kept) -> None:
        path = checkpoints.real_prefix(checkpoint.prefix)
        self._kept.pop(path, None)
        self._kept[path] = checkpoint

    def restore(self, sess: Session | None, save_path: PathLike) -> None:
        """Set every variable from a checkpoint, or none of them if anything is wrong.

        `save_path` is what `save` returned, or a folder, which stands for its latest checkpoint.
        """
        self._check_session(sess)
        if not self._variables:
            return
        if save_path is None:
            raise ValueError(
                "Can't load save_path when it is None. latest_checkpoint gives None for a folder "
                "that has no checkpoint."
            )
        path = os.fsdecode(save_path)
        if not (bundle.exists(path) or os.path.exists(path)):
            raise ValueError(bundle.explain_absence(path))
        reader = checkpoints.load_checkpoint(path)
        values = {v: self._read(reader, name, v) for name, v in self._variables.items()}
        if sess is not None:
            sess.load(values, copy=False)
        else:
            for variable, value in values.items():
                variable.load(value)

    def _read(self, reader: bundle.CheckpointReader, name: str, variable: Any) -> Array:
        dtype, dims = reader.dtype_and_shape(name)
        wanted = shapes.as_dims(variable.shape)
        if self._reshape and shapes.is_full(wanted) and math.prod(wanted) == math.prod(dims):
            dims = wanted
        if dtype is not variable.dtype.base_dtype or not shapes.compatible(dims, wanted):
            message = (
                f"Cannot restore {name!r} from {reader.prefix}.index, where it is {dtype.name} "
                f"{dims}, into {variable!r}. Build the model as it was when it was saved."
            )
            raise errors.InvalidArgumentError(None, None, message)
        return reader.read(name).reshape(dims)

    def _check_session(self, sess: Any) -> None:
        are_eager = all(variable.graph.is_eager for variable in self._variables.values())
        if not (isinstance(sess, Session) or (sess is None and are_eager)):
            raise TypeError(f"The first argument is a Session (None in eager mode), not {sess!r}.")

    def export_meta_graph(
        self,
        filename: PathLike = None,
        collection_list: Collection[str] | None = None,
        as_text: bool = False,
        *,
        clear_devices: bool = False,
    ) -> MetaGraphDef:
        """The default graph, with its collections and this saver, as `save` writes it."""
        return _exported(self._meta_graph(get_default_graph()), filename, collection_list, as_text)

    def _meta_graph(self, graph: Graph) -> MetaGraphDef:
        settings = SaverDef(
            max_to_keep=self._max_to_keep,
            keep_checkpoint_every_n_hours=self._hours,
            version=SaverDef.V2,
        )
        return meta_graph.export(graph, self._variables, settings, self._name)

    @property
    def last_checkpoints(self) -> list[str]:
        """The checkpoints that this saver manages, oldest first."""
        return [checkpoint.prefix for checkpoint in self._kept.values()]

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Iterable[Any]) -> None:
        self._kept.clear()
        for prefix, seconds in last_checkpoints_with_time:
            self._manage(_Kept(os.fsdecode(prefix), seconds))

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[PathLike]) -> None:
        """Take over the checkpoints of an earlier run, so that `max_to_keep` counts them too."""
        prefixes = filter(bundle.exists, map(os.fsdecode, checkpoint_paths))
        self.set_last_checkpoints_with_time([(p, os.path.getmtime(f"{p}.index")) for p in prefixes])


def export_meta_graph(
    filename: PathLike = None,
    *,
    collection_list: Collection[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    clear_devices: bool = False,
) -> MetaGraphDef:
    """A graph with its collections, or those listed, written to `filename` if there is one."""
    meta = meta_graph.export(graph or get_default_graph(), {}, None)
    return _exported(meta, filename, collection_list, as_text)


def _exported(
    meta: MetaGraphDef, filename: PathLike, keys: Collection[str] | None, as_text: bool
) -> MetaGraphDef:
    if keys is not None:
        meta.collection_def = {k: items for k, items in meta.collection_def.items() if k in keys}
    if filename is not None:
        files.write_message(os.fsdecode(filename), meta, as_text)
    return meta


def import_meta_graph(
    meta_graph_or_file: MetaGraphDef | PathLike,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> Saver | None:
    """Rebuild a .meta file's graph in the default graph, and return a Saver for its variables."""
    meta = meta_graph_or_file
    if not isinstance(meta, MetaGraphDef):
        if not os.path.isfile(path := os.fsdecode(meta)):
            hint = f" Did you mean {path}.meta?" * os.path.isfile(f"{path}.meta")
            raise FileNotFoundError(f"File {path} does not exist.{hint}")
        meta = files.read_message(path, MetaGraphDef)
    variables = meta_graph.import_(meta, import_scope, input_map)
    if not variables:
        return None
    if not meta.HasField("saver_def"):
        return Saver(variables)
    return Saver(
        variables,
        max_to_keep=meta.saver_def.max_to_keep,
        keep_checkpoint_every_n_hours=meta.saver_def.keep_checkpoint_every_n_hours or math.inf,
    )


def _by_name(var_list: Any) -> dict[str, Any]:
    if isinstance(var_list, Operand):
        raise TypeError(f"var_list is a list or a dict of variables: write [{var_list!r}].")
    is_named = isinstance(var_list, Mapping)
    named: dict[str, Any] = {}
    for name, variable in var_list.items() if is_named else ((None, v) for v in var_list):
        ref = getattr(variable, "ref", variable)
        if not (isinstance(ref, Tensor) and ref.dtype.is_ref):
            raise TypeError(f"A Saver saves variables, and {variable!r} is not one.")
        name = name if is_named else variable.name.partition(":")[0]
        if not (isinstance(name, str) and name[:1].strip("\0")):  # the index has uses for those
            raise TypeError(f"The keys of var_list are names, and {name!r} is not one.")
        if named.setdefault(name, variable) is not variable:
            raise ValueError(
                f"Two variables are named {name!r}. Pass a dict that tells them apart."
            )
    return named
