"""The run that a question is about, set up in a copy of its session so that nothing changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from minigrad.core import nest, shapes
from minigrad.core.context import GraphKeys, get_default_session, graph_for
from minigrad.core.registry import Spec
from minigrad.core.tensor import Operation, Tensor
from minigrad.core.walk import ancestors
from minigrad.eager.function import Function
from minigrad.eager.mode import eager_mode
from minigrad.explain.report import shapes_of
from minigrad.runtime.arguments import read_feeds, read_fetches
from minigrad.runtime.compiler.cache import PlanCache, can_compile
from minigrad.runtime.compiler.plan import Plan
from minigrad.runtime.interpreter import evaluate, failure, starting_values
from minigrad.runtime.schedule import check_initialized, schedule
from minigrad.runtime.session import Session
from minigrad.runtime.state import QUIET


class Run:
    """What `session.run(fetches, feed_dict)` would do. `fetches` may also be a `tf.function`.

    With `shapes_only`, the session and the feeds are optional: declared shapes stand in.
    """

    def __init__(
        self, fetches: Any, feed_dict: Any, session: Session | None, shapes_only: bool = False
    ) -> None:
        if isinstance(fetches, Function):
            fetches, feed_dict, session = _traced(fetches, feed_dict)
        if any(
            getattr(getattr(x, "graph", None), "is_eager", False) for x in nest.flatten(fetches)
        ):
            raise TypeError(
                "An eager tensor has no graph behind it. Record its ops on a tf.GradientTape for "
                "explain.tape, or pass a tf.function and a tuple of its arguments."
            )
        given = session or get_default_session()
        self.session = given.fork() if given else Session(graph=graph_for(nest.flatten(fetches)))
        self.graph, self.state = self.session.graph, self.session.state
        self.fetches = read_fetches(self.graph, fetches)
        self.feeds = read_feeds(self.graph, feed_dict)
        self.fed: dict[Tensor, shapes.Dims] = {x: array.shape for x, array in self.feeds.items()}
        self.ops = ancestors(self.fetches, self.feeds)
        if shapes_only:
            self.fed |= {
                x: x.dims for op in self.ops if op.type == "Placeholder" for x in op.outputs
            }
        self.schedule = schedule(self.fetches, self.fed)
        if shapes_only:
            self._stand_in_for_variables()
        elif given is None and self.schedule.loads:
            raise ValueError(
                "This run uses variables, whose values are in a Session, and there is no default "
                "one. Pass session=."
            )
        check_initialized(self.schedule, self.state.variables)
        for op, _ in self.schedule.steps:  # from here on, copies draw the same random numbers
            self.state.kept_for(op)
        self.values = starting_values(self.schedule, self.feeds, self.state)
        self.ops = sorted({*self.ops, *(x.op for x in self.fed)}, key=lambda op: op.index)

    def _stand_in_for_variables(self) -> None:
        steps = self.schedule.steps
        read = {x for op, inputs in steps for x in inputs[op.op_def.takes_uninitialized :]}
        for x in self.schedule.loads:
            if shapes.is_full(x.dims) and (x in read or x in self.schedule.results):
                zeros = np.broadcast_to(np.zeros((), x.dtype.numpy), x.dims)
                self.state.variables.setdefault(x.op.name, zeros)

    @cached_property
    def specs(self) -> dict[Tensor, Spec]:
        """The dtype and shape that each tensor has in this run, found without computing it."""
        specs = starting_values(self.schedule, {}, self.state)
        specs |= {x: Spec(x.dtype.base_dtype, dims) for x, dims in self.fed.items()}
        for op, inputs in self.schedule.steps:
            given = [specs[x] for x in inputs]
            try:
                outputs = op.op_def.foresee(given, op.attrs)
            except Exception as error:
                raise failure(op, given, error) from error
            self._note(specs, op, outputs)
        return specs

    def shape_of(self, op: Operation) -> str:
        return shapes_of(self.specs.get(y, y) for y in op.outputs)

    @cached_property
    def losses(self) -> list[Tensor]:
        """The tensors at which this run's gradients start."""
        seeds = [op.outputs[0] for op in self.ops if op.forward and op.name.endswith("/seed")]
        return [seed.gradient_of for seed in seeds if seed.gradient_of is not None]

    @cached_property
    def computable_losses(self) -> list[Tensor]:
        """A training step need not compute its loss, nor be fed all that the loss takes."""
        return [
            loss
            for loss in self.losses
            if all(op.type != "Placeholder" for op in ancestors([loss], self.fed))
        ]

    @cached_property
    def roles(self) -> dict[Operation, str]:
        """What each op is there for: input, variable, forward, gradient or update."""
        differentiated = {op.forward for op in self.ops}
        roles: dict[Operation, str] = {}
        for op in self.ops:
            follows_gradients = any(
                roles.get(x) in ("gradient", "update") for x in self._before(op)
            )
            if self.is_fed(op):
                roles[op] = "input"
            elif op.forward is not None:
                roles[op] = "gradient"
            elif op.op_def.num_updated:
                roles[op] = "update"
            elif op.variable is not None:
                roles[op] = "variable"
            elif follows_gradients and self.schedule.stores and op not in differentiated:
                roles[op] = "update"
            else:
                roles[op] = "forward"
        # Rates, slots and counters are no part of the model, and serve the updates alone.
        model = self._model()
        serves: dict[Operation, set[str]] = defaultdict(set)
        for op in reversed(self.ops):
            if op not in model and op.forward is None and serves[op] == {"update"}:
                roles[op] = "update"
            for other in self._before(op):
                serves[other].add(roles[op])
        return roles

    def _model(self) -> set[Operation | None]:
        """The feeds, the weights, the ops that are differentiated, and all that follows those."""
        model = {op.forward for op in self.ops} | {v.op for v in self.weights}
        for op in self.ops:
            if self.is_fed(op) or not model.isdisjoint(self._before(op)):
                model.add(op)
        return model

    def _before(self, op: Operation) -> list[Operation]:
        """The ops of this run that `op` waits for."""
        return [] if self.is_fed(op) else [*(x.op for x in op.inputs), *op.control_inputs]

    def is_fed(self, op: Operation) -> bool:
        return any(y in self.fed for y in op.outputs)

    @property
    def weights(self) -> list[Any]:
        return self.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def has_side_effects(self) -> bool:
        return any(op.op_def.side_effects for op, _ in self.schedule.steps)

    @property
    def is_compiled(self) -> bool:
        return self.state.executor == "compiler" and can_compile(self.schedule, self.state)

    def plan(self, skip_passes: Collection[str] | None = None, **options: Any) -> Plan:
        """The compiler's plan, by default with the passes that the session uses."""
        skipped = self.session.plans.skip_passes
        if skip_passes is not None:
            skipped = PlanCache(self.state, skip_passes).skip_passes  # it checks the names
        plan: Plan = QUIET.copy().run(Plan, self.schedule, self.fed, self.state, skipped, **options)
        return plan

    def interpret(self) -> dict[Operation | None, float]:
        """Fill in `values` as the interpreter would, but store nothing. Gives each op's seconds."""
        seconds: dict[Operation | None, float] = {}
        for op, inputs in self.schedule.steps:
            given, kept = [self.values[x] for x in inputs], self.state.kept_for(op)
            started = perf_counter()
            outputs = QUIET.copy().run(evaluate, op, given, kept)
            seconds[op] = perf_counter() - started
            self._note(self.values, op, outputs)
        return seconds

    def _note(self, found: dict[Tensor, Spec], op: Operation, outputs: list[Spec]) -> None:
        found.update((y, x) for y, x in zip(op.outputs, outputs, strict=True) if y not in self.fed)


def _traced(function: Function, args: Sequence[Any] | None) -> tuple[Any, Any, Session]:
    """The fetches, feeds and session with which a `tf.function` runs on these arguments."""
    if not isinstance(args, tuple | None):
        raise TypeError("Give a tf.function's arguments as a tuple: explain.stages(f, (x, y)).")
    with eager_mode():
        trace, tensors = function.trace_for(*(args or ()))
        return trace.fetches, trace.feeds(tensors), trace.session
