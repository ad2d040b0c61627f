"""Gradient descent solves the equations x @ w = y for the whole numbers w.

By default it solves a worked example of 10 equations in 5 unknowns, at the rate 1e-8. A --seed or
other counts give a random system. Try --rate 1e-7 to see a rate that is too high.
"""

import lesson
import numpy as np

import minigrad as tf

parser = lesson.parser(__doc__)
parser.set_defaults(seed=None)
parser.add_argument("--equations", type=lesson.count, default=10, help="rows of x")
parser.add_argument("--unknowns", type=lesson.count, default=5, help="columns of x")
parser.add_argument("--rate", type=lesson.rate, help="learning rate, instead of a safe one")
parser.add_argument("--steps", type=lesson.count, default=200_000, help="most steps to take")
options = lesson.start(parser)
tf.logging.set_verbosity(tf.logging.ERROR)  # the usual way to quieten TensorFlow
equations, unknowns = options.equations, options.unknowns
is_usual_size = (equations, unknowns) == (10, 5)

# 1. The data: choose the answer first, and make the right-hand side from it.
x_data = np.floor(1000 * np.random.random([equations, unknowns]))
true_w = np.floor(1000 * np.random.random([unknowns, 1]))
if is_usual_size and options.seed is None:
    x_data[:] = [
        [842, 453, 586, 919, 91],
        [867, 600, 156, 993, 558],
        [795, 809, 146, 793, 118],
        [202, 184, 125, 132, 450],
        [214, 36, 436, 118, 290],
        [207, 916, 757, 647, 670],
        [679, 176, 872, 522, 927],
        [552, 602, 981, 563, 937],
        [31, 519, 718, 226, 178],
        [571, 464, 289, 141, 769],
    ]
    true_w[:, 0] = [42, 465, 890, 84, 488]
y_data = x_data @ true_w

# 2. The rate. In the steepest direction, a step multiplies the error by 1 - 2 * rate * eigenvalue.
# Above the limit, that factor is below -1: each step overshoots by more than the one before.
limit = 1 / np.linalg.eigvalsh(x_data.T @ x_data).max()
rate = options.rate or (1e-8 if is_usual_size else 0.9 * limit)

# 3. The model.
x = tf.placeholder(tf.float32, [equations, unknowns], name="x")
y = tf.placeholder(tf.float32, [equations, 1], name="y")
# Variable's second parameter is `trainable`. A dtype put there without its keyword just means True.
w = tf.Variable(tf.zeros([unknowns, 1]), dtype=tf.float32, name="w")
# With y_data in the place of y this works too, but the data is then a constant and y is unused.
loss = tf.reduce_sum(tf.square(y - tf.matmul(x, w)))
train_step = tf.train.GradientDescentOptimizer(rate).minimize(loss)
# A comparison is an op too. Written inside the loop, it would grow the graph on every pass.
is_solved = loss < tf.constant(1e-5)

# 4. Train until the loss is tiny, overflows, or stops changing.
feed = {x: x_data, y: y_data}
losses: list[float] = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(1, options.steps + 1):
        sess.run(train_step, feed_dict=feed)
        current, solved = sess.run([loss, is_solved], feed_dict=feed)
        repeated = [current] == losses[-1:]
        losses.append(current)
        if step <= 15 or step % 1000 == 0:
            print(f"step {step:4}  loss {current:.6g}")
        if solved or repeated or not np.isfinite(current):
            break
    found_w = sess.run(w)

# 5. Say which it was. An infinite loss also repeats, since inf == inf, so that comes first.
if not np.isfinite(current) or (rate > limit and not solved):
    print(f"Diverged by step {step}. The rate is {rate:.2g}, and it must be below")
    print(f"1 / (largest eigenvalue of x.T @ x), which is {limit:.2g} here.")
elif solved:
    print(f"Solved at step {step}: the loss is below 1e-5.")
elif repeated:
    print(f"The loss repeats at step {step}, at {current:.6g}: a step is now lost in rounding.")
else:
    print(f"The loss is still changing after {step} steps: try more --steps.")
if equations < unknowns:
    print("With fewer equations than unknowns there are many solutions, and this finds only one.")

rounded_w = np.round(found_w)
rounded_error = np.sum(np.square(y_data - x_data @ rounded_w))
print(f"{'true':>8} {'found':>14} {'rounded':>14}")
for true, found, rounded in np.hstack([true_w, found_w, rounded_w]):
    print(f"{true:8.0f} {found:14.7g} {rounded:14.7g}")
print(f"Squared error of the rounded weights: {rounded_error:.6g}")

if axes := lesson.new_plot():
    axes[0].plot(range(1, step + 1), np.array(losses, dtype=float))
    axes[0].set(title=f"The loss at rate {rate:.2g}", xlabel="step", yscale="log")
    lesson.save_plot(options, "linear_system")
