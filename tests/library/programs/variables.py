"""Variables, their scopes and their initializers."""

import numpy as np
from library.tools import names, numbers, outcome, session, variants


@variants(
    default=lambda tf: None,
    zeros_class=lambda tf: tf.zeros_initializer,
    ones=lambda tf: tf.ones_initializer(),
    constant=lambda tf: tf.constant_initializer(0.5),
    short_list=lambda tf: tf.constant_initializer([1, 2]),
    uniform=lambda tf: tf.random_uniform_initializer(-1, 2),
    normal=lambda tf: tf.random_normal_initializer(1, 2),
    truncated=lambda tf: tf.truncated_normal_initializer(stddev=0.1),
    glorot_normal=lambda tf: tf.glorot_normal_initializer(),
    scaling=lambda tf: tf.variance_scaling_initializer(2, "fan_out"),
    untruncated=lambda tf: tf.variance_scaling_initializer(distribution="untruncated_normal"),
    unit=lambda tf: tf.uniform_unit_scaling_initializer(1.4),
    orthogonal=lambda tf: tf.orthogonal_initializer(2.0, seed=1),
    xavier=lambda tf: tf.contrib.layers.xavier_initializer(),
    xavier_normal=lambda tf: tf.contrib.layers.xavier_initializer(False),
    he=lambda tf: tf.contrib.layers.variance_scaling_initializer(),
)
def initializer(tf, make):
    tf.set_random_seed(5)
    shapes = [([3, 4], tf.float32), ([2, 2, 3, 2], tf.float64), ([40, 30], tf.float32)]
    made = [tf.get_variable(f"v{i}", *each, make(tf)) for i, each in enumerate(shapes)]
    return session(tf).run(made)


def get_variable_arguments(tf):
    tf.set_random_seed(5)
    get = tf.get_variable
    calls = [
        lambda: get("scalar", []),
        lambda: get("vector", 3),
        lambda: get("dimensions", tf.zeros([2, 3]).shape),
        lambda: get("ints", [2], tf.int32),
        lambda: get("flags", [2], tf.bool),
        lambda: get("number", initializer=2.0),
        lambda: get("int", initializer=2),
        lambda: get("doubles", initializer=np.ones(2)),
        lambda: get("tensor", initializer=tf.random_normal([2], seed=1)),
        lambda: get("function", initializer=lambda: tf.ones([2])),
        lambda: get("own", [2], initializer=lambda shape, dtype, partition_info: tf.ones(shape)),
        lambda: get("own_type", [2], tf.int32, tf.constant_initializer(3)),
        lambda: get("scope_type", [2], initializer=tf.ones_initializer(tf.float64)),
        lambda: get("no_shape"),
        lambda: get("open_shape", [None, 2]),
        lambda: get("no_shape_either", initializer=tf.zeros_initializer()),
        lambda: get("both", [2], initializer=[1.0, 2.0]),
        lambda: get("too_many", [2], initializer=tf.constant_initializer([1, 2, 3])),
        lambda: get("scalar", []),
    ]
    made = [outcome(call) for call in calls]
    sess = session(tf)
    return [v if isinstance(v, str) else sess.run(v) for v in made]


def scope_names(tf):
    seen = []

    def note(name="v"):
        seen.extend([tf.get_variable(name, []).name, tf.no_op().name])

    with tf.variable_scope("a") as a, tf.name_scope("ops"):
        note()
        with tf.variable_scope("b") as b:
            note()
    with tf.variable_scope("a"):
        note("w")
        for _ in range(2):
            with tf.variable_scope(None, "layer"):
                note()
        seen.append(tf.Variable(0, name="w").name)
    with tf.variable_scope("c"), tf.variable_scope(b, reuse=True):
        note()
    with tf.variable_scope(a, auxiliary_name_scope=False), tf.name_scope(a.original_name_scope):
        note("x")
    with tf.variable_scope(tf.get_variable_scope(), reuse=tf.AUTO_REUSE):
        note()
        note()
    with tf.variable_scope("d/e"), tf.variable_scope(""):
        note()
    with tf.variable_scope("", reuse=True):
        note()
    tf.Variable(0, name="taken")
    note("taken")
    return [" ".join(seen), b.name, b.original_name_scope, names(a.trainable_variables())]


def reuse(tf):
    def get(*args, name="v"):
        return outcome(lambda: tf.get_variable(name, *args).name)

    with tf.variable_scope("a") as scope:
        seen = [get([2]), get([2]), scope.reuse]
        scope.reuse_variables()
        seen += [get(), get([None]), get([3]), get([2], tf.int32), get([2], name="new")]
        with tf.variable_scope("inner", reuse=False):
            seen += [get([2]), tf.get_variable_scope().reuse]
    with tf.variable_scope("a"):
        seen.append(get([2]))
    with tf.variable_scope(scope):
        seen.append(get([2]))
    with tf.variable_scope("b", reuse=tf.AUTO_REUSE), tf.variable_scope("c"):
        seen += [get([2]), get([2]), get([3])]
    return seen


def scope_defaults(tf):
    options = {"initializer": tf.constant_initializer(2), "regularizer": tf.nn.l2_loss}
    with tf.variable_scope("a", dtype=tf.float64, reuse=tf.AUTO_REUSE, **options):
        with tf.variable_scope("b"):
            tf.get_variable("v", [2])
            tf.get_variable("v", [2])
        tf.get_variable("w", [], regularizer=tf.no_regularizer, trainable=False)
        tf.get_local_variable("local", [])
        tf.get_variable("listed", [], collections=["mine", tf.GraphKeys.GLOBAL_VARIABLES])
    found = [tf.global_variables(), tf.trainable_variables("a/b"), tf.local_variables()]
    found += [tf.get_collection("mine"), tf.losses.get_regularization_losses()]
    return [[names(each) for each in found], session(tf).run(found[-1])]


def custom_getters(tf):
    def times(factor):
        return lambda getter, name, *args, **options: getter(name, *args, **options) * factor + 1

    with tf.variable_scope("a", custom_getter=times(2)):  # noqa: SIM117
        with tf.variable_scope("b", custom_getter=times(3)):
            y = tf.layers.dense(numbers(2, 3), 2, kernel_initializer=tf.ones_initializer())
            v = tf.get_variable("v", initializer=1.0)
    return session(tf).run([v, y])


def templates(tf):
    def model(x):
        return tf.layers.dense(x, 2) * tf.get_variable("scale", [])

    first, second = tf.make_template("model", model), tf.make_template("model", model)
    x = tf.constant(numbers(2, 3))
    with tf.variable_scope("outer"):
        outputs = [first(x)]
    outputs += [first(x), second(x), second(x)]
    return [names(tf.global_variables()), names(outputs)]


def methods(tf):
    v = tf.Variable(numbers(3, 2), name="v")
    follower = tf.Variable(v.initialized_value() * 2)
    direct = tf.Variable(v + follower)
    sess = tf.Session()
    seen = [sess.run(tf.report_uninitialized_variables()).size, outcome(lambda: v.eval(sess))]
    sess.run(tf.global_variables_initializer())
    rows = tf.IndexedSlices(tf.ones([2, 2]), tf.constant([0, 2]))
    updates = [
        v.assign_add(v),
        v.assign_sub(follower / 4),
        v.scatter_sub(rows),
        v.scatter_add(rows),
    ]
    updates += [v.scatter_update(rows)]
    seen += [sess.run(update) for update in updates]
    v.load(np.ones((3, 2)), sess)
    seen += sess.run([v, follower, direct, v.initial_value, v.read_value(), v.value(), v[1:, 0]])
    wrong = [lambda: v.assign([1.0]), lambda: v.assign(tf.ones([3, 2], tf.int32))]
    return [*seen, [outcome(call) for call in wrong], repr(v), v.initializer.name, v.trainable]


def constructor(tf):
    loose = tf.Variable(tf.zeros([2]), validate_shape=False)
    calls = [
        lambda: tf.Variable([1, 2], dtype=tf.float64),
        lambda: tf.Variable(0, tf.float32),
        lambda: tf.Variable("text", name="a/b"),
        lambda: tf.Variable(lambda: tf.ones([2]), name="a/b"),
        lambda: tf.Variable([1.0], shape=tf.TensorShape(None)),
        lambda: tf.Variable(tf.placeholder(tf.float32, [None])),
        lambda: tf.Variable(tf.zeros([1]), dtype=tf.int32),
        lambda: tf.Variable(1.5, dtype=tf.int32),
        lambda: tf.Variable(1, name="no spaces"),
        lambda: tf.Variable(),
    ]
    made = [str(outcome(call)) for call in calls]
    return [made, repr(loose), tf.Session().run(tf.assign(loose, [1, 2, 3.0], False))]
