"""The smallest training program: recover the line y = 0.1x + 0.3, with no placeholders."""

import lesson
import numpy as np

import minigrad as tf

parser = lesson.parser(__doc__)
parser.add_argument("--points", type=lesson.count, default=100, help="number of points")
parser.add_argument("--rate", type=lesson.rate, default=0.5, help="learning rate")
parser.add_argument("--steps", type=lesson.count, default=200, help="training steps")
parser.add_argument(
    "--start", type=lesson.number, nargs=2, metavar=("W", "B"), help="first values, if not random"
)
options = lesson.start(parser)

# 1. The data lies exactly on the line.
x_data = np.random.rand(options.points).astype(np.float32)
y_data = 0.1 * x_data + 0.3

# 2. The model. An array that meets a tensor becomes a constant of the graph, so nothing is fed.
Weights = tf.Variable(tf.random_uniform([1], -1.0, 1.0), name="Weights")
biases = tf.Variable(tf.zeros([1]), name="biases")
y = Weights * x_data + biases
loss = tf.reduce_mean(tf.square(y - y_data))
train_step = tf.train.GradientDescentOptimizer(options.rate).minimize(loss)

# 3. Training. A variable has no value until its initializer runs, or one is loaded into it.
fits = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    if options.start:
        Weights.load(options.start[:1])
        biases.load(options.start[1:])
    first_loss = sess.run(loss)
    for step in range(options.steps):
        sess.run(train_step)
        if step % 20 == 0 or step == options.steps - 1:
            [slope], [intercept], line = sess.run([Weights, biases, y])
            print(f"step {step:3}  Weights {slope:11.8f}  biases {intercept:11.8f}")
            lesson.stop_if_diverged(sess.run(loss), first_loss)
            fits.append((f"After step {step}: y = {slope:.3g}x + {intercept:.3g}", line))

if axes := lesson.new_plot(2):
    for panel, (title, line) in zip(axes, [fits[0], fits[-1]], strict=True):
        panel.scatter(x_data, y_data, s=14, label="data")
        panel.plot(x_data, line, color="tab:red", label="fit")
        panel.set(title=title, xlabel="x", ylabel="y")
        panel.legend()
    lesson.save_plot(options, "line_fit")
