"""The compiler's passes, in the order they run. Each changes a Program and keeps its results."""

from __future__ import annotations

from collections.abc import Callable

from minigrad.runtime.compiler.passes.blocks import run_in_blocks
from minigrad.runtime.compiler.passes.buffers import reuse_buffers
from minigrad.runtime.compiler.passes.copies import add_copies
from minigrad.runtime.compiler.passes.dead_code import drop_unused
from minigrad.runtime.compiler.passes.factors import gather_factors
from minigrad.runtime.compiler.passes.folding import fold_constants
from minigrad.runtime.compiler.passes.layout import widen_bounds
from minigrad.runtime.compiler.passes.packing import pack_updates
from minigrad.runtime.compiler.passes.scalars import use_scalars
from minigrad.runtime.compiler.passes.sharing import share_subexpressions
from minigrad.runtime.compiler.passes.simplify import simplify
from minigrad.runtime.compiler.program import Program

PASSES: list[Callable[[Program], None]] = [
    pack_updates,
    fold_constants,
    use_scalars,
    simplify,
    share_subexpressions,
    gather_factors,
    drop_unused,
    widen_bounds,
    add_copies,
    reuse_buffers,
    run_in_blocks,
]

# The names that `Session(skip_passes=...)` takes. Without `add_copies` results would be wrong.
OPTIONAL_PASSES = [step.__name__ for step in PASSES if step is not add_copies]
