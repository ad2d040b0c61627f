"""Gaussian-process regression: fit the kernel through a Cholesky factor, then predict."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

rng = np.random.RandomState(0)
inputs = np.sort(rng.uniform(-3, 3, [24, 1]), axis=0)
targets = np.sin(2 * inputs) + 0.1 * rng.randn(24, 1)

with tf.variable_scope("kernel", dtype=tf.float64, initializer=tf.initializers.zeros()):
    length, height, noise = (
        tf.math.softplus(tf.get_variable(name, [])) for name in ("length", "height", "noise")
    )


def covariance(a, b):
    distances = tf.math.squared_difference(a, tf.linalg.transpose(b))
    return height * tf.math.exp(-0.5 * distances / length**2)


x, y = tf.constant(inputs), tf.constant(targets)
factor = tf.linalg.cholesky(covariance(x, x) + noise**2 * tf.eye(24, dtype=tf.float64))
weights = tf.linalg.cholesky_solve(factor, y)
loss = 0.5 * tf.reduce_sum(y * weights) + tf.reduce_sum(tf.math.log(tf.linalg.diag_part(factor)))
train = tf.train.MomentumOptimizer(0.01, 0.8, use_nesterov=True).minimize(loss)

query = tf.placeholder(tf.float64, [None, 1])
cross = covariance(x, query)
mean = tf.einsum("ij,ik->j", cross, weights)
variance = height - tf.reduce_sum(tf.linalg.triangular_solve(factor, cross) ** 2, axis=0)

with tf.Session(config=tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True))):
    tf.initializers.global_variables().run()
    for step in range(61):
        if step % 15 == 0:
            print(f"step {step}: negative log likelihood {loss.eval():.5f}")
        train.run()
    print(f"length {length.eval():.5f}, height {height.eval():.5f}, noise {noise.eval():.5f}")
    for point in (-1.0, 0.5, 5.0):
        feed = {query: [[point]]}
        print(f"f({point}) = {mean.eval(feed)[0]:.5f}, variance {variance.eval(feed)[0]:.5f}")
