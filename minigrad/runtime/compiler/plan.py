"""A plan: one kind of run, compiled."""

from __future__ import annotations

import itertools
import linecache
import types
import weakref
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from minigrad.core import shapes
from minigrad.core.dtypes import as_dtype
from minigrad.core.registry import Spec
from minigrad.core.tensor import Tensor
from minigrad.runtime.compiler.codegen import generate
from minigrad.runtime.compiler.denormals import variables_to_sweep, with_sweeps
from minigrad.runtime.compiler.interrupts import updates_in_blocks, with_interrupt_held
from minigrad.runtime.compiler.lowering import lower
from minigrad.runtime.compiler.passes import PASSES
from minigrad.runtime.compiler.program import Program
from minigrad.runtime.interpreter import failure
from minigrad.runtime.schedule import Schedule
from minigrad.runtime.state import State

_plan_numbers = itertools.count(1)

# NumPy's module has a `__getattr__`, which keeps Python from caching look-ups such as `np.add`.
_NUMPY = types.ModuleType("numpy")
vars(_NUMPY).update({name: item for name, item in vars(np).items() if name != "__getattr__"})


class Plan:
    """The function for one set of fetches and fed shapes, and the source that it came from."""

    def __init__(
        self,
        run: Schedule,
        fed: Mapping[Tensor, shapes.Dims],
        state: State,
        skip_passes: Collection[str] = (),
        watch: Callable[[str, Program], None] = lambda stage, program: None,
    ) -> None:
        self.fed, self.variables = fed, state.variables
        #: Ways into this plan by how `run` was called; None until its first use.
        self.shortcuts: dict[Any, Any] | None = None
        #: Such a plan may run the user's Python, which a shortcut would give the wrong context.
        self.has_side_effects = any(op.op_def.side_effects for op, _ in run.steps)
        program = lower(run, fed, state)
        watch("lower", program)
        for step in PASSES:
            if step.__name__ not in skip_passes:
                step(program)
                watch(step.__name__, program)
        self.source = generate(program)
        self.function = self._define(str(self.source))
        if decaying := variables_to_sweep(program):
            self.function = with_sweeps(self.function, decaying)
        if updates_in_blocks(program):
            self.function = with_interrupt_held(self.function)

    def _define(self, text: str) -> Any:
        self.filename = f"<minigrad plan {next(_plan_numbers)}>"
        # Tracebacks and debuggers find the source here for as long as the plan lives.
        linecache.cache[self.filename] = (len(text), None, text.splitlines(True), self.filename)
        weakref.finalize(self, linecache.cache.pop, self.filename, None)
        defined: dict[str, Any] = {}
        exec(compile(text, self.filename, "exec"), self.source.namespace | {"np": _NUMPY}, defined)
        return defined["run"]

    def run(self, *arrays: Any) -> list[Any]:
        feeds = [array if array.ndim else array[()] for array in arrays]
        try:
            results: list[Any] = self.function(self.variables, *feeds)
        except Exception as error:
            raise self.blame(error) from error
        return results

    def blame(self, error: Exception) -> Exception:
        """The error as the interpreter would have raised it, from the line that was running."""
        trace = error.__traceback__
        while trace is not None and trace.tb_frame.f_code.co_filename != self.filename:
            trace = trace.tb_next
        call = None if trace is None else self.source.lines[trace.tb_lineno - 1][1]
        if trace is None or call is None or call.op is None:
            return error
        arrays = [trace.tb_frame.f_locals.get(self.source.names.get(x, "")) for x in call.inputs]
        inputs = [
            Spec(as_dtype(x.dtype), x.dims if array is None else np.shape(array))
            for x, array in zip(call.inputs, arrays, strict=True)
        ]
        return failure(call.op, inputs, error)
