"""Train the network of quadratic_nn.py in three ways: by session, by tape and by traced function.

All three use the same ops and gradient rules. They differ in when the Python code runs.
"""

import time
from collections.abc import Callable
from typing import Any

import lesson
import numpy as np

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--points", type=lesson.count, default=300, help="number of points")
parser.add_argument("--hidden", type=lesson.count, default=10, help="units in the hidden layer")
parser.add_argument("--rate", type=lesson.rate, default=0.1, help="learning rate")
parser.add_argument("--steps", type=lesson.count, default=1000, help="training steps")
options = lesson.start(parser)

# 1. What the three share: the data, the first weights, the model and the loop.
x_data = np.linspace(-1, 1, options.points, dtype=np.float32)[:, None]
y_data = (np.square(x_data) - 0.5 + np.random.normal(0, 0.05, x_data.shape)).astype(np.float32)
first_values = {
    "hidden_weights": np.random.randn(1, options.hidden),
    "hidden_biases": np.full([1, options.hidden], 0.1),
    "output_weights": np.random.randn(options.hidden, 1),
    "output_biases": np.full([1, 1], 0.1),
}
optimizer = tf.train.GradientDescentOptimizer(options.rate)
losses: dict[str, list[float]] = {}
microseconds: dict[str, float] = {}
python_runs: list[int] = []


def new_variables() -> list[tf.Variable]:
    return [tf.Variable(value, dtype=tf.float32, name=name) for name, value in first_values.items()]


def loss_of(variables: list[tf.Variable], x: Any, y: Any) -> tf.Tensor:
    python_runs.append(1)
    hidden_weights, hidden_biases, output_weights, output_biases = variables
    hidden = tf.nn.relu(tf.matmul(x, hidden_weights) + hidden_biases)
    prediction = tf.matmul(hidden, output_weights) + output_biases
    return tf.reduce_mean(tf.square(y - prediction))


def train(way: str, take_step: Callable[[], Any]) -> None:
    history, seconds = [], []
    for _ in range(options.steps):
        started = time.perf_counter()
        history.append(float(take_step()))
        seconds.append(time.perf_counter() - started)
    lesson.stop_if_diverged(history[-1], history[0])
    losses[way], microseconds[way] = history, 1e6 * float(np.median(seconds))
    print(f"{way:9} {history[-1]:10.6f} {microseconds[way]:19.1f} {len(python_runs):16}")
    python_runs.clear()


print("way       final loss  microseconds a step  runs of loss_of")

# 2. By session. The Python runs once and builds a graph; the gradients are more nodes in it.
xs = tf.placeholder(tf.float32, [None, 1], name="xs")
ys = tf.placeholder(tf.float32, [None, 1], name="ys")
loss = loss_of(new_variables(), xs, ys)
train_step = optimizer.minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    train("session", lambda: sess.run([loss, train_step], {xs: x_data, ys: y_data})[0])


# 3. By tape. In eager mode each op computes at once, so the Python runs on every step. The tape
# records the ops as they happen, and `gradient` walks back through that record.
def tape_step(x: Any, y: Any) -> tf.Tensor:
    with tf.GradientTape() as tape:
        loss = loss_of(variables, x, y)
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
    return loss


with tf.eager_mode():
    variables = new_variables()
    train("tape", lambda: tape_step(x_data, y_data))

    # 4. By traced function. tf.function runs that same Python once, on symbolic tensors, and
    # compiles the graph that comes out: code written for the tape, at the speed of the session.
    variables = new_variables()
    traced_step = tf.function(tape_step)
    train("function", lambda: traced_step(x_data, y_data))

# 5. The compiler reorders some arithmetic, so the losses may differ by rounding, but no more.
curves = np.array(list(losses.values()))
verdict = "agree" if np.allclose(curves, curves[0], rtol=1e-3, atol=1e-8) else "DISAGREE"
print(f"The three {verdict}: their losses differ by at most {np.ptp(curves, axis=0).max():.1e}.")

if axes := lesson.new_plot(2):
    for way, width in zip(losses, [7, 4, 1.5], strict=True):
        axes[0].plot(losses[way], linewidth=width, label=way)
        axes[1].bar_label(axes[1].bar(way, microseconds[way]), fmt="%.0f")
    axes[0].set(title="The loss", xlabel="step", yscale="log")
    axes[0].legend()
    axes[1].set(title="The cost of a step", ylabel="microseconds")
    lesson.save_plot(options, "three_ways")
