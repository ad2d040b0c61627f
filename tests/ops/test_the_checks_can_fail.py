"""Each check in `checks.py` catches an op that is broken in the way that it looks for."""

import itertools
from unittest import mock

import numpy as np
import pytest
from ops import checks
from ops.arguments import Case, Example, raw, real

import minigrad as tf
from minigrad.core.registry import OPS, Spec, define_op
from minigrad.ops.rules import like_first

SOUND = {
    "kernel": lambda x: x * x,
    "rule": like_first,
    "gradient": lambda op, grad: [2 * op.inputs[0] * grad],
}
NUMBERS = itertools.count()


@pytest.fixture
def suspect():
    """Defines an op that is sound but for the fields that it is given, and returns its case."""

    def define(**fields):
        op_type = f"Suspect{next(NUMBERS)}"
        define_op(op_type, "x", **SOUND | fields)
        return raw(op_type, real("m n"))

    with mock.patch.dict(OPS):
        yield define


def test_a_sound_op_passes(suspect):
    case = suspect()
    for check in (checks.check_gradient, checks.check_kernel, checks.check_executors):
        check(case, Example())
    checks.check_gradient_is_reached([case])
    assert not checks.without_a_check([case.op_type], [case], {})


@pytest.mark.parametrize("tape", [False, True])
@pytest.mark.parametrize(
    ("order", "gradient"),
    [
        (1, lambda op, grad: [2.001 * op.inputs[0] * grad]),
        (2, lambda op, grad: [2 * tf.stop_gradient(op.inputs[0]) * grad]),
    ],
)
def test_a_wrong_gradient(suspect, order, gradient, tape):
    case = suspect(gradient=gradient)
    with pytest.raises(tf.GradientMismatch, match=f"order {order}"):
        checks.check_gradient(case, Example(), tape)


def test_a_gradient_that_needs_static_shapes(suspect):
    case = suspect(
        gradient=lambda op, grad: [2 * op.inputs[0] * tf.reshape(grad, op.inputs[0].shape)]
    )
    checks.check_gradient(case, Example(known="shapes"))
    with pytest.raises((TypeError, ValueError)):
        checks.check_gradient(case, Example(known="ranks"))


SCRATCH = np.empty((2, 3))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kernel": lambda x: np.multiply(x, x, out=x).copy()}, "changed an input"),
        ({"kernel": lambda x: x}, "shares memory"),
        ({"kernel": lambda x: x[::-1]}, "shares memory"),
        ({"kernel": lambda x: np.multiply(x, x, out=SCRATCH)}, "shares memory"),
        ({"kernel": lambda x: np.broadcast_to(x.sum(), x.shape)}, "read-only"),
        ({"kernel": lambda x: x.flatten("K").reshape(x.shape)}, "the results differ"),
        ({"linear_in": (0,)}, "linear_in"),
    ],
)
def test_a_kernel_that_breaks_its_record(suspect, fields, message):
    case = suspect(**fields)
    with pytest.raises(AssertionError, match=message):
        checks.check_kernel(case, Example())


def test_aliasing_is_allowed_where_it_is_declared(suspect):
    case = suspect(kernel=lambda x: x[::-1], view=True)
    checks.check_kernel(case, Example())


@pytest.mark.parametrize(
    "fields",
    [
        {"kernel": lambda x: x * (2 if isinstance(x, np.ndarray) else 3)},  # only when traced
        {"kernel": lambda x: x.T, "gradient": "none"},
        {"rule": lambda x: Spec(tf.int32, x.dims)},
    ],
    ids=["executors", "static shape", "static dtype"],
)
def test_a_disagreement(suspect, fields):
    case = suspect(**fields)
    with pytest.raises(AssertionError, match=r"the results differ|refuse"):
        checks.check_executors(case, Example())


def test_an_op_without_a_case(suspect):
    case = suspect()
    assert checks.without_a_check([case.op_type], [], {}) == [case.op_type]
    assert checks.without_a_check([case.op_type], [], {case.op_type: "no excuse"}) == [case.op_type]


def test_a_case_that_does_not_reach_the_gradient(suspect):
    case = suspect()
    blocked = Case(case.op_type, lambda x: x * tf.stop_gradient(case.function(x)), real())
    with pytest.raises(AssertionError, match="no case passes a gradient"):
        checks.check_gradient_is_reached([blocked])


def test_an_op_that_does_not_say_why_it_has_no_gradient(suspect):
    case = suspect(gradient=None)
    with pytest.raises(AssertionError, match="does not say why"):
        checks.check_reason(case)
