"""Runs a TensorFlow script as `python script.py` would, but on minigrad."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Sequence
from itertools import dropwhile
from types import TracebackType

from minigrad.compat import absent, alias, lookup

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NAME_SEARCH = {sys.modules[__package__].__file__, absent.__file__, alias.__file__, lookup.__file__}


def run_script(path: str | os.PathLike[str], args: Sequence[str] = ()) -> None:
    """Run a script under the alias. Whatever it raises, `SystemExit` too, reaches the caller."""
    alias.alias_as_tensorflow()
    argv, folder = sys.argv, os.path.dirname(os.path.realpath(path))
    sys.argv = [os.fspath(path), *args]
    sys.path.insert(0, folder)
    try:
        runpy.run_path(os.fspath(path), run_name="__main__")
    finally:
        sys.argv = argv
        if folder in sys.path:
            sys.path.remove(folder)


def from_the_script(traceback: TracebackType | None) -> TracebackType | None:
    """`traceback` without the frames that started the script, or that searched for a name."""
    entries = []
    while traceback is not None:
        entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(list(dropwhile(_is_launcher, entries))):
        file = entry.tb_frame.f_code.co_filename
        if file not in _NAME_SEARCH and not file.startswith("<frozen importlib"):
            traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _is_launcher(entry: TracebackType) -> bool:
    frame = entry.tb_frame
    return frame.f_globals is vars(runpy) or frame.f_code.co_filename.startswith(_PACKAGE)
