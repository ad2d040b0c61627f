"""Batch normalisation as it was written before tf.layers, from TensorFlow's inner modules."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib.layers.python.layers import batch_norm, initializers, layers
from tensorflow.python.ops import control_flow_ops

tf.set_random_seed(3)
x = tf.constant(np.sin(np.arange(12.0)).reshape(4, 3), tf.float32)
hidden = layers.fully_connected(x, 2, weights_initializer=initializers.xavier_initializer())
loss = tf.reduce_mean(tf.square(batch_norm(hidden, decay=0.5) - x[:, :2]))
loss = control_flow_ops.with_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS), loss)
step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        print(f"loss {sess.run([loss, step])[0]:.4f}")
    for variable in tf.global_variables():
        print(variable.name, f"{np.abs(sess.run(variable)).sum():.4f}")
