"""Predict Boston house prices from one feature, then judge the line on rows it has not seen.

Training takes one step for each row, so the default is 1.77 million calls of Session.run.
"""

import lesson
import numpy as np
from boston_data import LABELS, LSTAT, MEDV, TEST, TRAIN

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--rate", type=lesson.rate, default=0.01, help="learning rate")
parser.add_argument("--epochs", type=lesson.count, default=5000, help="passes over the rows")
options = lesson.start(parser)

# 1. The data, unscaled: 354 rows to train on, and 152 held back.
train_x, train_y = TRAIN[:, LSTAT], TRAIN[:, MEDV]
test_x, test_y = TEST[:, LSTAT], TEST[:, MEDV]

# 2. The model is the line of least_squares.py.
X = tf.placeholder("float", name="X")
Y = tf.placeholder("float", name="Y")
W = tf.Variable(np.random.randn(), name="weight")
b = tf.Variable(np.random.randn(), name="bias")
pred = tf.add(tf.multiply(X, W), b)


def cost_over(n: int) -> tf.Tensor:
    """Half the mean squared error of n rows."""
    return tf.reduce_sum(tf.pow(pred - Y, 2) / 2 / n)


cost = cost_over(len(TRAIN))
train_step = tf.train.GradientDescentOptimizer(options.rate).minimize(cost)

# 3. Training. A session made without `with` stays open until it is closed.
sess = tf.Session()
sess.run(tf.global_variables_initializer())
first_cost = sess.run(cost, feed_dict={X: train_x, Y: train_y})
for epoch in range(1, options.epochs + 1):
    for x, y in zip(train_x, train_y, strict=True):
        sess.run(train_step, feed_dict={X: x, Y: y})
    if epoch % 50 == 0 or epoch == options.epochs:
        # The results get names of their own: `W = sess.run(W)` would swap the model for a number.
        train_cost, slope, intercept = sess.run([cost, W, b], feed_dict={X: train_x, Y: train_y})
        print(f"epoch {epoch:4}  cost {train_cost:8.4f}  W {slope:7.4f}  b {intercept:7.4f}")
        lesson.stop_if_diverged(train_cost, first_cost)

# 4. The same cost on the held-back rows. A much higher one would mean overfitting.
cost_of_test = cost_over(len(TEST))
test_cost = sess.run(cost_of_test, feed_dict={X: test_x, Y: test_y})
sess.close()
print(f"training cost {train_cost:.4f}")
print(f"test cost     {test_cost:.4f}")
print(f"difference    {abs(train_cost - test_cost):.4f}")

if axes := lesson.new_plot(2):
    ends = np.array([train_x.min(), train_x.max()])
    axes[0].scatter(train_x, train_y, s=10, alpha=0.6)
    axes[0].set(title=f"Training set: cost {train_cost:.4g}", **LABELS)
    axes[1].scatter(test_x, test_y, s=10, alpha=0.6, color="tab:green")
    axes[1].set(title=f"Test set: cost {test_cost:.4g}", **LABELS)
    for panel in axes:
        panel.plot(ends, slope * ends + intercept, color="tab:red", linewidth=2)
    lesson.save_plot(options, "boston_univariate")
