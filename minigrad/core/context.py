"""The default graph and session, and the functions that act on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from minigrad.core.graph import Graph, defaults, remove_last
from minigrad.core.registry import registered

__all__ = [
    "GraphKeys",
    "add_to_collection",
    "add_to_collections",
    "control_dependencies",
    "device",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "init_scope",
    "name_scope",
    "reset_default_graph",
]

_global_graph = Graph()


class GraphKeys:
    """The names of the standard collections."""

    GLOBAL_VARIABLES = VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    LOSSES = "losses"
    REGULARIZATION_LOSSES = "regularization_losses"
    UPDATE_OPS = "update_ops"
    TRAIN_OP = "train_op"
    SUMMARIES = "summaries"


def get_default_graph() -> Graph:
    """The graph that new ops join: that of the innermost `as_default` block, or the global one."""
    graphs = defaults.graphs
    return graphs[-1] if graphs else _global_graph


def reset_default_graph() -> None:
    """Start again with an empty global graph."""
    global _global_graph
    if defaults.graphs and not defaults.graphs[-1].is_eager:
        raise AssertionError(
            "reset_default_graph cannot be used inside `with graph.as_default()` or "
            "`with Session()`. Leave the block first."
        )
    _global_graph = Graph()


def graph_for(values: Iterable[Any]) -> Graph:
    """The graph for an op on `values`: their own, unless the default graph can capture them."""
    default = get_default_graph()
    if default.outer is None and not default.is_eager:
        for value in values:
            for item in value if isinstance(value, list | tuple) else [value]:
                graph = getattr(item, "graph", None)
                if isinstance(graph, Graph):
                    return graph if graph.outer is None and not graph.is_eager else default
    return default


class name_scope:
    """A block whose ops join the graph of `values`, and have `name/` before their names."""

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None
    ) -> None:
        self.name, self._values = name if name is not None else default_name, values
        self._open: list[tuple[Graph, str, bool]] = []

    def __enter__(self) -> str:
        graph = default = get_default_graph()
        if self._values and not default.is_eager:
            graph = graph_for(self._values)
        building, scope = graph.building, graph.scope_for(self.name)
        self._open.append((graph, building.scope, graph is not default))
        if graph is not default:
            defaults.graphs.append(graph)
        building.scope = scope
        return scope

    def __exit__(self, *_: object) -> None:
        graph, scope, is_other_graph = self._open.pop()
        graph.building.scope = scope
        if is_other_graph:
            remove_last(defaults.graphs, graph)


@contextmanager
def init_scope() -> Iterator[Graph]:
    """A block outside every cond, function, tape and control dependency: where variables go."""
    graph = get_default_graph()
    scope = graph.building.scope
    while graph.outer is not None:
        graph = graph.outer
    tapes, defaults.tapes = defaults.tapes, []
    try:
        with graph.as_default(), graph.name_scope(scope), graph.control_dependencies(None):
            yield graph
    finally:
        defaults.tapes = tapes


def control_dependencies(control_inputs: Iterable[Any] | None) -> Any:
    return get_default_graph().control_dependencies(control_inputs)


def device(device_name_or_function: Any) -> Any:
    return get_default_graph().device(device_name_or_function)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    return get_default_graph().get_collection_ref(key)


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    get_default_graph().add_to_collections(names, value)


def get_default_session() -> Any:
    return defaults.sessions[-1] if defaults.sessions else None


@registered
def default_session(wanted_by: Any) -> Any:
    if not defaults.sessions:
        raise ValueError(
            f"There is no default session to run {wanted_by!r} in. Use `with tf.Session():`, "
            "or pass session=."
        )
    return defaults.sessions[-1]
