"""Which plan a run gets, and how many plans a session keeps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import Any

from minigrad.core import shapes
from minigrad.core.dtypes import Array
from minigrad.core.tensor import Operation, Tensor
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES
from minigrad.runtime.compiler.plan import Plan
from minigrad.runtime.compiler.shortcut import key_of, make_shortcut
from minigrad.runtime.schedule import Schedule, schedule
from minigrad.runtime.state import State

MOST_KINDS_OF_RUN = 256
MOST_SHAPES_PER_KIND = 8
# When shapes have kept changing, one must come this many times running to get a plan of its own.
_STREAK_TO_BIND = 64

FedShapes = tuple[shapes.Dims, ...]


class _Kind:
    """The plans for one set of fetches and fed tensors."""

    def __init__(self, run: Schedule) -> None:
        self.run = run
        self.bound: dict[FedShapes, Plan] = {}
        self.loose: Plan | None = None  # binds only the sizes that have never changed
        self.last: FedShapes = ()
        self.streak = 0


class PlanCache:
    def __init__(self, state: State, skip_passes: Collection[str]) -> None:
        if unknown := set(skip_passes) - set(OPTIONAL_PASSES):
            raise ValueError(
                f"The passes that can be skipped are {OPTIONAL_PASSES}, not {unknown}."
            )
        self.state, self.skip_passes = state, frozenset(skip_passes)
        self.shortcuts: dict[Any, Callable[[Any], Any]] = {}
        self._kinds: dict[Any, _Kind] = {}

    def clear(self) -> None:
        self._kinds.clear()
        self.shortcuts.clear()

    def find(
        self, fetches: Sequence[Tensor | Operation], feeds: Mapping[Tensor, Array]
    ) -> Plan | None:
        """The plan for this run, or None for the rare run that is left to the interpreter."""
        key = (tuple(fetches), tuple(feeds))
        kind = self._kinds.pop(key, None)
        if kind is None:
            kind = _Kind(schedule(fetches, feeds))
            if not can_compile(kind.run, self.state):
                return None
            _make_room(self._kinds, MOST_KINDS_OF_RUN)
        self._kinds[key] = kind  # now the most recently used
        now: FedShapes = tuple([array.shape for array in feeds.values()])
        kind.last, kind.streak = now, kind.streak + 1 if now == kind.last else 1
        if now in kind.bound:
            return kind.bound[now]
        if len(kind.bound) < MOST_SHAPES_PER_KIND or kind.streak >= _STREAK_TO_BIND:
            plan = self._compile(kind, feeds, now)
            _make_room(kind.bound, MOST_SHAPES_PER_KIND)
            return kind.bound.setdefault(now, plan)
        fits = kind.loose is not None and all(map(shapes.compatible, kind.loose.fed.values(), now))
        if kind.loose is None or not fits:
            seen = [now, *kind.bound, *([kind.loose.fed.values()] if kind.loose else [])]
            agreed = [reduce(shapes.common, column) for column in zip(*seen, strict=True)]
            kind.loose = self._compile(kind, feeds, agreed)
        return kind.loose

    def _compile(self, kind: _Kind, feeds: Collection[Tensor], dims: Sequence[shapes.Dims]) -> Plan:
        return Plan(kind.run, dict(zip(feeds, dims, strict=True)), self.state, self.skip_passes)

    def remember(self, fetches: Any, feed_dict: Mapping[Any, Any] | None, plan: Plan) -> None:
        """From a plan's second use on, let the same call skip all the looking up."""
        key, feed_keys = key_of(fetches), tuple(feed_dict or ())
        if plan.shortcuts is None:
            plan.shortcuts = {}
            return
        if (key, feed_keys) not in plan.shortcuts:
            _make_room(plan.shortcuts, MOST_SHAPES_PER_KIND)
            plan.shortcuts[key, feed_keys] = make_shortcut(plan, fetches, feed_keys)
        shortcut = plan.shortcuts[key, feed_keys]
        if shortcut is not None:
            self.shortcuts.pop(key, None)
            _make_room(self.shortcuts, MOST_KINDS_OF_RUN)
            self.shortcuts[key] = shortcut


def can_compile(run: Schedule, state: State) -> bool:
    """A plan is bound to its variables' shapes, so it cannot initialise or reshape them."""
    has_values = all(x.op.name in state.variables for x in run.loads)
    return has_values and all(op.attrs.get("validate_shape", True) for op, _ in run.steps)


def _make_room(cache: dict[Any, Any], most: int) -> None:
    while len(cache) >= most:
        del cache[next(iter(cache))]
