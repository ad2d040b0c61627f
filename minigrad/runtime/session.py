"""`Session`: holds the variables' values, and runs parts of a graph."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from minigrad.core.context import get_default_graph
from minigrad.core.graph import Graph, defaults, remove_last
from minigrad.core.tensor import Tensor
from minigrad.runtime.arguments import fed_value, pack_results, read_feeds, read_fetches
from minigrad.runtime.compiler.cache import PlanCache
from minigrad.runtime.compiler.shortcut import LEAVES, MISS, key_of
from minigrad.runtime.interpreter import interpret, own_copy
from minigrad.runtime.schedule import check_initialized, schedule
from minigrad.runtime.state import QUIET, State


class Session:
    """Runs a graph, and remembers its variables in between.

    `executor` is "compiler", which generates NumPy code for each kind of run, or "interpreter",
    the plain reference. `skip_passes` names passes for the compiler to leave out. `config` is
    about devices and threads, so it changes nothing.
    """

    def __init__(
        self,
        target: str = "",
        graph: Graph | None = None,
        config: Any = None,
        *,
        executor: str = "compiler",
        skip_passes: Collection[str] = (),
    ) -> None:
        if isinstance(target, Graph):
            raise TypeError("A Session's first argument is not its graph: write graph=.")
        if target:
            raise NotImplementedError(f"minigrad runs in this process only, not at {target!r}.")
        if executor not in ("compiler", "interpreter"):
            raise ValueError(f"executor is 'compiler' or 'interpreter', not {executor!r}.")
        self.graph = get_default_graph() if graph is None else graph
        if self.graph.is_eager:
            raise RuntimeError("A Session runs a graph, and eager mode builds none: use .numpy().")
        self.state = State(executor)
        self.plans = PlanCache(self.state, skip_passes)
        self._shortcuts = self.plans.shortcuts
        self._lock = threading.RLock()  # runs take turns, so each sees and leaves a whole state
        self._blocks = ExitStack()
        self._closed = False
        #: How many ops the graph had at its runs, by which `explain` sees it grow in a loop.
        self.graph_sizes: set[int] = set()

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: Any = None,
        run_metadata: Any = None,
    ) -> Any:
        """Compute `fetches`, given the values in `feed_dict`.

        `fetches` is a tensor, op, variable or name, or lists, tuples and dicts of them. The result
        is nested in the same way, with an array for each tensor and None for each op.
        """
        if options is not None or run_metadata is not None:
            raise NotImplementedError(
                "minigrad has no RunOptions: see minigrad.explain.profile. "
                "To fetch several things, put them in a list: sess.run([a, b, c])."
            )
        with self._lock:
            # A call like an earlier one goes straight to its compiled plan.
            shortcut = self._shortcuts.get(fetches if type(fetches) in LEAVES else key_of(fetches))
            if shortcut is not None:
                results = QUIET.copy().run(shortcut, feed_dict)
                if results is not MISS:
                    return results
            with np.errstate(all="ignore"):
                return self._run(fetches, feed_dict)

    def _run(self, fetches: Any, feed_dict: Mapping[Any, Any] | None) -> Any:
        """The general way. Without the compiler it is only: read, schedule, interpret."""
        self._check_usable()
        self.graph_sizes.add(self.graph.version)
        elements = read_fetches(self.graph, fetches)
        feeds = read_feeds(self.graph, feed_dict)
        plan = None
        if self.state.executor == "compiler":
            plan = self.plans.find(elements, feeds)
        if plan is not None:
            self.plans.remember(fetches, feed_dict, plan)
            return pack_results(fetches, plan.run(*feeds.values()))
        run = schedule(elements, feeds)
        check_initialized(run, self.state.variables)
        with self._storing([variable.name for variable in run.stores]):
            return pack_results(fetches, interpret(run, feeds, self.state))

    def load(self, values: Mapping[Any, Any], *, copy: bool = True) -> None:
        """Set variables at once: all of them, or none if a value does not fit.

        Without `copy` the session takes the arrays over, so they must be writable and its alone.
        """
        take = own_copy if copy else lambda array: array if array.ndim else array[()]
        with self._lock:
            self._check_usable()
            refs: Any = {self.graph.as_graph_element(v): value for v, value in values.items()}
            checked = {x.op.name: take(fed_value(x, value)) for x, value in refs.items()}
            with self._storing(list(checked)):
                self.state.variables.update(checked)

    @contextmanager
    def _storing(self, names: list[str]) -> Iterator[None]:
        """Plans are bound to the variables' shapes, so they go when one of those changes."""
        variables = self.state.variables
        before = {name: np.shape(variables[name]) for name in names if name in variables}
        try:
            yield
        finally:
            if any(np.shape(variables[name]) != shape for name, shape in before.items()):
                self.plans.clear()

    def _check_usable(self) -> None:
        if self._closed:
            raise RuntimeError(
                "Attempted to use a closed Session. A `with tf.Session()` block closes it at its "
                "end, and its variables' values go with it: run this inside the block."
            )
        if not self.graph.version:
            raise RuntimeError("The Session graph is empty. Add operations before calling run().")

    def fork(self) -> Session:
        """A session that starts where this one is, random streams too, and goes its own way."""
        twin = Session(
            "", self.graph, executor=self.state.executor, skip_passes=self.plans.skip_passes
        )
        with self._lock:
            self._check_usable()
            twin.state.variables.update(deepcopy(self.state.variables))
            twin.state.of_ops.update({op: deepcopy(x) for op, x in self.state.of_ops.items()})
        return twin

    def make_callable(self, fetches: Any, feed_list: Sequence[Tensor] = ()) -> Callable[..., Any]:
        """A function that takes a value for each of `feed_list`, and runs `fetches`."""
        return lambda *values: self.run(fetches, dict(zip(feed_list or (), values, strict=True)))

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def(add_shapes=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.plans.clear()
            self.state.variables.clear()

    @contextmanager
    def as_default(self) -> Iterator[Session]:
        """A block in which `eval()` and `run()` use this session. Its end does not close it."""
        defaults.sessions.append(self)
        try:
            yield self
        finally:
            remove_last(defaults.sessions, self)

    def __enter__(self) -> Session:
        self._blocks.enter_context(self.graph.as_default())
        return self._blocks.enter_context(self.as_default())

    def __exit__(self, *_: object) -> None:
        self._blocks.close()
        self.close()


class InteractiveSession(Session):
    """A session that is the default one from its making until `close()`: handy in a notebook."""

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: Any = None, **options: Any
    ) -> None:
        super().__init__(target, graph, config, **options)
        defaults.sessions.append(self)
        self._graphs = [] if graph is None else [graph]
        defaults.graphs.extend(self._graphs)

    def close(self) -> None:
        super().close()
        remove_last(defaults.sessions, self)
        while self._graphs:
            remove_last(defaults.graphs, self._graphs.pop())
