"""Run long chains of ufuncs on large arrays a few rows at a time.

Each ufunc reads and writes whole arrays. When those outgrow the processor's cache, a chain such
as Adam's spends its time waiting for memory. A block of rows stays in the cache for the chain.
"""

from __future__ import annotations

import numpy as np

from minigrad.runtime.compiler.passes.copies import memory_of
from minigrad.runtime.compiler.program import Call, Program, Value

BLOCK_BYTES = 1 << 17
_FEWEST_BLOCKS, _SHORTEST_CHAIN = 4, 2


def run_in_blocks(program: Program) -> None:
    """Turn each run of ufuncs over one large shape into a loop over blocks of rows."""
    if not any(map(_is_large_ufunc, program.calls)):
        return
    last_use, calls, program.calls = program.last_uses(), program.calls, []
    chain: list[Call] = []
    for position, call in enumerate([*calls, None]):
        if chain and call is not None and _is_small_and_apart(call, chain):
            program.calls.append(call)  # it can go before the loop
            continue
        if chain and not (call is not None and _continues(chain, call)):
            needed_later = {y for c in chain for y in c.results if last_use.get(y, 0) >= position}
            _add_loop(program, chain, needed_later)
            chain = []
        if call is not None:
            (chain if _is_large_ufunc(call) else program.calls).append(call)


def _is_large_ufunc(call: Call) -> bool:
    if not call.is_ufunc or any(x.size is None for x in call.args):
        return False
    return (call.results[0].size or 0) * 4 >= _FEWEST_BLOCKS * BLOCK_BYTES


def _is_small_and_apart(call: Call, chain: list[Call]) -> bool:
    return call.is_ufunc and call.results[0].dims == () and len(chain) < 64


def _continues(chain: list[Call], call: Call) -> bool:
    if not _is_large_ufunc(call) or call.results[0].dims != chain[0].results[0].dims:
        return False
    # A view may show other rows of an array that the loop writes to, so it ends the chain.
    calls = [*chain, call]
    written = {c.out for c in calls if c.out is not None}
    viewed = {base for c in calls for x in c.args for base in memory_of(x) - {x}}
    return len(chain) < 64 and written.isdisjoint(viewed)


def _add_loop(program: Program, chain: list[Call], needed_later: set[Value]) -> None:
    if len(chain) >= _SHORTEST_CHAIN:
        result = chain[0].results[0]
        rows, size = (result.dims or (0,))[0] or 0, result.size or 0
        step = max(1, rows * BLOCK_BYTES // (size * result.dtype.itemsize))
        blocks = [slice(start, start + step) for start in range(0, rows, step)]
        one_block_only: set[Value] = set()
        for call in chain:
            call.blocks, (y,) = blocks, call.results
            if call.out is not None and call.out not in one_block_only:
                continue
            if y in needed_later:
                program.op = call.op
                call.out = Value(y.dtype, y.dims)
                program.add(np.empty, [y.dims, y.dtype], call.out)
                call.out.tensor = y.tensor
            else:
                one_block_only.add(y)
    program.calls += chain
