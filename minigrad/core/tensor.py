"""The two kinds of thing in a graph: operations, and the tensors that flow between them."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minigrad.core import shapes
from minigrad.core.dtypes import DType
from minigrad.core.errors import OperatorNotAllowedInGraphError
from minigrad.core.registry import FUNCTIONS, OpDef, Spec

if TYPE_CHECKING:
    from minigrad.core.graph import Graph

# A tensor, or anything that converts to one: a variable, an array, a number, a nested list.
TensorLike = Any


# The ops are defined in later packages, so the operators below reach them by name, in FUNCTIONS.
def _operator(op_type: str, name: str | None = None, flip: bool = False) -> Any:
    def method(*operands: TensorLike) -> Any:
        return FUNCTIONS["apply"](op_type, *(operands[::-1] if flip else operands), name=name)

    method.__name__ = op_type
    return method


def _method(function: str, flip: bool = False, **defaults: Any) -> Any:
    def method(*args: Any, **kwargs: Any) -> Any:
        return FUNCTIONS[function](*(args[::-1] if flip else args), **defaults, **kwargs)

    method.__name__ = function
    return method


class Operand:
    """Python's operators, for tensors and variables. Each one adds an op to the graph.

    `==` is left alone: it compares identity, which lets a tensor be a key in a feed_dict.
    """

    __array_priority__ = 100  # makes `ndarray * tensor` call Tensor.__rmul__
    dtype: DType

    def as_tensor(self) -> Tensor:
        raise NotImplementedError

    __add__, __radd__ = _operator("AddV2", "add"), _operator("AddV2", "add", flip=True)
    __sub__, __rsub__ = _operator("Sub", "sub"), _operator("Sub", "sub", flip=True)
    __mul__, __rmul__ = _operator("Mul", "mul"), _operator("Mul", "mul", flip=True)
    __pow__, __rpow__ = _operator("Pow", "pow"), _operator("Pow", "pow", flip=True)
    __mod__, __rmod__ = _operator("FloorMod", "mod"), _operator("FloorMod", "mod", flip=True)
    __truediv__, __rtruediv__ = _method("truediv"), _method("truediv", flip=True)
    __floordiv__, __rfloordiv__ = _method("floordiv"), _method("floordiv", flip=True)
    __matmul__ = _method("matmul", name="matmul")
    __rmatmul__ = _method("matmul", name="matmul", flip=True)
    __neg__, __abs__, __invert__ = _operator("Neg"), _operator("Abs"), _operator("LogicalNot")
    __lt__, __le__ = _operator("Less"), _operator("LessEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterEqual")
    __and__ = __rand__ = _operator("LogicalAnd", "and")
    __or__ = __ror__ = _operator("LogicalOr", "or")
    __xor__ = __rxor__ = _method("logical_xor")
    __getitem__ = _method("index")

    add, square, relu = _method("add"), _method("square"), _method("relu")
    matmul = _method("matmul")
    reduce_sum, reduce_mean = _method("reduce_sum"), _method("reduce_mean")

    def __iter__(self) -> Iterator[Tensor]:
        raise OperatorNotAllowedInGraphError(
            f"{self!r} has no value yet, so Python cannot loop over it. "
            "Use tf.unstack, or loop over what Session.run returns."
        )


class Tensor(Operand, Spec):
    """One output of an operation: a promise of a value, which only a Session can keep."""

    #: For a tensor that `gradients` made, the tensor whose gradient it is.
    gradient_of: Tensor | None = None
    #: For a variable's own tensor, a weak reference to the Variable.
    owner: Callable[[], Any] | None = None

    def __init__(self, op: Operation, value_index: int, spec: Spec) -> None:
        self.op, self.value_index, self.graph = op, value_index, op.graph
        self.dtype, self.dims, self.known = spec.dtype, spec.dims, spec.known

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return ""

    @property
    def shape(self) -> shapes.TensorShape:
        return shapes.TensorShape(self.dims)

    def get_shape(self) -> shapes.TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Tell the graph more about this tensor's shape than it could work out."""
        self.dims = shapes.merge(self.dims, shapes.as_dims(shape))

    def consumers(self) -> list[Operation]:
        return [op for op in self.graph.get_operations() if self in op.inputs]

    def as_tensor(self) -> Tensor:
        return self

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Compute this tensor in `session`, or else in the default session."""
        return (session or FUNCTIONS["default_session"](self)).run(self, feed_dict)

    def __bool__(self) -> bool:
        raise OperatorNotAllowedInGraphError(
            f"{self!r} has no value yet, so Python cannot branch on it. Use tf.cond to branch "
            "in the graph, or test the result of Session.run. To test for None, use `is None`."
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise NotImplementedError(
            f"{self!r} has no value yet, so NumPy cannot use it. Build on it with tf's functions "
            "(tf.exp, not np.exp), or fetch it with Session.run first."
        )

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        shape = "" if self.dims is None else f", shape={self.shape}"
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name})'


class Line(NamedTuple):
    """A place in the user's program."""

    file: str
    number: int

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


class Operation:
    """A node of the graph. Once built it never changes, so a growing graph spoils no plan."""

    name = ""
    device = ""
    #: Its place in the order of building, which is also an order in which the graph can run.
    index = 0
    control_inputs: Sequence[Operation] = ()
    line: Line | None = None
    #: For an op that `gradients` made, the op that it helps to differentiate.
    forward: Operation | None = None
    #: For an op that is, reads or updates a variable, that variable's own op.
    variable: Operation | None = None
    outputs: list[Tensor]

    def __init__(
        self, graph: Graph, op_def: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any]
    ) -> None:
        self.graph, self.op_def, self.type = graph, op_def, op_def.type
        self.inputs, self.attrs = inputs, attrs

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        pairs = zip(self.inputs, self.op_def.slots(len(self.inputs)), strict=False)
        typed = self.outputs if name == "dtype" else [x for x, slot in pairs if slot.type == name]
        if name not in self.attrs and typed:
            return typed[0].dtype.base_dtype
        if name not in self.attrs:
            raise ValueError(f"{self!r} has no attribute {name!r}; it has {list(self.attrs)}.")
        return self.attrs[name]

    @property
    def node_def(self) -> Any:
        return FUNCTIONS["to_node_def"](self)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this op in `session`, or else in the default session."""
        (session or FUNCTIONS["default_session"](self)).run(self, feed_dict)

    def describe(self) -> str:
        """For messages: which op this is, and the user's line that built it."""
        if self.forward is not None and self.forward.name:
            return f"{self.type} '{self.name}', in the gradient of {self.forward.describe()}"
        if self.line is None:
            return f"{self.type} '{self.name}'" if self.name else self.type
        return f"{self.type} '{self.name}', built at {self.line}\n    {self.line.text}".rstrip()

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def describe_inputs(inputs: Sequence[Spec]) -> str:
    return ", ".join(f"{x.dtype.base_dtype.name} {shapes.show(x.dims)}" for x in inputs)
