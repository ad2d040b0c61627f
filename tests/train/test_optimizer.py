"""The optimizers' common part. Their numbers are checked against TensorFlow's in tests/library."""

import pytest

import minigrad as tf


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def test_each_variables_gradient_can_be_fed_apart():
    a, b, optimizer = tf.Variable(0.0), tf.Variable(0.0), tf.train.GradientDescentOptimizer(1)
    pairs = optimizer.compute_gradients(a + b)
    step = optimizer.apply_gradients(pairs)
    assert started().run([step, a, b], {pairs[0][0]: 1, pairs[1][0]: 2}) == [None, -1, -2]


def test_a_sparse_gradient_can_be_fetched_and_fed_back():
    table, ids = tf.Variable([1.0, 1.0]), tf.placeholder(tf.int32, [None])
    optimizer = tf.train.GradientDescentOptimizer(1)
    [(grad, _)] = optimizer.compute_gradients(tf.gather(table, ids))
    step, sess = optimizer.apply_gradients([(grad, table)]), started()
    value = sess.run(grad, {ids: [1, 1]})
    for _ in range(4):
        sess.run(step, {grad: value})
    assert sess.run(table).tolist() == [1, -7]


def test_a_subclass_in_tensorflows_style():
    class SignOptimizer(tf.train.Optimizer):
        def compute_gradients(self, loss, **options):
            return [(tf.sign(g), v) for g, v in super().compute_gradients(loss, **options)]

        def _create_slots(self, var_list):
            self._create_non_slot_variable(0.5, "rate", colocate_with=var_list[0])
            for var in var_list:
                self._get_or_make_slot(var, tf.ones([]), "scale", self._name)

        def _apply_dense(self, grad, var):
            rate = self._get_non_slot_variable("rate") * self.get_slot(var, "scale")
            return tf.assign_sub(var, rate * grad)

    v, optimizer = tf.Variable(3.0, name="v"), SignOptimizer(False, "Sign")
    step = optimizer.minimize(v * v)
    assert started().run([step, v]) == [None, 2.5]
    assert [variable.name for variable in optimizer.variables()] == ["rate:0", "v/Sign:0"]
    with tf.Graph().as_default():
        assert optimizer.variables() == []


def test_mistakes_are_explained():
    v, optimizer = tf.Variable(1.0), tf.train.GradientDescentOptimizer(1)
    with pytest.raises(TypeError, match=r"\(gradient, variable\)"):
        optimizer.apply_gradients([(v, v * 2)])
    with pytest.raises(TypeError, match="list of variables"):
        optimizer.minimize(v * v, var_list={v})
    with pytest.raises(ValueError, match="why_none"):
        optimizer.minimize(tf.constant(1.0))


def test_a_constant_training_flag_can_be_fed():
    training = tf.constant(False)
    kept = tf.reduce_min(tf.layers.dropout(tf.ones([1000]), training=training))
    assert (started().run(kept), started().run(kept, {training: True})) == (1, 0)
