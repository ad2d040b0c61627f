"""TensorFlow's exception classes: `tf.errors`."""

from __future__ import annotations

from typing import Any


class OpError(Exception):
    """A failure while running a graph. `op` is the operation at fault, if there is one."""

    error_code = 2

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(node_def, op, message)
        self.node_def, self.op, self.message = node_def, op, message

    def __str__(self) -> str:
        return self.message


class UnknownError(OpError):
    """A failure of no other kind."""


class CancelledError(OpError):
    """Never raised here, but scripts name it."""

    error_code = 1


class InvalidArgumentError(OpError):
    """An op was given values that it cannot work on."""

    error_code = 3


class NotFoundError(OpError):
    """A file, or a name inside one, is missing."""

    error_code = 5


class AlreadyExistsError(OpError):
    """A file is in the way."""

    error_code = 6


class PermissionDeniedError(OpError):
    """A file may not be read or written."""

    error_code = 7


class ResourceExhaustedError(OpError):
    """Memory or disk space ran out."""

    error_code = 8


class FailedPreconditionError(OpError):
    """Something had to happen first: most often, initialising the variables."""

    error_code = 9


class OutOfRangeError(OpError):
    """An input has no more to give."""

    error_code = 11


class UnimplementedError(OpError):
    """The op exists in TensorFlow, but minigrad cannot run it."""

    error_code = 12


class InternalError(OpError):
    """Never raised here, but scripts name it."""

    error_code = 13


class DataLossError(OpError):
    """A file is damaged."""

    error_code = 15


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a tensor that has none yet."""
