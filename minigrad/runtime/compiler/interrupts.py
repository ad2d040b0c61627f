"""Keeping Ctrl-C from leaving a variable half updated.

A NumPy call cannot be interrupted, but a loop that writes a variable block by block can.
"""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from typing import Any

from minigrad.runtime.compiler.program import Program


def updates_in_blocks(program: Program) -> bool:
    variables = set(program.loads.values())
    return any(call.blocks and call.out in variables for call in program.calls)


def with_interrupt_held(function: Callable[..., Any]) -> Callable[..., Any]:
    """A first Ctrl-C takes effect when the run is over, and a second one at once."""

    def run(*args: Any) -> Any:
        usual = signal.getsignal(signal.SIGINT)
        if not callable(usual) or threading.current_thread() is not threading.main_thread():
            return function(*args)
        held: list[Any] = []

        def hold(*arrival: Any) -> None:
            signal.signal(signal.SIGINT, usual)
            held.extend(arrival)

        try:
            signal.signal(signal.SIGINT, hold)
            results = function(*args)
        finally:
            signal.signal(signal.SIGINT, usual)
        if held:
            usual(*held)
        return results

    return run
