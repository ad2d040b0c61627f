"""`FileWriter`: appends events to a file that TensorBoard watches."""

from __future__ import annotations

import itertools
import os
import threading
import time
import warnings
from typing import Any

from minigrad.core.graph import Graph
from minigrad.core.tensor import Operand
from minigrad.formats import events, files
from minigrad.formats.messages import Event, GraphDef, Summary

_serial_numbers = itertools.count()


class FileWriter:
    """Writes summaries to a new file in `logdir`, starting with `graph` if one is given.

    Each event goes to the operating system at once, and no file stays open. So nothing is lost
    if the writer is never closed, and `max_queue` and `flush_secs` have nothing to do.
    """

    def __init__(
        self,
        logdir: files.PathLike,
        graph: Graph | GraphDef | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: GraphDef | None = None,
        filename_suffix: str | None = None,
    ) -> None:
        self._logdir, self._is_closed, self._lock = os.fsdecode(logdir), False, threading.Lock()
        # TensorBoard reads a folder's files in the order of their names.
        stamp = f"{time.time():.6f}.{os.getpid()}.{next(_serial_numbers)}"
        name = f"events.out.tfevents.{stamp}{filename_suffix or ''}"
        self._path = os.path.abspath(os.path.join(self._logdir, name))
        self.add_event(_event_at(None, file_version="brain.Event:2"))
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Add what a summary op gave when it was run, or a `tf.Summary`."""
        if isinstance(summary, Operand) and hasattr(summary, "numpy"):
            summary = summary.numpy()
        if isinstance(summary, Summary):
            summary = summary.SerializeToString()
        if not isinstance(summary, bytes):
            raise TypeError(
                f"add_summary takes what Session.run gives for a summary op, not {summary!r}."
            )
        self._append(events.record(_event_at(global_step), summary))

    def add_graph(
        self, graph: Any, global_step: Any = None, graph_def: GraphDef | None = None
    ) -> None:
        if graph is not None and graph_def is not None:
            raise ValueError("Give graph or graph_def, not both.")
        graph = graph_def if graph is None else graph
        if isinstance(graph, Graph):
            graph = graph.as_graph_def(add_shapes=True)
        if not isinstance(graph, GraphDef):
            raise TypeError(f"Expected a Graph, such as sess.graph, or a GraphDef, not {graph!r}.")
        self.add_event(_event_at(global_step, graph_def=graph.SerializeToString()))

    def add_event(self, event: Event) -> None:
        self._append(events.record(event))

    def _append(self, record: bytes) -> None:
        if self._is_closed:  # TensorFlow drops the event
            warnings.warn("This FileWriter was closed. The event is written anyway.", stacklevel=3)
        with self._lock:
            files.append(self._path, record)

    def get_logdir(self) -> str:
        return self._logdir

    def flush(self) -> None:
        """Every event is in the file already."""

    def close(self) -> None:
        self._is_closed = True

    def reopen(self) -> None:
        self._is_closed = False

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _event_at(step: Any, **what: Any) -> Event:
    if isinstance(step, Operand) and not hasattr(step, "numpy"):
        raise TypeError(f"global_step is a number here. Fetch {step!r} with Session.run.")
    return Event(wall_time=time.time(), step=0 if step is None else int(step), **what)
