"""Finding checkpoints, through the text file called `checkpoint` that lists a folder's own."""

from __future__ import annotations

import ntpath
import os
import warnings
from collections.abc import Sequence
from typing import Any

from minigrad.core import errors
from minigrad.formats import bundle, files
from minigrad.formats.bundle import CheckpointReader
from minigrad.formats.files import PathLike
from minigrad.formats.messages import CheckpointState

__all__ = [
    "NewCheckpointReader",
    "checkpoint_exists",
    "get_checkpoint_state",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "update_checkpoint_state",
]

STATE_FILE = "checkpoint"
NewCheckpointReader = CheckpointReader


def real_prefix(prefix: PathLike) -> str:
    """Only the folder is resolved. The rest starts the files' names, and may be "" or "."."""
    folder, name = os.path.split(os.fsdecode(prefix))
    return os.path.join(os.path.realpath(folder), name)


def update_checkpoint_state(
    save_dir: PathLike,
    model_checkpoint_path: PathLike,
    all_model_checkpoint_paths: Sequence[PathLike] | None = None,
    latest_filename: str | None = None,
) -> None:
    """Write the list. Checkpoints in the folder go by their bare names, so that it can be moved."""
    folder = os.fsdecode(save_dir)
    real_folder = os.path.realpath(folder)

    def listed(prefix: PathLike) -> str:
        parent, name = os.path.split(path := real_prefix(prefix))
        return (name or "./") if parent == real_folder else path

    latest = listed(model_checkpoint_path)
    others = [name for name in map(listed, all_model_checkpoint_paths or []) if name != latest]
    state = CheckpointState(
        model_checkpoint_path=latest, all_model_checkpoint_paths=[*others, latest]
    )
    files.write_message(os.path.join(folder, latest_filename or STATE_FILE), state, as_text=True)


def get_checkpoint_state(
    checkpoint_dir: PathLike, latest_filename: str | None = None
) -> CheckpointState | None:
    """The folder's list of checkpoints, or None if it has no list.

    A damaged list is an error. Taking it for none would make a script start again from nothing,
    and save over its own work.
    """
    folder = os.fsdecode(checkpoint_dir)
    path = os.path.join(folder, latest_filename or STATE_FILE)
    if not os.path.isfile(path):
        return None
    state = files.read_text_message(path, CheckpointState)
    if not state.model_checkpoint_path:
        raise errors.DataLossError(None, None, f"{path} gives no model_checkpoint_path.")
    first_home = ntpath.dirname(state.model_checkpoint_path)  # ntpath knows both kinds of slash

    def located(prefix: str) -> str:
        """TensorFlow lists full paths, which go stale when the folder is moved or copied."""
        parent, name = ntpath.split(prefix)
        as_listed, inside = os.path.join(folder, prefix), os.path.join(folder, name)
        is_stale = parent == first_home and (os.path.isabs(prefix) or not bundle.exists(as_listed))
        return inside if is_stale and bundle.exists(inside) else as_listed

    state.model_checkpoint_path = located(state.model_checkpoint_path)
    state.all_model_checkpoint_paths = map(located, state.all_model_checkpoint_paths)
    return state


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was saved last in the folder, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    prefix: str = state.model_checkpoint_path
    if not bundle.exists(prefix):
        warnings.warn(f"The latest checkpoint is listed as {prefix}, but is gone.", stacklevel=2)
        return None
    return prefix


def checkpoint_exists(checkpoint_prefix: PathLike) -> bool:
    return bundle.exists(os.fsdecode(checkpoint_prefix))


def load_checkpoint(ckpt_dir_or_file: PathLike) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the latest one in this folder."""
    path = os.fsdecode(ckpt_dir_or_file)
    if bundle.exists(path) or not os.path.isdir(path):
        return CheckpointReader(path)
    prefix = latest_checkpoint(path)
    if prefix is None:
        raise ValueError(f"The folder {path} has no file `checkpoint` that leads to a checkpoint.")
    return CheckpointReader(prefix)


def list_variables(ckpt_dir_or_file: PathLike) -> list[tuple[str, list[int]]]:
    """The name and shape of everything in a checkpoint."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: PathLike, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))
