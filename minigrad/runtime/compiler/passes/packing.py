"""Update many small variables as if they were one.

Adam makes a dozen NumPy calls for each variable, and on small arrays the calls cost more than the
arithmetic. So the variables are laid end to end in one array, and so is each kind of slot.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigrad.core.dtypes import Array
from minigrad.runtime.compiler.program import VARIABLES, Program, Update, Value, Write
from minigrad.runtime.compiler.tracing import Traced, value_of

# Past this many elements, copying a variable costs more than the calls that are saved.
_LARGEST_PACKED = 4096
FEWEST_PACKED = 3


def pack_updates(program: Program) -> None:
    """Run an optimizer's formula once for all its small variables, not once for each."""
    groups: dict[Any, list[Update]] = defaultdict(list)
    for update in program.updates:
        if _can_be_packed(program, update):
            op, settings = update.op, [x for x in update.inputs if x.dims == ()]
            groups[op.op_def, repr(op.attrs), tuple(settings)].append(update)
    for group in groups.values():
        if len(group) >= FEWEST_PACKED:
            _pack(program, sorted(group, key=lambda update: update.names))


def _can_be_packed(program: Program, update: Update) -> bool:
    """It works element by element, has slots, and is the run's only update to its variables."""
    first = update.inputs[0]
    if not (update.is_elementwise and len(update.names) > 1 and first.dims):
        return False
    ends = zip(update.names, update.inputs, update.outputs, strict=False)
    return (
        0 < (first.size or 0) <= _LARGEST_PACKED
        and all(x.dims in ((), first.dims) for x in update.inputs)
        and all(program.loads[n] is old and program.stores[n] is new for n, old, new in ends)
    )


def _pack(program: Program, group: list[Update]) -> None:
    program.op = op = group[0].op
    size = sum(update.inputs[0].size or 0 for update in group)
    inputs = []
    for position, (slot, x) in enumerate(zip(op.op_def.inputs, group[0].inputs, strict=True)):
        inputs.append(x if x.dims == () else Value(x.dtype, (size,), label=f"all_{slot.name}"))
        if slot.is_ref:
            names = tuple(update.names[position] for update in group)
            call = program.add(packed, [VARIABLES, names, size], inputs[-1])
            call.pure, call.view = False, True
            for name in names:
                del program.stores[name]
        elif x.dims != ():
            program.add(end_to_end, [update.inputs[position] for update in group], inputs[-1])
    results = op.op_def.kernel(*[Traced(program, x) for x in inputs], **op.attrs)
    for old, new in zip(inputs, map(value_of, results), strict=False):
        new.label = old.label.replace("all_", "new_", 1)
        program.writes.append(Write(old, (slice(None),), new))


def packed(variables: dict[str, Any], names: Sequence[str], size: int) -> Array:
    """One flat array of which these variables are views. It is made again if one has moved out."""
    whole: Array = variables[names[0]].base
    for name in names:
        if variables[name].base is not whole:
            break
    else:
        if type(whole) is np.ndarray and whole.shape == (size,):
            return whole
    whole, start = end_to_end(*[variables[name] for name in names]), 0
    for name in names:
        old = variables[name]
        variables[name] = whole[start : start + old.size].reshape(old.shape)
        start += old.size
    return whole


def end_to_end(*arrays: Array) -> Array:
    return np.concatenate(arrays, axis=None)
