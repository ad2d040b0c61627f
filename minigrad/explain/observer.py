"""Watching someone else's script, unchanged, until it has taken its first training step."""

from __future__ import annotations

import inspect
import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any
from unittest.mock import patch

from minigrad.core.errors import OpError
from minigrad.core.graph import Graph
from minigrad.core.tensor import Line, Operation
from minigrad.core.walk import ancestors
from minigrad.explain.diagnoses import growth, structural
from minigrad.explain.findings import Finding
from minigrad.explain.loops import growth_ahead
from minigrad.explain.non_finite import Watch, look_ahead
from minigrad.explain.run import Run
from minigrad.runtime.arguments import read_fetches
from minigrad.runtime.session import Session

_LIBRARIES = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    sysconfig.get_path("stdlib"),
    "<",
)


class Observer:
    """After `watching()`, `run` is the script's first training step, or else its largest run.

    It stops the script as `sys.exit()` would, which `except Exception` lets by.
    """

    def __init__(self, script: str, steps: int) -> None:
        self.script, self.steps_left = script, steps
        self.run: Run | None = None
        self.run_lines: list[Line] = []
        self.has_trained = False
        #: For each op, the lines that led to it: the one that built it, then its callers.
        self.lines_of: dict[Operation, list[Line]] = {}
        self._watches: dict[Any, Watch | None] = {}
        self._growth: list[Finding] = []
        self._is_inside = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Only inside this block do building and running pay for being watched."""
        create_op, run = Graph.create_op, Session.run

        def noting_create_op(*args: Any, **kwargs: Any) -> Operation:
            op = create_op(*args, **kwargs)
            self.lines_of[op] = [_line(frame) for frame in self._frames()]
            return op

        def watched_run(
            session: Session, fetches: Any, feed_dict: Any = None, *a: Any, **k: Any
        ) -> Any:
            if self._is_inside or any([*a, *k.values()]):  # a cond's branch, or our own runs
                return run(session, fetches, feed_dict, *a, **k)
            self._is_inside = True
            try:
                return self._step(session, fetches, feed_dict)
            finally:
                self._is_inside = False

        with (
            patch.object(Graph, "create_op", noting_create_op),
            patch.object(Session, "run", watched_run),
        ):
            yield

    def _frames(self) -> Iterator[FrameType]:
        """The script's frames on the stack, from the innermost out."""
        frame = inspect.currentframe()
        while frame is not None:
            file = frame.f_code.co_filename
            if file == self.script or not file.startswith(_LIBRARIES):
                yield frame
            if file == self.script and frame.f_code.co_name == "<module>":
                return
            frame = frame.f_back

    def _step(self, session: Session, fetches: Any, feed_dict: Any) -> Any:
        if not self.steps_left:  # the script's own clean-up must not save a model barely trained
            raise SystemExit
        kind = session, tuple(read_fetches(session.graph, fetches)), tuple(feed_dict or ())
        if kind not in self._watches:
            self._watches[kind] = self._meet(session, fetches, feed_dict)
        watch = self._watches[kind]
        if watch is None:
            return session.run(fetches, feed_dict)
        results = watch.step(session, fetches, feed_dict)
        self.steps_left = 0 if watch.found else self.steps_left - 1
        if not self.steps_left:
            raise SystemExit
        return results

    def _meet(self, session: Session, fetches: Any, feed_dict: Any) -> Watch | None:
        """Look at a new kind of run. A training step gets a watch."""
        try:
            run = Run(fetches, feed_dict, session)
        except (OpError, RuntimeError, TypeError, ValueError):
            return None  # the real run is about to say so itself
        is_training = _trains(run)
        if not self.has_trained:
            if self.run is None or _interest(run, is_training) > _interest(self.run, False):
                # The script may fill the same arrays again before the page is written.
                feeds = {x: array.copy() for x, array in run.feeds.items()}
                self.run = Run(fetches, feeds, run.session)
                self.run_lines = [_line(frame) for frame in self._frames()]
            if is_training and session.graph.outer is None:
                model = {line for v in run.weights for line in self.lines_of.get(v.op, [])}
                self._growth = [x for frame in self._frames() for x in growth_ahead(frame, model)]
            self.has_trained = is_training
        return Watch(run) if is_training else None

    def findings(self) -> list[Finding]:
        assert self.run is not None
        found = [x for watch in self._watches.values() if watch for x in watch.found]
        if not found and not (self.has_trained and self.run.has_side_effects):
            found = look_ahead(self.run)
        found += structural(self.run)
        sessions = dict.fromkeys(session for session, *_ in self._watches)
        seen = [x for session in sessions for x in growth(session)]
        by_line: dict[Line | None, Finding] = {}
        for finding in seen + self._growth:
            by_line.setdefault(finding.line, finding)
        return [*found, *by_line.values()]


def _line(frame: FrameType) -> Line:
    return Line(frame.f_code.co_filename, frame.f_lineno)


def _interest(run: Run, is_training: bool) -> tuple[bool, bool, int]:
    """How much there is to show. Initializing, saving and restoring count for little.

    A step that is fed its gradients counts for less than the run that computed them.
    """
    is_upkeep = run.schedule.stores and all(y is None for y in run.schedule.results)
    size = 0 if is_upkeep or not run.is_compiled else len(run.ops)
    return bool(run.losses), is_training, size


def _trains(run: Run) -> bool:
    """Whether the run moves a float variable by gradients, an optimizer's or hand-written ones."""
    if not (run.schedule.stores and run.is_compiled):
        return False
    if any(op.forward or op.type.startswith(("Apply", "SparseApply")) for op in run.ops):
        return True
    if any(op.forward for op in run.graph.get_operations()):
        return False  # the real training step is yet to come
    weights = {v.op for v in run.weights}
    return any(
        variable in weights and new.dtype.is_floating and variable in ancestors(new.op.inputs[1:])
        for variable, new in run.schedule.stores.items()
    )
