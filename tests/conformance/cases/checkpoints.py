"""Saving and restoring."""

import os
import tempfile

from conformance.probes import outcomes, started


def case_saver_round_trip(tf):
    """save returns the prefix and writes four files; restore needs no initializer and
    includes slots.
    """
    w = tf.Variable([1.0], name="w")
    train = tf.train.AdamOptimizer(0.1).minimize(w * w)
    saver, one, two = tf.train.Saver(), started(tf), tf.Session()
    one.run(train)
    with tempfile.TemporaryDirectory() as d:
        prefix = os.path.join(d, "m.ckpt")
        out = [
            saver.save(one, prefix) == prefix,
            sorted(os.listdir(d)),
            saver.restore(two, prefix),
            tf.train.list_variables(d),
        ]
    one.run(train)
    two.run(train)
    return out, one.run(w), two.run(w)


def case_saver_global_step_and_max_to_keep(tf):
    """The step is appended, old checkpoints are deleted, and latest means last saved,
    not highest.
    """
    step = tf.Variable(7)
    saver, sess = tf.train.Saver(max_to_keep=2), started(tf)
    with tempfile.TemporaryDirectory() as d:
        names = [
            os.path.basename(saver.save(sess, os.path.join(d, "m"), global_step=s))
            for s in (100, step, 0)
        ]
        kept = [
            os.path.basename(p) for p in tf.train.get_checkpoint_state(d).all_model_checkpoint_paths
        ]
        return names, kept, sorted(os.listdir(d)), os.path.basename(tf.train.latest_checkpoint(d))


def case_saver_bad_paths(tf):
    """An empty directory has no checkpoint (None), and restore wants a prefix, not None
    or a file name.
    """
    tf.Variable(1.0)
    saver, sess = tf.train.Saver(), started(tf)
    with tempfile.TemporaryDirectory() as d:
        return outcomes(
            lambda: tf.train.latest_checkpoint(d),
            lambda: tf.train.get_checkpoint_state(d),
            lambda: saver.restore(sess, None),
            lambda: saver.restore(sess, d + "/nope"),
            lambda: saver.restore(sess, saver.save(sess, d + "/m") + ".index"),
        )


def case_saver_matches_by_name(tf):
    """Restore matches names, not order; a missing name, other shape or other dtype fails."""
    tf.Variable([1.0], name="a"), tf.Variable([2.0], name="b")

    def load(prefix, value, name, key=None):
        with tf.Graph().as_default(), tf.Session() as sess:
            v = tf.Variable(value, name=name)
            tf.train.Saver({key: v} if key else None).restore(sess, prefix)
            return sess.run(v)

    with tempfile.TemporaryDirectory() as d:
        p = tf.train.Saver().save(started(tf), os.path.join(d, "m"))
        return outcomes(
            lambda: load(p, [0.0], "b"),
            lambda: load(p, [0.0], "z", "a"),
            lambda: load(p, [0.0], "z"),
            lambda: load(p, [0.0, 0.0], "a"),
            lambda: load(p, [0], "a"),
        )


def case_saver_import_meta_graph(tf):
    """The .meta file rebuilds the graph, so a model can be run by tensor names alone."""
    tf.multiply(tf.placeholder(tf.float32, name="x"), tf.Variable(3.0, name="w"), name="y")
    with tempfile.TemporaryDirectory() as d:
        prefix = tf.train.Saver().save(started(tf), os.path.join(d, "m"))
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.train.import_meta_graph(prefix + ".meta").restore(sess, prefix)
            return sess.run("y:0", {"x:0": 2}), [v.name for v in tf.global_variables()]
