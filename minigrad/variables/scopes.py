"""`variable_scope` and `get_variable`: making variables by name, and sharing them."""

from __future__ import annotations

import copy
import enum
import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any

from minigrad.core import dtypes, shapes
from minigrad.core.context import GraphKeys, get_default_graph, graph_for, init_scope, name_scope
from minigrad.core.dtypes import as_dtype
from minigrad.variables.initializers import glorot_uniform_initializer, zeros_initializer
from minigrad.variables.variable import Variable

__all__ = [
    "AUTO_REUSE",
    "VariableScope",
    "get_local_variable",
    "get_variable",
    "get_variable_scope",
    "no_regularizer",
    "variable_scope",
]


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


#: As `reuse`: make the variable if it is new, and otherwise share it.
AUTO_REUSE = _ReuseMode.AUTO_REUSE


class VariableScope:
    """A prefix for `get_variable`'s names, and defaults for its arguments."""

    def __init__(self) -> None:
        self.name = self.original_name_scope = ""
        self.reuse: Any = False
        self.dtype: Any = dtypes.float32
        self.initializer: Any = None
        self.regularizer: Any = None
        self.constraint: Any = None
        self.custom_getter: Any = None

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def get_collection(self, name: str) -> list[Any]:
        return get_default_graph().get_collection(name, self.full_name(""))

    def global_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def trainable_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def full_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


class _Store:
    """One graph's variables by name, its open scope, and the scopes entered so far."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.scope = VariableScope()
        self.entered: Counter[str] = Counter()


def _store() -> _Store:
    stores = get_default_graph().get_collection_ref(_Store)
    if not stores:
        stores.append(_Store())
    store: _Store = stores[0]
    return store


def get_variable_scope() -> VariableScope:
    return _store().scope


class _Block:
    """A `with` block that, unlike `contextmanager`'s, can be kept and entered again."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start
        self._open: list[Any] = []

    def __enter__(self) -> VariableScope:
        block = self._start()
        scope: VariableScope = block.__enter__()
        self._open.append(block)
        return scope

    def __exit__(self, *error: object) -> None:
        self._open.pop().__exit__(*error)


def _as_block(steps: Callable[..., Iterator[VariableScope]]) -> Callable[..., _Block]:
    once = contextmanager(steps)
    return wraps(steps)(lambda *args, **kwargs: _Block(partial(once, *args, **kwargs)))


@_as_block
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    """A block in which `get_variable` puts `name/` before names, and shares them if `reuse`.

    Entering a name again gives the same prefix for variables, but a new one for ops. Only a
    `default_name` is made unique. `reuse` also holds in all the scopes inside.
    """
    if partitioner is not None:
        raise NotImplementedError("minigrad has one device, and does not partition variables.")
    if name_or_scope is None and not default_name:
        raise TypeError("variable_scope needs a name, a scope or a default_name.")
    if name_or_scope is None and reuse:
        raise ValueError("reuse needs the name of the scope to reuse.")
    with graph_for(values or ()).as_default(), ExitStack() as blocks:
        store = _store()
        outer, entered_before = store.scope, None
        if isinstance(name_or_scope, VariableScope):
            scope, entered_before = copy.copy(name_or_scope), store.entered.copy()
            prefix = scope.name.rpartition("/")[2]
        else:
            scope = copy.copy(outer)
            prefix = str(default_name) if name_or_scope is None else name_or_scope
            scope.name = outer.full_name(prefix)
            if name_or_scope is None:
                scope.name = _unused(scope.name, store.entered)
        if prefix and auxiliary_name_scope:
            blocks.enter_context(name_scope(prefix))
        if entered_before is None:
            scope.original_name_scope = get_default_graph().building.scope
        given = {"initializer": initializer, "regularizer": regularizer, "constraint": constraint}
        given |= {"dtype": dtype, "reuse": reuse or None}
        given["custom_getter"] = _chained(custom_getter, scope)
        vars(scope).update({key: value for key, value in given.items() if value is not None})
        store.scope = scope
        store.entered[scope.name] += 1
        try:
            yield scope
        finally:
            store.scope = outer
            if entered_before is not None:
                store.entered = entered_before
            else:  # so that entering it again repeats the same default names inside
                for name in [name for name in store.entered if name.startswith(scope.name + "/")]:
                    del store.entered[name]


def _unused(name: str, entered: Counter[str]) -> str:
    unique, count = name, 0
    while entered[unique]:
        count += 1
        unique = f"{name}_{count}"
    return unique


def _chained(getter: Any, scope: VariableScope) -> Any:
    outer = scope.custom_getter
    if getter is None or outer is None:
        return getter
    return lambda inner, *args, **kwargs: getter(partial(outer, inner), *args, **kwargs)


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    *,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
) -> Variable:
    """The variable called `name` in the current variable scope: a new one, or under reuse the old.

    `initializer` is a function of the shape, or the first value itself. Floats default to
    Glorot's uniform distribution and others to zeros. `regularizer(variable)` is added to the
    collection REGULARIZATION_LOSSES.
    """
    scope = get_variable_scope()
    initializer = scope.initializer if initializer is None else initializer
    if dtype is None and (initializer is None or callable(initializer)):
        dtype = scope.dtype
    getter = custom_getter or scope.custom_getter
    get: Callable[..., Variable] = partial(getter, _get_or_make) if getter else _get_or_make
    return get(
        name=scope.full_name(name),
        shape=shape,
        dtype=dtype,
        initializer=initializer,
        regularizer=regularizer or scope.regularizer,
        reuse=scope.reuse,
        trainable=trainable is None or trainable,
        collections=collections,
        validate_shape=validate_shape,
        constraint=constraint or scope.constraint,
    )


def get_local_variable(name: str, *args: Any, **kwargs: Any) -> Variable:
    """Like `get_variable`, for a variable that is neither trained nor saved."""
    keys = [*(kwargs.pop("collections", None) or ()), GraphKeys.LOCAL_VARIABLES]
    kwargs |= {"trainable": False, "collections": keys}
    return get_variable(name, *args, **kwargs)


def no_regularizer(_: Any) -> None:
    """As a variable's `regularizer`, this turns off that of its scope."""


def _get_or_make(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    **options: Any,
) -> Variable:
    variables, dims = _store().variables, shapes.as_dims(shape)
    if name in variables and (reuse or not variables[name].graph.is_eager):
        return _shared(variables[name], name, dims, dtype, reuse)
    if reuse and reuse is not AUTO_REUSE:
        raise ValueError(
            f"Variable {name} does not exist, or was not made by tf.get_variable, so it cannot be "
            "reused. To make it on first use, set reuse=tf.AUTO_REUSE."
        )
    initializer = _initial_value(name, dims, dtype, initializer)
    with name_scope(None, values=[initializer]):
        variable = Variable(initializer, name=name, dtype=dtype, **options)
    if reuse or not variable.graph.is_eager:  # an eager variable lives only as long as its users
        variables[name] = variable
    if regularizer is not None:
        with init_scope() as graph, name_scope(f"{name}/Regularizer/"):
            loss = regularizer(variable)
        if loss is not None:
            graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def _initial_value(name: str, dims: shapes.Dims, dtype: Any, initializer: Any) -> Any:
    """What `Variable` takes: a value, or a function of no arguments."""
    if initializer is None:
        is_float = as_dtype(dtype).is_floating
        initializer = glorot_uniform_initializer if is_float else zeros_initializer
    if isinstance(initializer, type):
        initializer = initializer()
    if not callable(initializer):
        if dims is not None:
            raise ValueError(f"Variable {name} is given its value, so it must not have a shape.")
        return initializer
    parameters = inspect.signature(initializer).parameters
    if "seed" in parameters and "shape" not in parameters:
        raise TypeError(f"The initializer of {name} is a function that makes one: add () to it.")
    if shapes.is_full(dims):
        unused = {"partition_info": None} if "partition_info" in parameters else {}
        return partial(initializer, list(dims), dtype=as_dtype(dtype).base_dtype, **unused)
    if parameters:
        raise ValueError(f"The new variable {name} needs a full shape, not {shapes.show(dims)}.")
    return initializer


def _shared(variable: Variable, name: str, dims: shapes.Dims, dtype: Any, reuse: Any) -> Variable:
    if not reuse:
        raise ValueError(
            f"Variable {name} already exists. To share it, set reuse=True or reuse=tf.AUTO_REUSE "
            "in its variable_scope; to start again, call tf.reset_default_graph(). "
            f"It is {variable.op.describe()}"
        )
    other_dtype = dtype is not None and not as_dtype(dtype).base_dtype.is_compatible_with(
        variable.dtype
    )
    if other_dtype or not shapes.compatible(dims, variable.ref.dims):
        raise ValueError(f"Cannot share {variable!r} as {dtype!r} of shape {shapes.show(dims)}.")
    return variable
