"""Writing a program out as the source of one Python function."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from minigrad.core.dtypes import DType
from minigrad.runtime.compiler.lowering import LARGEST_CONSTANT
from minigrad.runtime.compiler.naming import Names, hint_for
from minigrad.runtime.compiler.program import INDEX, Call, Method, Program, T, Value

_OPERATORS: dict[Any, str] = {
    np.add: "+",
    np.subtract: "-",
    np.multiply: "*",
    np.divide: "/",
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
}

# An array of this many elements is worth a `del` once it is no longer needed.
_WORTH_FREEING = 1 << 14


class Source(NamedTuple):
    """`def run(variables, *feeds)`, line by line, each line with the call that it makes."""

    lines: list[tuple[str, Call | None]]
    #: The constants and kernels that the lines refer to.
    namespace: dict[str, Any]
    names: dict[Value, str]

    def __str__(self) -> str:
        return "".join(f"{text}\n" for text, _ in self.lines)


def generate(program: Program) -> Source:
    return _Writer(program).source()


class _Writer:
    def __init__(self, program: Program) -> None:
        self.program, self.fresh = program, Names()
        self.lines: list[tuple[str, Call | None]] = []
        self.namespace: dict[str, Any] = {"np": np}
        self.names: dict[Value, str] = {}
        self.holder: dict[str, Value] = {}  # a name can pass on to the value written over its own
        self.globals: dict[Any, str] = {}
        self.expressions: dict[Value, str] = {}  # cheap views, written where they are used
        self.one_block_only: set[Value] = set()

    def source(self) -> Source:
        program = self.program
        feeds = [self.name(value) for value in program.feeds]
        self.lines.append((f"def run({', '.join(['variables', *feeds])}):", None))
        for name, value in program.loads.items():
            self.write(f"{self.name(value)} = variables[{name!r}]")
        self.write_calls()
        for name, value in program.stores.items():
            if (
                value.call is None
                or value.call.out is None
                or value.call.out is not program.loads.get(name)
            ):
                self.write(f"variables[{name!r}] = {self.operand(value, scalar=True)}")
        results = [
            self.operand(value, scalar=True) if value else "None" for value in program.results
        ]
        self.write(f"return [{', '.join(results)}]")
        return Source(self.lines, self.namespace, self.names)

    def write(self, text: str, call: Call | None = None) -> None:
        self.lines.append(("    " + text, call))

    def write_calls(self) -> None:
        calls = self.program.calls
        uses = Counter(
            [x for call in calls for x in call.inputs] + 2 * list(self.program.outputs())
        )
        dying: dict[int, list[Value]] = defaultdict(list)
        for value, position in self.program.last_uses().items():
            if value.call is not None and (value.size is None or value.size >= _WORTH_FREEING):
                dying[position].append(value)
        dead: list[Value] = []
        for position, call in enumerate(calls):
            if call.blocks is not None:
                if not position or calls[position - 1].blocks is not call.blocks:
                    self.write(f"for rows in {self.literal(call.blocks, 'blocks')}:")
                self.write("    " + self.block_statement(call), call)
            elif call.function is T or (
                type(call.function) is Method and call.view and uses[call.results[0]] == 1
            ):
                self.expressions[call.results[0]] = self.expression(call)
            else:
                self.write(self.statement(call), call)
            dead += dying[position]
            following = calls[position + 1] if position + 1 < len(calls) else None
            if following and (call.blocks is None or following.blocks is not call.blocks):
                self.free(dead)

    def free(self, dead: list[Value]) -> None:
        names = []
        for value in dead:
            if value in self.names and self.holder.get(self.names[value]) is value:
                names.append(self.names[value])
        if names:
            self.write(f"del {', '.join(names)}")
        dead.clear()

    def statement(self, call: Call) -> str:
        out = call.out
        if (
            out is not None
            and out.call is None
            and out is call.args[0]
            and call.function in _OPERATORS
        ):
            self.rename(call.results[0], out)  # a variable, updated in place
            return f"{self.names[out]} {_OPERATORS[call.function]}= {self.operand(call.args[1])}"
        expression = self.expression(call)
        targets = ", ".join(map(self.name, call.results))
        if call.several and len(call.results) == 1:
            targets = f"[{targets}]"
        return f"{targets} = {expression}" if targets else expression

    def block_statement(self, call: Call) -> str:
        (result,) = call.results

        def block_of(x: Value) -> str:
            has_rows = x.dims and len(x.dims) == len(result.dims or ()) and x.dims[0] != 1
            return self.operand(x) + ("[rows]" if has_rows and x not in self.one_block_only else "")

        operands = list(map(block_of, call.args))
        if call.out is not None and call.out not in self.one_block_only:
            self.rename(result, call.out)
            return f"np.{call.function.__name__}({', '.join(operands)}, out={block_of(call.out)})"
        self.one_block_only.add(result)
        out = [] if call.out is None else [f"out={block_of(call.out)}"]
        return f"{self.name(result)} = np.{call.function.__name__}({', '.join(operands + out)})"

    def expression(self, call: Call) -> str:
        function = call.function
        on_scalars = call.is_ufunc and call.results[0].dims == ()
        args = [
            self.operand(x, on_scalars) if type(x) is Value else self.literal(x) for x in call.args
        ]
        if function is INDEX:
            return f"{args[0]}[{', '.join(map(_index_text, call.args[1])) or '()'}]"
        if type(function) is Method:
            return (
                f"{args[0]}.T"
                if function is T
                else f"{args[0]}.{function.name}({', '.join(args[1:])})"
            )
        if call.out is None and function in _OPERATORS:
            return f"{args[0]} {_OPERATORS[function]} {args[1]}"
        if call.out is None and function is np.negative:
            return f"-{args[0]}"
        args += [f"{key}={self.literal(value)}" for key, value in call.kwargs.items()]
        args += [] if call.out is None else [f"out={self.names[call.out]}"]
        return f"{self.function_name(call)}({', '.join(args)})"

    def function_name(self, call: Call) -> str:
        function = call.function
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        if isinstance(owner, np.ufunc):
            return f"np.{owner.__name__}.{name}"
        if vars(np).get(name) is function:
            return f"np.{name}"
        is_kernel = call.op is not None and function is call.op.op_def.kernel
        return self.literal(function, f"{call.op.type}_kernel" if call.op and is_kernel else name)

    def name(self, value: Value) -> str:
        self.names[value] = self.fresh.new(hint_for(value))
        self.holder[self.names[value]] = value
        return self.names[value]

    def rename(self, value: Value, like: Value) -> None:
        self.names[value] = self.names[like]
        self.holder[self.names[like]] = value

    def operand(self, value: Value, scalar: bool = False) -> str:
        """Among scalars a constant is quickest as a scalar, and among arrays as a 0-d array."""
        array = value.constant
        if array is None:
            return self.expressions.get(value) or self.names[value]
        scalar = scalar and array.ndim == 0
        is_small = array.size <= 16 and array.dtype != object
        key = (
            (array.dtype, array.shape, array.tobytes(), scalar) if is_small else (id(array), scalar)
        )
        if key not in self.globals:
            if not all(array.strides) and array.size <= LARGEST_CONSTANT:
                array = array.copy()  # BLAS cannot take a broadcast array
            self.globals[key] = self.fresh.new(hint_for(value))
            self.namespace[self.globals[key]] = array[()] if scalar else array
        return self.globals[key]

    def literal(self, item: Any, hint: str = "") -> str:
        """Numbers and strings are written out by `repr`. All else stays an object, with a name."""
        if isinstance(item, DType | np.dtype) and np.dtype(item) != object:
            return f"np.{np.dtype(item).name}"
        if _is_plain(item):
            return repr(item)
        if id(item) not in self.globals:
            name = self.globals[id(item)] = self.fresh.new(hint or type(item).__name__)
            self.namespace[name] = item
        return self.globals[id(item)]


def _is_plain(item: Any) -> bool:
    if type(item) is tuple:
        return all(map(_is_plain, item))
    return (
        item is None
        or type(item) in (bool, int, str)
        or (type(item) is float and np.isfinite(item))
    )


def _index_text(part: Any) -> str:
    if not isinstance(part, slice):
        return "..." if part is ... else repr(part)
    start, stop = ("" if bound is None else str(bound) for bound in (part.start, part.stop))
    return f"{start}:{stop}" if part.step in (None, 1) else f"{start}:{stop}:{part.step}"
