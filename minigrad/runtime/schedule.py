"""Which ops a run needs, in what order, and which value of a variable each of them sees.

TensorFlow lets reads and updates race. Here there is one order:

- An op sees a variable as it was before the run, unless the op waits, by data or by control,
  for an update to that variable.
- An op that `gradients` built sees what its forward op saw.
- Updates to one variable apply in the order they were built.
- A variable that is fetched is read last.

So after `a = v + 0; u = assign(v, 5); b = v + 0`, with `b` built under a control dependency on `u`,
the step for `a` gets the stored value of `v`, and the step for `b` gets the output of `u`.
Once each read is tied to one value, the rest of a run is plain dataflow, with nothing mutable.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from minigrad.core import errors
from minigrad.core.tensor import Operation, Tensor
from minigrad.core.walk import ancestors

# For each variable's op, the tensor that holds its value after some update.
Versions = dict[Operation, Tensor]


class Step(NamedTuple):
    op: Operation
    inputs: list[Tensor]


class Schedule(NamedTuple):
    #: The variables whose values from before the run are needed.
    loads: list[Tensor]
    steps: list[Step]
    #: What each fetch gets; None for an op.
    results: list[Tensor | None]
    stores: Versions


def schedule(fetches: Sequence[Tensor | Operation], fed: Container[Tensor]) -> Schedule:
    ops = ancestors(fetches, fed)
    waited_for = _updates_waited_for(ops, fed)
    loads: list[Tensor] = []
    early: list[Step] = []
    late: list[Step] = []  # updates and all that waits for one, so that most errors come first
    latest: Versions = {}

    def version(x: Tensor, seen: Versions) -> Tensor:
        """For a read of a variable, the tensor that holds the value seen. Otherwise `x`."""
        if x in fed or not _is_read(x.op):
            return x
        assert x.op.variable is not None
        return seen.get(x.op.variable, x.op.variable.outputs[0])

    for op in ops:
        if op.type == "Placeholder":
            raise _unfed(op)
        seen = waited_for.get(_lineage(op)[-1], {})
        inputs = [version(x, seen) for x in op.inputs]
        for position in range(op.op_def.num_updated):
            variable = _updated_variable(op, position, fed)
            inputs[position] = latest.get(variable, variable.outputs[0])
            latest[variable] = op.outputs[position]
        if op.type == "VariableV2":
            loads.append(op.outputs[0])
        elif not _is_read(op):
            (late if op in waited_for or op.op_def.num_updated else early).append(Step(op, inputs))
    results = [version(x, latest) if isinstance(x, Tensor) else None for x in fetches]
    return Schedule(loads, early + late, results, latest)


def _updates_waited_for(ops: list[Operation], fed: Container[Tensor]) -> dict[Operation, Versions]:
    """For each op that waits for some of the run's updates, the last one to each variable."""
    updates = {op for op in ops if op.op_def.num_updated}
    before: dict[Operation, Versions] = {}
    after: dict[Operation, Versions] = {}
    # A forward op counts even if the run needs only its gradient.
    involved = [other for needed in ops for other in _lineage(needed)] if updates else []
    for op in ancestors(involved, fed):
        sources = [x.op for x in op.inputs if x not in fed] + list(op.control_inputs)
        if seen := _newest([after[other] for other in sources + _lineage(op) if other in after]):
            before[op] = after[op] = seen
        if op in updates:
            count = op.op_def.num_updated
            after[op] = seen | {_updated_variable(op, i, fed): op.outputs[i] for i in range(count)}
    return before


def _lineage(op: Operation) -> list[Operation]:
    """The op, the one that it is part of the gradient of, and so on."""
    ops = [op]
    while (forward := ops[-1].forward) is not None and forward.graph is op.graph:
        ops.append(forward)
    return ops


def _is_read(op: Operation) -> bool:
    return op.variable is not None and not op.op_def.num_updated


def _newest(sources: list[Versions]) -> Versions:
    if len(sources) == 1:
        return sources[0]
    pairs = [pair for source in sources for pair in source.items()]
    return dict(sorted(pairs, key=lambda pair: pair[1].op.index))


def _updated_variable(op: Operation, position: int, fed: Container[Tensor]) -> Operation:
    variable = op.inputs[position].op.variable
    assert variable is not None
    if variable.outputs[0] in fed or op.inputs[position] in fed:
        message = (
            f"The variable '{variable.name}' is fed, so it cannot be updated by {op.describe()}"
        )
        raise errors.InvalidArgumentError(None, op, message)
    return variable


def _unfed(op: Operation) -> errors.OpError:
    x = op.outputs[0]
    message = (
        f"You must feed a value for placeholder tensor '{op.name}', with dtype {x.dtype.name} and "
        f"shape {x.shape}: add it to feed_dict. It is {op.describe()}"
    )
    return errors.InvalidArgumentError(None, op, message)


def check_initialized(run: Schedule, values: Container[str]) -> None:
    """Refuse a run that would read a variable with no value, before it has changed anything."""
    missing = {x for x in run.loads if x.op.name not in values}
    if not missing:
        return
    read = [x for op, inputs in run.steps for x in inputs[op.op_def.takes_uninitialized :]]
    for x in [*read, *run.results]:
        if x in missing:
            message = (
                f"Attempting to use uninitialized value {x.op.name}. First run "
                "tf.global_variables_initializer(), built after every variable and optimizer "
                "(for metrics, tf.local_variables_initializer()), or restore a checkpoint. "
                f"The variable is {x.op.describe()}"
            )
            raise errors.FailedPreconditionError(None, x.op, message)
