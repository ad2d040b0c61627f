"""`make_template`: sharing variables by calling one function again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from minigrad.core.context import get_default_graph
from minigrad.variables.collections import trainable_variables
from minigrad.variables.scopes import AUTO_REUSE, VariableScope, variable_scope
from minigrad.variables.variable import Variable


class make_template:
    """`func_` in a scope of its own: the first call makes variables, and the rest share them."""

    def __init__(
        self,
        name_: str,
        func_: Callable[..., Any],
        create_scope_now_: bool = False,
        unique_name_: str | None = None,
        custom_getter_: Any = None,
        **fixed: Any,
    ) -> None:
        self.name, self.func, self._was_called = name_, partial(func_, **fixed), False
        self._new_scope = variable_scope(unique_name_, name_, custom_getter=custom_getter_)
        self.variable_scope: VariableScope | None = None
        if create_scope_now_:
            with self._new_scope as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        block = self._new_scope
        if self.variable_scope is not None:
            block = variable_scope(self.variable_scope, reuse=self._was_called)
        count = len(trainable_variables())
        with block as self.variable_scope:
            if not self._was_called and get_default_graph().is_eager:
                self.variable_scope.reuse = AUTO_REUSE  # or the variables would not be kept
            result = self.func(*args, **kwargs)
        if self._was_called and (new := trainable_variables()[count:]):
            raise ValueError(
                f"A later call of the template {self.name!r} made {new}, which the calls would "
                "not share. Use tf.get_variable in place of tf.Variable."
            )
        self._was_called = True
        return result

    @property
    def global_variables(self) -> list[Variable]:
        return self.variable_scope.global_variables() if self.variable_scope else []

    variables = global_variables

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.trainable]
