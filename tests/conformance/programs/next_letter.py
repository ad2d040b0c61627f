"""A recurrent network unrolled by hand, which is saved half way and resumed in a new graph."""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops

TEXT, STEPS, WIDTH = "a graph is built once and run many times. ", 6, 16
LETTERS = sorted(set(TEXT))
codes = np.array([LETTERS.index(letter) for letter in TEXT * 2])
windows = np.stack([codes[i : i + STEPS + 1] for i in range(len(TEXT))])


def build():
    ops.reset_default_graph()
    tf.set_random_seed(5)
    x = tf.placeholder(tf.int32, [None, STEPS], name="x")
    embedding = tf.Variable(tf.random_uniform([len(LETTERS), 8], -1, 1), name="embedding")
    out = tf.get_variable("out", [WIDTH, len(LETTERS)])
    state, states = tf.zeros([tf.shape(x)[0], WIDTH]), []
    with tf.variable_scope("cell") as scope:
        for letter in tf.unstack(tf.nn.embedding_lookup(embedding, x), axis=1):
            w = tf.get_variable(
                "w", [8 + WIDTH, 2 * WIDTH], initializer=tf.initializers.he_normal(1)
            )
            gate, new = tf.split(tf.concat([letter, state], 1) @ w, 2, axis=1)
            state += tf.sigmoid(gate) * (tf.tanh(new) - state)
            states.append(state)
            scope.reuse_variables()
    logits = tf.tensordot(tf.stack(states, 1), out, 1)
    loss = tf.losses.sparse_softmax_cross_entropy(windows[:, 1:], logits)
    weights = tf.trainable_variables()
    clipped, norm = tf.clip_by_global_norm(tf.gradients(loss, weights), 0.3)
    pairs = [(clipped[i], weight) for i, weight in enumerate(weights)]
    train = tf.train.AdamOptimizer(0.05).apply_gradients(pairs, tf.train.create_global_step())
    return train, loss, norm, tf.argmax(logits[:, -1], 1)


tf.gfile.MakeDirs("model")
for _ in range(2):
    train, loss, norm, following = build()
    saver, feed = tf.train.Saver(), {"x:0": windows[:, :-1]}
    with tf.Session() as sess:
        latest = tf.train.latest_checkpoint("model")
        saver.restore(sess, latest) if latest else sess.run(tf.global_variables_initializer())
        for _ in range(2):
            print("loss {:.4f}, gradient norm {:.4f}".format(*sess.run([loss, norm], feed)))
            for _ in range(10):
                sess.run(train, feed)
        saver.save(sess, "model/letters", tf.train.get_global_step())
        written = list(codes[:STEPS])
        for _ in range(30):
            written += list(sess.run(following, {"x:0": [written[-STEPS:]]}))
        print(repr("".join(LETTERS[code] for code in written)))
print(sorted(tf.gfile.ListDirectory("model")))
