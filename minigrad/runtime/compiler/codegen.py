"""Writing a program out as the source of one Python function."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from minigrad.runtime.compiler.naming import Names, hint_for
from minigrad.runtime.compiler.program import INDEX, RESHAPE, Call, Method, Program, T, Value

_ARITHMETIC: dict[Any, str] = {np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/"}
_OPERATORS = _ARITHMETIC | {np.less: "<", np.less_equal: "<=", np.greater: ">"}

# An array of this many elements is worth a `del` once it is no longer needed.
_WORTH_FREEING = 1 << 14
_SHORT = 1024
_LONGEST_INLINED = 60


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
        self.names: dict[Value, str] = {}
        self.expressions: dict[Value, str] = {}  # values that are written where they are used
        self.holders: dict[Value, list[str]] = defaultdict(list)  # all names for a value's memory
        self.one_block_only: set[Value] = set()
        self.filled_in_loop: dict[str, Value] = {}
        self.hints: dict[str, str] = {}
        self.uses = Counter(x for call in program.calls for x in call.inputs)
        self.uses.update(2 * list(program.outputs()))

    def source(self) -> Source:
        program = self.program
        feeds = [self.name(value) for value in program.feeds]
        self.lines.append((f"def run({', '.join(['variables', *feeds])}):", None))
        for name, value in program.loads.items():
            self.write(f"{self.name(value)} = variables[{name!r}]")
        self.write_calls()
        for name, value in program.stores.items():
            old = program.loads.get(name)
            if old is None or value.call is None or value.call.out is not old:
                self.write(f"variables[{name!r}] = {self.operand(value, as_scalar=True)}")
        for array, key, value in program.writes:
            self.write(f"{self.names[array]}{_key_text(key)} = {self.operand(value, True)}")
        results = [self.operand(x, as_scalar=True) if x else "None" for x in program.results]
        self.write(f"return [{', '.join(results)}]")
        return Source(self.lines, self.fresh.namespace, self.names)

    def write(self, text: str, call: Call | None = None) -> None:
        self.lines.append(("    " + text, call))

    def write_calls(self) -> None:
        calls = self.program.calls
        dying: dict[int, list[Value]] = defaultdict(list)
        for value, position in self.program.last_uses().items():
            if value.call is not None and (value.size is None or value.size >= _WORTH_FREEING):
                dying[position].append(value)
        dead: list[Value] = []
        for position, call in enumerate(calls):
            following = calls[position + 1] if position + 1 < len(calls) else None
            dead += dying.pop(position, ())
            if call.blocks is not None:
                if position == 0 or calls[position - 1].blocks is not call.blocks:
                    self.write(f"for rows in {self.fresh.literal(call.blocks, 'blocks')}:")
                self.write("    " + self.statement(call), call)
                if following is not None and following.blocks is call.blocks:
                    continue
                self.rename_after_loop()
            elif self.inline(call, following):
                continue
            else:
                self.write(self.statement(call), call)
            names = [name for value in dead for name in self.holders.pop(value, ())]
            if names and following is not None:
                self.write(f"del {', '.join(names)}")
            dead.clear()

    def rename_after_loop(self) -> None:
        """An array keeps its name through a loop, and then takes that of what it has become."""
        for name, value in self.filled_in_loop.items():
            if hint_for(value) != self.hints[name]:
                self.write(f"{self.name(value)} = {name}", value.call)
        self.filled_in_loop.clear()

    def inline(self, call: Call, following: Call | None) -> bool:
        """Leave the call to be written inside the statement that uses it, if that reads better."""
        if call.out is not None or call.several or len(call.results) != 1:
            return False
        (result,) = call.results
        if type(call.function) is Method and call.view:  # as cheap later as now
            is_once = self.uses[result] == 1 or call.function is T
            fits = is_once and call.args[0] not in self.expressions
        elif following is None or following.blocks or following.out is result:
            fits = False
        else:
            is_part = result.tensor is None and following.op is call.op
            fits = is_part and self.uses[result] == 1 and result in following.inputs
        if not fits or len(text := self.expression(call)) > _LONGEST_INLINED:
            return False
        self.expressions[result] = text
        return True

    def statement(self, call: Call) -> str:
        out = call.out
        if out is None:
            expression = self.expression(call)
            if call.blocks is not None:
                self.one_block_only.update(call.results)
            targets = ", ".join(map(self.name, call.results))
            if call.several and len(call.results) == 1:
                targets = f"[{targets}]"
            return f"{targets} = {expression}" if targets else expression
        (result,) = call.results
        self.holders[result] = self.holders.pop(out, [])
        is_block_of_array = call.blocks is not None and out not in self.one_block_only
        if call.blocks is not None and not is_block_of_array:
            self.one_block_only.add(result)
        if not (out.call is None or is_block_of_array or hint_for(out) == hint_for(result) == "t"):
            return f"{self.name(result)} = {self.expression(call)}"
        self.names[result] = self.names[out]  # a variable or a scratch array keeps its name
        self.filled_in_loop.pop(self.names[out], None)
        if is_block_of_array and hint_for(result) != "t":
            self.filled_in_loop[self.names[out]] = result
        if out is call.args[0] and call.function in _ARITHMETIC and not is_block_of_array:
            other = self.argument(call, call.args[1])
            return f"{self.names[out]} {_ARITHMETIC[call.function]}= {other}"
        return self.expression(call)

    def expression(self, call: Call) -> str:
        function, args = call.function, [self.argument(call, x) for x in call.args]
        if type(function) is Method or (call.out is None and _is_operator(call)):
            for i, x in enumerate(call.args[: 1 if type(function) is Method else None]):
                if x in self.expressions and _is_operator(x.call):
                    args[i] = f"({args[i]})"
        if function is INDEX:
            return args[0] + _key_text(call.args[1])
        if function is T:
            return f"{args[0]}.T"
        if function is RESHAPE and len(call.args[1]) == 1 and (call.args[0].size or 0) < _SHORT:
            return (
                f"{args[0]}.ravel()"  # quicker to call, though it may copy where reshape need not
            )
        if type(function) is Method:
            return f"{args[0]}.{function.name}({', '.join(args[1:])})"
        if call.out is None and function in _OPERATORS:
            return f"{args[0]} {_OPERATORS[function]} {args[1]}"
        if call.out is None and function is np.negative:
            return f"-{args[0]}"
        args += [f"{key}={self.fresh.literal(value)}" for key, value in call.kwargs.items()]
        args += [] if call.out is None else [f"out={self.argument(call, call.out)}"]
        return f"{self.function_name(call)}({', '.join(args)})"

    def argument(self, call: Call, x: Any) -> str:
        if type(x) is not Value:
            return "" if call.function is INDEX else self.fresh.literal(x)
        text = self.operand(x, as_scalar=call.is_ufunc and call.results[0].dims == ())
        if call.blocks is None or x in self.one_block_only:
            return text
        has_rows = x.dims and len(x.dims) == len(call.results[0].dims or ()) and x.dims[0] != 1
        return f"{text}[rows]" if has_rows else text

    def operand(self, value: Value, as_scalar: bool) -> str:
        if value.constant is not None:
            return self.fresh.constant(value, as_scalar)
        return self.expressions.get(value) or self.names[value]

    def function_name(self, call: Call) -> str:
        function = call.function
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        if isinstance(owner, np.ufunc):
            return f"np.{owner.__name__}.{name}"
        if vars(np).get(name) is function:
            return f"np.{name}"
        if call.op is not None and function is call.op.op_def.kernel:
            name = f"{call.op.type}_kernel"
        return self.fresh.literal(function, name)

    def name(self, value: Value) -> str:
        self.names[value] = self.fresh.new(hint_for(value))
        self.holders[value].append(self.names[value])
        self.hints[self.names[value]] = hint_for(value)
        return self.names[value]


def _is_operator(call: Call) -> bool:
    return call.function in _OPERATORS or call.function is np.negative


def _key_text(key: tuple[Any, ...]) -> str:
    return f"[{', '.join(map(_index_text, key)) or '()'}]"


def _index_text(part: Any) -> str:
    if not isinstance(part, slice):
        return "..." if part is ... else repr(part)
    start, stop = ("" if bound is None else str(bound) for bound in (part.start, part.stop))
    return f"{start}:{stop}" if part.step in (None, 1) else f"{start}:{stop}:{part.step}"
