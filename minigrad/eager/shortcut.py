"""The quick way into a traced function, for a call that looks like the one before.

Like the session's shortcut, it is a few generated lines around the compiled plan. It handles flat
arguments in plain eager mode, and returns MISS for anything else.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigrad.core import dtypes
from minigrad.core.graph import defaults
from minigrad.core.tensor import Tensor
from minigrad.eager.mode import EAGER
from minigrad.eager.tensors import EagerTensor
from minigrad.eager.trace import Trace
from minigrad.runtime.compiler.shortcut import MISS
from minigrad.runtime.state import QUIET
from minigrad.variables.variable import Variable

_TEMPLATE = """\
def shortcut(args):
    try:
        [{names}] = args
        if defaults.tapes or defaults.graphs[-1] is not EAGER{misfits}:
            return MISS
    except (ValueError, IndexError):
        return MISS
    with lock:
        if lent and not lent.isdisjoint(trace.updated):
            trace.take_back_variables()
        try:
            values = QUIET.copy().run(run, variables, {feeds})
        except Exception as error:
            raise blame(error) from error
    return {result}
"""


def make_shortcut(
    trace: Trace, args: Sequence[Any], tensors: Sequence[Tensor]
) -> Callable[[Any], Any] | None:
    plan = trace.session.plans.find(trace.fetches, trace.feeds(tensors))
    has_strings = any(x.dtype is dtypes.string for x in [*trace.inputs, *trace.outputs])
    if plan is None or plan.has_side_effects or has_strings:
        return None
    namespace = {"MISS": MISS, "EAGER": EAGER, "QUIET": QUIET, "defaults": defaults}
    namespace |= {"lock": EAGER.lock, "lent": EAGER.lent, "variables": EAGER.state.variables}
    namespace |= {"trace": trace, "run": plan.function, "blame": plan.blame, "asarray": np.asarray}
    misfits, feeds = [], []
    for i, arg in enumerate(args):
        namespace |= {f"type{i}": type(arg), f"dtype{i}": getattr(arg, "dtype", None)}
        misfits.append(f"type(x{i}) is not type{i}")
        if type(arg) is EagerTensor:
            misfits.append(f"x{i}.dtype is not dtype{i} or x{i}.dims != {arg.dims}")
            feeds.append(f"x{i}.known" if arg.dims else f"x{i}.known[()]")
        elif type(arg) is np.ndarray:
            misfits.append(f"x{i}.dtype is not dtype{i} or x{i}.shape != {arg.shape}")
            feeds.append(f"asarray(x{i}, None, 'C')" if arg.ndim else f"x{i}[()]")
        elif isinstance(arg, np.generic):
            feeds.append(f"x{i}")
        elif arg is None or isinstance(arg, bool | int | float | str | Variable):
            namespace[f"value{i}"] = arg
            misfits.append(f"x{i} != value{i}")
        else:
            return None
    given = [arg for arg in args if isinstance(arg, EagerTensor | np.ndarray | np.generic)]
    if [x.dtype.numpy for x in tensors] != [np.dtype(arg.dtype) for arg in given]:
        return None  # some came from defaults, or were converted to fit an input_signature
    for i, value in enumerate(trace.captured.values()):
        namespace[f"captured{i}"] = value if value.ndim else value[()]
        feeds.append(f"captured{i}")
    result = "None" if trace.layout is False else "trace.wrap(values)"
    if trace.layout is True:
        namespace |= {"EagerTensor": EagerTensor, "dtype": trace.outputs[0].dtype}
        result = "EagerTensor(EAGER, dtype, asarray(values[0]))"
    text = _TEMPLATE.format(
        names=", ".join(f"x{i}" for i in range(len(args))),
        misfits="".join(f" or {misfit}" for misfit in misfits),
        feeds=", ".join(feeds),
        result=result,
    )
    exec(text, namespace)
    shortcut: Any = namespace.pop("shortcut")
    return shortcut  # type: ignore[no-any-return]
