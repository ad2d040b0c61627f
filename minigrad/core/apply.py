"""`apply`: the one door through which every op enters a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigrad.core import dtypes
from minigrad.core.context import get_default_graph, graph_for, name_scope
from minigrad.core.dtypes import DType, as_dtype
from minigrad.core.graph import Graph, defaults
from minigrad.core.literals import to_array
from minigrad.core.registry import OPS, Input, OpDef, registered
from minigrad.core.tensor import Operand, Operation, Tensor, TensorLike


@registered
def apply(op_type: str, *args: TensorLike, name: str | None = None, **attrs: Any) -> Tensor:
    """Add an op to the graph, and return its first output."""
    build = get_default_graph().build_op or build_op  # only eager mode has a way of its own
    return build(op_type, args, attrs, name).outputs[0]


def apply_op(op_type: str, *args: TensorLike, name: str | None = None, **attrs: Any) -> Operation:
    """Add an op to the graph, and return the op."""
    return (get_default_graph().build_op or build_op)(op_type, args, attrs, name)


def build_op(
    op_type: str, args: Sequence[TensorLike], attrs: dict[str, Any], name: str | None
) -> Operation:
    """Turn an op's inputs into tensors, check their dtypes, and add it."""
    op_def, name = OPS[op_type], name or op_type
    if all(isinstance(arg, Tensor) for arg in args):
        graph, inputs = graph_for(args), list(args)
        _check_dtypes(op_def, op_def.inputs, inputs)
    else:
        with name_scope(name, values=args) as name:  # constants are named after the op: "add/y"
            graph = get_default_graph()
            slots, inputs = _convert_inputs(op_def, args)
        _check_dtypes(op_def, slots, inputs)
    return add_op(graph, op_def, inputs, attrs, name)


def add_op(
    graph: Graph, op_def: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str
) -> Operation:
    """Add an op whose inputs are ready, in sight of any gradient tape."""
    op = graph.create_op(op_def, inputs, attrs, name)
    for tape in defaults.tapes:
        tape.record(op)
    return op


def convert_to_tensor(
    value: TensorLike,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
) -> Tensor:
    """A tensor for `value`: itself, a variable's value, a stack of tensors or a new constant."""
    wanted = None if dtype is None else as_dtype(dtype).base_dtype
    if isinstance(value, Operand):
        tensor = value.as_tensor()
    elif _holds_tensors(value):
        with name_scope(name, "packed", value) as scope:
            wanted = wanted or _first_dtype(value)
            items = [convert_to_tensor(item, wanted, str(i)) for i, item in enumerate(value)]
            tensor = apply("Pack", items, name=scope, axis=0)
    else:
        if wanted is None and preferred_dtype is not None:
            try:
                return convert_to_tensor(value, preferred_dtype, name)
            except TypeError:
                pass
        return get_default_graph().add_constant(to_array(value, wanted), name)
    if wanted is not None and tensor.dtype.base_dtype is not wanted:
        raise ValueError(f"Expected {wanted.name}, but got {tensor!r}. Use tf.cast.")
    return tensor


def convert_alike(**values: TensorLike) -> list[Tensor]:
    """Tensors of one dtype for named values: literals take the dtype of a tensor among them."""
    dtype, tensors = next(filter(None, map(_first_dtype, values.values())), None), []
    for name, value in values.items():
        tensor = _convert(value, dtype, name)
        dtype = dtype or tensor.dtype.base_dtype
        if tensor.dtype.base_dtype is not dtype:
            raise _mixed_dtypes("This op", dtype, tensor)
        tensors.append(tensor)
    return tensors


def _convert(value: TensorLike, dtype: DType | None, name: str) -> Tensor:
    """Only literals are given `dtype`: a tensor of another is left for the caller to refuse."""
    if isinstance(value, Operand):
        return value.as_tensor()
    return convert_to_tensor(value, _first_dtype(value) or dtype, name)


def _convert_inputs(op_def: OpDef, args: Sequence[Any]) -> tuple[list[Input], list[Tensor]]:
    """A literal takes the dtype of a tensor that shares its type, or else of the first literal."""
    given: list[tuple[Input, str, Any]] = []
    for slot, arg in zip(op_def.inputs, args, strict=True):
        if slot.is_list:
            given += [(slot, f"{slot.name}_{i}", item) for i, item in enumerate(arg)]
        else:
            given.append((slot, slot.name, arg))
    bound: dict[str, DType | None] = {}
    for slot, _, value in given:
        if slot.type != "any":
            bound[slot.type] = bound.get(slot.type) or slot.dtype or _first_dtype(value)
    tensors = []
    for slot, name, value in given:
        if slot.is_ref:
            value = getattr(value, "ref", value)
        dtype = bound.get(slot.type)
        if dtype is None and slot.is_index and isinstance(value, list | tuple) and not value:
            dtype = dtypes.int32
        tensors.append(_convert(value, dtype, name))
        if slot.type != "any":
            bound[slot.type] = dtype or tensors[-1].dtype.base_dtype
    return [slot for slot, _, _ in given], tensors


def _check_dtypes(op_def: OpDef, slots: Sequence[Input], inputs: Sequence[Tensor]) -> None:
    bound: dict[str, DType] = {}
    for slot, tensor in zip(slots, inputs, strict=True):
        dtype = tensor.dtype.base_dtype
        allowed = op_def.dtypes if slot.type == "T" else dtypes.INDICES if slot.is_index else None
        if slot.dtype is not None:
            allowed = [slot.dtype]
        if allowed is not None and dtype not in allowed:
            names = ", ".join(sorted(choice.name for choice in allowed))
            raise TypeError(
                f"Input '{slot.name}' of {op_def.type} is {dtype.name}, but must be one of: "
                f"{names}. Use tf.cast."
            )
        if slot.type != "any" and bound.setdefault(slot.type, dtype) is not dtype:
            raise _mixed_dtypes(op_def.type, bound[slot.type], tensor)
        if slot.is_ref and not tensor.dtype.is_ref:
            raise TypeError(f"{op_def.type} updates a variable, but {tensor!r} is not one.")


def _mixed_dtypes(what: str, expected: DType, tensor: Tensor) -> TypeError:
    return TypeError(
        f"{what} needs inputs of one dtype, but got {expected.name} and {tensor!r}. Nothing is "
        f"promoted for you: use tf.cast(x, {expected!r}). (NumPy's own default is float64.)"
    )


def _holds_tensors(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and _first_dtype(value) is not None


def _first_dtype(value: Any) -> DType | None:
    """The dtype of the first tensor in `value`, which may be a nested list."""
    if isinstance(value, Operand):
        return value.dtype.base_dtype
    if isinstance(value, (list, tuple)) and not set(map(type, value)) <= {int, float}:
        return next(filter(None, map(_first_dtype, value)), None)
    return None
