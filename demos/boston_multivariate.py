"""Predict Boston house prices from all 13 features, save the model, and restore it."""

import lesson
import numpy as np
from boston_data import LABELS, LSTAT, MEDV, TEST, TRAIN

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--rate", type=lesson.rate, default=0.001, help="learning rate")
parser.add_argument("--steps", type=lesson.count, default=100_000, help="training steps")
parser.add_argument(
    "--checkpoints", type=lesson.folder, default="linear_regression", help="folder for the model"
)
options = lesson.start(parser)

# 1. Arithmetic. Each function has an operator, and a smaller operand is broadcast, as in NumPy.
matrix, row = tf.constant([[7, 8], [9, 10]], name="matrix"), tf.constant([2, 4], name="row")
spellings = {
    "add       +": [tf.add(matrix, row), matrix + row],
    "subtract  -": [tf.subtract(matrix, row), matrix - row],
    "multiply  *": [tf.multiply(matrix, row), matrix * row],
    "divide    /": [tf.divide(matrix, row), matrix / row],
    "mod       %": [tf.mod(matrix, row), matrix % row],
}
sess = tf.Session()
for label, (by_function, by_operator) in sess.run(spellings).items():
    print(label, by_function.tolist(), "==", by_operator.tolist())
sess.close()  # the `with` blocks below do this by themselves

# 2. The data. One rate suits all the weights only if the features have one scale. The test rows
# are scaled by the training rows' statistics, since those are the units that the model learns.
mean, deviation = TRAIN.mean(axis=0), TRAIN.std(axis=0)
train_x, train_y = np.hsplit((TRAIN - mean) / deviation, [MEDV])
test_x, test_y = np.hsplit((TEST - mean) / deviation, [MEDV])

# 3. The model: a weight for each feature.
X = tf.placeholder(tf.float32, [None, 13], name="X")
Y = tf.placeholder(tf.float32, [None, 1], name="Y")
W = tf.Variable(tf.random_normal([13, 1]), dtype=tf.float32, name="weight")
b = tf.Variable(tf.random_normal([1]), dtype=tf.float32, name="bias")
pred = tf.add(tf.matmul(X, W), b)
cost = tf.reduce_mean(tf.square(Y - pred))
train_step = tf.train.GradientDescentOptimizer(options.rate).minimize(cost)
saver = tf.train.Saver()

# 4. Train on all the rows at once, and save. The variables' values end with their session.
train_feed, test_feed = {X: train_x, Y: train_y}, {X: test_x, Y: test_y}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    first_cost = sess.run(cost, train_feed)
    for step in range(options.steps):
        if step % 5000 == 0:
            print(f"step {step:6}  cost {sess.run(cost, feed_dict=train_feed):.6f}")
        sess.run(train_step, feed_dict=train_feed)
    train_cost, test_cost = sess.run(cost, train_feed), sess.run(cost, test_feed)
    lesson.stop_if_diverged(train_cost, first_cost)  # before it can replace a good checkpoint
    print(f"training cost {train_cost:.6f}")
    print(f"test cost     {test_cost:.6f}")
    print("Saved to", saver.save(sess, f"{options.checkpoints}/model.ckpt"))

# 5. A new session needs no initializer: restoring gives each variable its value. minigrad would
# also take the folder itself, but TensorFlow needs the path that latest_checkpoint finds in it.
with tf.Session() as sess:
    saver.restore(sess, tf.train.latest_checkpoint(options.checkpoints))
    restored_cost, predicted = sess.run([cost, pred], test_feed)
    weights, bias = sess.run([W, b])
print(f"test cost     {restored_cost:.6f} after restoring")

# 6. Algebra gives the best weights directly. A column of ones stands for the bias.
exact = np.linalg.lstsq(np.hstack([train_x, np.ones_like(train_y)]), train_y)[0]
distance = np.abs(np.vstack([weights, bias]) - exact).max()
print(f"The weights are within {distance:.1e} of those from np.linalg.lstsq.")

if axes := lesson.new_plot():
    prices = predicted * deviation[MEDV] + mean[MEDV]
    axes[0].scatter(TEST[:, LSTAT], TEST[:, MEDV], s=12, alpha=0.6, label="true")
    axes[0].scatter(TEST[:, LSTAT], prices, s=14, color="tab:red", marker="x", label="predicted")
    axes[0].set(title="Test set, predicted from 13 features", **LABELS)
    axes[0].legend()
    lesson.save_plot(options, "boston_multivariate")
