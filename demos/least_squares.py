"""First steps: add two constants, then fit a line to 17 points, one point at a time."""

import lesson
import numpy as np

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--rate", type=lesson.rate, default=0.01, help="learning rate")
parser.add_argument("--epochs", type=lesson.count, default=13, help="passes over the points")
parser.add_argument(
    "--start", type=lesson.number, nargs=2, metavar=("W", "B"), help="first values, if not random"
)
options = lesson.start(parser)

# 1. A tensor is only the promise of a value. A session computes it.
total = tf.constant([3], name="a") + tf.constant([4], name="b")
print(total)
with tf.Session() as sess:
    print(repr(sess.run(total)))

# 2. The data.
points = [
    (3.3, 1.7), (4.4, 2.76), (5.5, 2.09), (6.71, 3.19), (6.93, 1.694), (4.168, 1.573),
    (9.779, 3.366), (6.182, 2.596), (7.59, 2.53), (2.167, 1.221), (7.042, 2.827), (10.791, 3.465),
    (5.313, 1.65), (7.997, 2.904), (5.654, 2.42), (9.27, 2.94), (3.1, 1.3),
]  # fmt: skip
x_data, y_data = np.transpose(points)
n = len(points)

# 3. The model. A placeholder with no shape takes one number to train, or all of them to report.
X = tf.placeholder("float", name="X")
Y = tf.placeholder("float", name="Y")
first_w, first_b = options.start or (np.random.randn(), np.random.randn())
W = tf.Variable(first_w, name="weight")
b = tf.Variable(first_b, name="bias")
pred = tf.add(tf.multiply(X, W), b)
cost = tf.reduce_sum(tf.pow(pred - Y, 2)) / (2 * n)
train_step = tf.train.GradientDescentOptimizer(options.rate).minimize(cost)

# 4. Training: one step for each point.
history = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    first_cost = sess.run(cost, feed_dict={X: x_data, Y: y_data})
    for epoch in range(1, options.epochs + 1):
        for x, y in points:
            sess.run(train_step, feed_dict={X: x, Y: y})
        now = sess.run({"cost": cost, "W": W, "b": b}, feed_dict={X: x_data, Y: y_data})
        print(f"epoch {epoch:2}  cost {now['cost']:.8f}  W {now['W']:.7f}  b {now['b']:.7f}")
        lesson.stop_if_diverged(now["cost"], first_cost)
        history.append(now)

    # 5. Algebra gives the best line directly. Variables can be fed too, so the graph can price it.
    best_w, best_b = np.polyfit(x_data, y_data, 1)
    best_cost = sess.run(cost, feed_dict={X: x_data, Y: y_data, W: best_w, b: best_b})
print(f"optimum   cost {best_cost:.8f}  W {best_w:.7f}  b {best_b:.7f}")
print("W settles fast, but b moves slowly: it takes thousands of --epochs to reach the optimum.")

shown = np.linspace(1, options.epochs, min(options.epochs, 15), dtype=int)
if axes := lesson.new_plot(len(shown)):
    ends = np.array([x_data.min(), x_data.max()])
    for panel, epoch in zip(axes, shown, strict=True):
        now = history[epoch - 1]
        panel.scatter(x_data, y_data, s=12)
        panel.plot(ends, now["W"] * ends + now["b"], color="tab:red", label="fit")
        panel.plot(ends, best_w * ends + best_b, color="gray", linestyle="--", label="optimum")
        panel.set_title(f"epoch {epoch}: cost {now['cost']:.4g}", fontsize=10)
        panel.sharey(axes[0])
    axes[0].legend()
    lesson.save_plot(options, "least_squares")
