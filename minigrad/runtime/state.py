"""What lasts from one run to the next."""

from __future__ import annotations

import contextvars
from typing import Any

import numpy as np

from minigrad.core.tensor import Operation

# Overflow gives inf and NaN in silence, as in TensorFlow. The quick ways get that by running in a
# copy of this context, which costs a twentieth of what `np.errstate` does.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")

# glibc gives freed memory back to the system, and the next step then pays for each page again,
# unless it has seen a larger block freed. So show it one. Never touched, it takes no memory.
np.empty(31 << 20, np.uint8)


class State:
    """A session's memory: each variable's value by name, and what some ops keep for themselves."""

    def __init__(self, executor: str = "compiler") -> None:
        self.executor = executor
        self.variables: dict[str, Any] = {}
        self.of_ops: dict[Operation, Any] = {}

    def kept_for(self, op: Operation) -> list[Any]:
        """What the op's kernel takes before its inputs: a random op's stream, say."""
        if op.op_def.state is None:
            return []
        if op not in self.of_ops:
            self.of_ops[op] = op.op_def.state(op, self)
        return [self.of_ops[op]]
