"""Expectation-maximisation for a mixture of Gaussians: assignments, and no optimizer."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(8)
centres = np.float32([[0, 0], [4, 1], [1, 5]])
points = tf.to_float(centres[rng.randint(3, size=150)] + rng.randn(150, 2) * [1, 0.6])

means = tf.Variable(tf.random_shuffle(points, seed=1)[:3])
covariances = tf.Variable(tf.eye(2, batch_shape=[3]))
shares = tf.Variable(tf.fill([3], 1 / 3))

offsets = points[tf.newaxis] - means[:, tf.newaxis]
distances = tf.reduce_sum(tf.matmul(offsets, tf.matrix_inverse(covariances)) * offsets, 2)
log_scales = tf.log(shares) - 0.5 * tf.log(tf.matrix_determinant(2 * np.pi * covariances))
joint = tf.expand_dims(log_scales, 1) - 0.5 * distances
likelihood = tf.reduce_mean(tf.reduce_logsumexp(joint, 0))

blame = tf.nn.softmax(joint, axis=0)
totals = tf.reduce_sum(blame, 1, keep_dims=True)
new_means = tf.matmul(blame, points) / totals
centred = points - new_means[:, None]
new_covariances = tf.einsum("kn,kni,knj->kij", blame / totals, centred, centred)
with tf.control_dependencies([new_means, new_covariances, likelihood]):
    update = tf.group(
        means.assign(new_means),
        covariances.assign(new_covariances),
        shares.assign(totals[:, 0] / 150),
    )
counts = tf.unsorted_segment_sum(tf.ones([150], tf.int32), tf.arg_max(blame, 0), 3)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(16):
        before, _ = sess.run([likelihood, update])
        if step % 5 == 0:
            print(f"step {step}: log likelihood {before:.5f}, members {counts.eval()}")
    for mean in means.eval():
        print("centre {:.4f} {:.4f}".format(*mean))
