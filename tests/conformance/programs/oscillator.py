"""A network that solves u'' + u = 0, trained on its own second derivative."""

import numpy as np
import tensorflow as tf

tf.set_random_seed(4)


def network(t):
    with tf.variable_scope("u", reuse=tf.AUTO_REUSE):
        for name in ("first", "second"):
            t = tf.layers.dense(t, 12, tf.tanh, name=name)
        return tf.layers.dense(t, 1, name="out")


times, start = tf.placeholder(tf.float32, [None, 1]), tf.zeros([1, 1])
u, u0 = network(times), network(start)
(speed,) = tf.gradients(u, times)
(acceleration,) = tf.gradients(speed, times)
(speed0,) = tf.gradients(u0, start)
loss = tf.reduce_mean(tf.square(acceleration + u)) + tf.nn.l2_loss([u0 - 1, speed0])

step = tf.train.get_or_create_global_step()
rate = tf.train.exponential_decay(0.02, step, 50, 0.5, staircase=True)
train = tf.train.AdamOptimizer(rate).minimize(loss, step)

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()
print([(v.name, v.shape.as_list()) for v in tf.trainable_variables()])
grid = {times: np.linspace(0, 2, 20)[:, None]}
for _ in range(4):
    print(f"step {step.eval()}: rate {rate.eval():.4f}, loss {loss.eval(grid):.5f}")
    for _ in range(30):
        train.run(grid)
for t in (0.0, 1.0, 2.0):
    print(f"u({t}) = {u.eval({times: [[t]]})[0, 0]:.4f}, and cos gives {np.cos(t):.4f}")
