"""What every op must pass. Each check takes a case, and one example of it."""

import copy
import itertools
from dataclasses import replace
from unittest import mock

import numpy as np
from ops.arguments import Example, variable

import minigrad as tf
from minigrad.core.registry import OPS
from minigrad.runtime.compiler import cache

# Ways for an array to lie in memory. Kernels meet them all.
LAYOUTS = [
    lambda x: np.array(x, order="C"),
    lambda x: np.array(x, order="F"),
    lambda x: np.stack([x, x], -1)[..., 0],  # with gaps
    lambda x: np.flip(np.flip(x).copy()) if x.ndim else x[()],  # backward, or a NumPy scalar
]


def is_array(value):
    return isinstance(value, np.ndarray)


def is_float_array(value):
    return is_array(value) and value.dtype.kind == "f"


def static_shape(array, known):
    return {"shapes": array.shape, "ranks": [None] * array.ndim, "nothing": None}[known]


def check_gradient(case, example, tape=False):
    """The first and second derivatives match finite differences."""
    values, options = case.draw(example)
    floats = list(filter(is_float_array, values))

    def as_tensor(array):
        if tape or example.known == "shapes":
            return tf.constant(array)
        return tf.placeholder_with_default(array, static_shape(array, example.known))

    def function(*tensors):
        given = iter(tensors)
        arguments = [
            next(given) if is_float_array(x) else as_tensor(x) if is_array(x) else x for x in values
        ]
        return case.function(*arguments, **options)

    shapes = [static_shape(x, example.known) for x in floats]
    tf.check_gradients(function, floats, order=2, static_shapes=shapes, tape=tape)


def check_gradient_is_reached(cases):
    """A case could build its op, and yet pass no gradient through it."""
    op_def = OPS[cases[0].op_type]
    with mock.patch.object(op_def, "gradient", wraps=op_def.gradient) as rule:
        for case in cases:
            Built(case, Example()).gradients()
    assert rule.called, f"no case passes a gradient through {op_def.type}"


def check_reason(case):
    """An op that takes floats to floats has a gradient, or a sentence on why it has none."""
    op = Built(case, Example()).ops[0]
    if all(any(x.dtype.is_floating for x in side) for side in (op.inputs, op.outputs)):
        assert op.op_def.gradient, f"{op.type} has no gradient, and does not say why"


def without_a_check(op_types, cases, tested_elsewhere):
    """Only an op that has no gradient can be excused from the tables."""
    excused = {
        name for name in tested_elsewhere if not callable(getattr(OPS.get(name), "gradient", None))
    }
    return sorted(set(op_types) - {case.op_type for case in cases} - excused)


class Built:
    """One example of a case in a graph of its own, with its floats turned into `dtype`."""

    def __init__(self, case, example, dtype=tf.float64):
        self.case, self.dtype, self.graph = case, dtype, tf.Graph()
        values, options = case.draw(example)
        self.placeholders = {}
        with self.graph.as_default():
            inputs = [self._input(i, x, example.known) for i, x in enumerate(values)]
            self.outputs = tf.nest.flatten(case.function(*inputs, **options))
            self.ops = [op for op in self.graph.get_operations() if op.type == case.op_type]
            self.variables = tf.global_variables()
            self.initializer = tf.global_variables_initializer()
        assert self.ops, f"the case builds no {case.op_type}"

    def _input(self, position, value, known):
        if not is_array(value):
            return value
        array = self._converted(value)
        if isinstance(self.case.arguments[position], variable):
            return tf.Variable(array)
        if known == "shapes" and value.dtype.kind == "i":
            return tf.constant(array)
        self.placeholders[position] = tf.placeholder(array.dtype, static_shape(array, known))
        return self.placeholders[position]

    def _converted(self, array):
        if not is_float_array(array):
            return array
        whole = np.ceil(abs(array) * 2) * (1 if self.dtype.is_unsigned else np.sign(array))
        return np.array(whole if self.dtype.is_integer else array, self.dtype.numpy)

    def feeds(self, example):
        values, _ = self.case.draw(example)
        return {x: self._converted(values[i]) for i, x in self.placeholders.items()}

    def gradients(self):
        ys = [y for y in self.outputs if isinstance(y, tf.Tensor) and y.dtype.is_floating]
        xs = [x for x in self.placeholders.values() if x.dtype.is_floating]
        if not (xs and ys and callable(self.ops[0].op_def.gradient)):
            return []
        with self.graph.as_default():
            return [tf.convert_to_tensor(g) for g in tf.gradients(ys, xs) if g is not None]

    def session(self, executor):
        session = tf.Session(graph=self.graph, executor=executor)
        session.run(self.initializer)
        return session


def assert_same(found, expected):
    assert len(found) == len(expected)
    for a, b in zip(map(np.asarray, found), map(np.asarray, expected), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape), "the results differ in dtype or shape"
        if a.dtype.kind in "fc":
            tolerance = 100 * np.finfo(a.dtype).eps
            np.testing.assert_allclose(a, b, tolerance, tolerance, err_msg="the results differ")
        else:
            np.testing.assert_array_equal(a, b, err_msg="the results differ")


def check_kernel(case, example):
    """Called directly, the kernel keeps to its record, however its inputs lie in memory."""
    built = Built(case, example)
    session, op = built.session("interpreter"), built.ops[-1]
    inputs = [
        np.asarray(value, x.dtype.numpy)
        for x, value in zip(op.inputs, session.run(op.inputs, built.feeds(example)), strict=True)
    ]
    kept = session.state.kept_for(op)

    def call(arrays):
        with np.errstate(all="ignore"):
            results = op.op_def.kernel(*copy.deepcopy(kept), *arrays, **op.attrs)
        return list(results) if isinstance(results, list | tuple) else [results]

    first = call([x.copy() for x in inputs])
    for layout in LAYOUTS:
        arrays = [layout(x) if x.dtype != object else x.copy() for x in inputs]
        results = call(arrays)
        assert_same(results, first)
        _check_memory(op.op_def, inputs, arrays, results, first)
    for position in op.op_def.linear_in:
        tripled = [np.array(3 * x if i == position else x) for i, x in enumerate(inputs)]
        np.testing.assert_allclose(call(tripled)[0], 3 * first[0], 1e-9, 1e-12, err_msg="linear_in")


def _check_memory(op_def, originals, arrays, results, earlier_results):
    read_only = arrays[op_def.num_updated :]
    for array, original in zip(read_only, originals[op_def.num_updated :], strict=True):
        np.testing.assert_array_equal(array, original, err_msg="the kernel changed an input")
    if op_def.view or not op_def.trusted:  # nothing writes to the results of these
        return
    fresh = list(filter(is_array, results))
    assert all(y.flags.writeable for y in fresh), "a result is read-only, so it needs view=True"
    pairs = itertools.product(fresh, read_only + earlier_results)
    for a, b in [*pairs, *itertools.combinations(fresh, 2)]:
        assert not np.shares_memory(a, b), "a result shares memory, so it needs view=True"


def allowed_dtypes(case):
    usual = {tf.float16, tf.float32, tf.float64, tf.int32, tf.int64, tf.uint8}
    allowed = OPS[case.op_type].dtypes or {tf.float32, tf.float64}
    return sorted(usual & set(allowed), key=str)


def check_executors(case, example):
    """The interpreter and the compiler agree on the op and its gradient, and with the graph."""
    dtypes = allowed_dtypes(case)
    built = Built(case, example, dtypes[example.seed % len(dtypes)])
    fetches = built.outputs + built.gradients() + built.variables
    sessions = built.session("interpreter"), built.session("compiler")
    feeds = built.feeds(example)
    for layout in LAYOUTS:
        results = _run_both(sessions, fetches, {x: layout(value) for x, value in feeds.items()})
        assert results is not None or built.dtype.is_integer, "the example was refused"
        _check_static(fetches, results or [])
    if example.known == "shapes":
        return
    # Other sizes get a plan that binds few of them. A mixture may not fit, and then both refuse.
    sizes = tuple(3 - size for size in example.sizes)
    others = built.feeds(replace(example, sizes=sizes))
    with mock.patch.object(cache, "MOST_SHAPES_PER_KIND", 1):
        for mixture in [others, *({**feeds, x: value} for x, value in others.items())]:
            _run_both(sessions, built.outputs + built.variables, feeds)
            _run_both(sessions, built.outputs + built.variables, mixture)


def _run_both(sessions, fetches, feeds):
    """The results that both sessions give, or None if both refuse."""
    originals, outcomes = copy.deepcopy(list(feeds.values())), []
    for session in sessions:
        try:
            outcomes.append(session.run(fetches, feeds))
        except tf.errors.InvalidArgumentError as error:
            outcomes.append(error)
    assert_same(list(feeds.values()), originals)
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    assert len(errors) != 1, f"only one executor refuses: {outcomes}"
    if errors:
        return None
    assert_same(outcomes[1], outcomes[0])
    return outcomes[0]


def _check_static(fetches, results):
    for fetch, value in zip(fetches, results, strict=False):
        if isinstance(fetch, tf.Tensor):
            assert fetch.shape.is_compatible_with(np.shape(value)), f"{fetch!r} has another shape"
            assert fetch.dtype.base_dtype == np.asarray(value).dtype
            if fetch.constant is not None:
                assert_same([fetch.constant], [value])
