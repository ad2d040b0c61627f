"""A network with one hidden layer learns the curve y = x^2 - 0.5 from noisy points."""

from collections.abc import Callable

import lesson
import numpy as np

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--points", type=lesson.count, default=300, help="number of points")
parser.add_argument("--hidden", type=lesson.count, default=10, help="units in the hidden layer")
parser.add_argument("--rate", type=lesson.rate, default=0.1, help="learning rate")
parser.add_argument("--steps", type=lesson.count, default=1000, help="training steps")
options = lesson.start(parser)

# 1. The data: one row for each point. It is float64, and feeding converts it to float32.
x_data = np.linspace(-1, 1, options.points)[:, None]
y_data = np.square(x_data) - 0.5 + np.random.normal(0, 0.05, x_data.shape)


# 2. The model. These calls compute nothing: each adds nodes to a graph.
def add_layer(
    inputs: tf.Tensor,
    in_size: int,
    out_size: int,
    activation: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> tf.Tensor:
    weights = tf.Variable(tf.random_normal([in_size, out_size]), name="weights")
    biases = tf.Variable(tf.zeros([1, out_size]) + 0.1, name="biases")
    total: tf.Tensor = tf.matmul(inputs, weights) + biases
    return total if activation is None else activation(total)


xs = tf.placeholder(tf.float32, [None, 1], name="xs")  # None: any number of rows
ys = tf.placeholder(tf.float32, [None, 1], name="ys")
with tf.name_scope("hidden"):
    hidden = add_layer(xs, 1, options.hidden, tf.nn.relu)
with tf.name_scope("output"):
    prediction = add_layer(hidden, options.hidden, 1)

# 3. The loss. `minimize` adds more nodes: its gradients, and an update for each variable.
with tf.name_scope("loss"):
    squared_errors = tf.square(ys - prediction)
    point_errors = tf.reduce_sum(squared_errors, reduction_indices=[1])
    loss = tf.reduce_mean(point_errors)
train_step = tf.train.GradientDescentOptimizer(options.rate).minimize(loss)

# 4. A session holds the variables' values, and runs just the nodes that a fetch needs.
feed = {xs: x_data, ys: y_data}
losses = {}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(options.steps):
        sess.run(train_step, feed_dict=feed)
        if step % 50 == 0 or step == options.steps - 1:
            losses[step] = sess.run(loss, feed_dict=feed)
            print(f"step {step:4}  loss {losses[step]:.5f}")
            lesson.stop_if_diverged(losses[step])

    # Any tensor can be fetched, and what comes back is a plain NumPy array.
    fit, before, after = sess.run([prediction, squared_errors, point_errors], feed_dict=feed)

lesson.stop_if_diverged(losses[step], losses[0])
if options.points > 1 and np.ptp(fit) == 0:
    print("The fit is flat: every hidden unit gives 0, and gets no gradient. Try a lower --rate.")
print(f"run returns an {type(before).__name__} of shape {before.shape} before the inner sum,")
print(f"and an {type(after).__name__} of shape {after.shape} after it.")

if axes := lesson.new_plot(2):
    axes[0].scatter(x_data, y_data, s=10, alpha=0.5, label="data")
    axes[0].plot(x_data, fit, color="tab:red", linewidth=2.5, label="network")
    axes[0].set(title="The fit", xlabel="x", ylabel="y")
    axes[0].legend()
    axes[1].plot(list(losses), list(losses.values()), marker=".", label="loss")
    axes[1].axhline(0.05**2, color="gray", linestyle="--", label="variance of the noise")
    axes[1].set(title="The loss", xlabel="step", yscale="log")
    axes[1].legend()
    lesson.save_plot(options, "quadratic_nn")
