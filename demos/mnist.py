"""Reads MNIST's handwritten digits, with softmax regression, an MLP or a convolutional network.

Missing data files (11 MB in all) are downloaded into the --data folder.
"""

import time
from pathlib import Path

import lesson
import numpy as np

import minigrad as tf
from minigrad.compat.mnist import read_data_sets


# 1. Three models. Each turns rows of 784 pixels into ten scores, and `tf.layers` makes the weights.
def softmax(pixels: tf.Tensor, training: tf.Tensor) -> tf.Tensor:
    return tf.layers.dense(pixels, 10, kernel_initializer=tf.zeros_initializer())


def mlp(pixels: tf.Tensor, training: tf.Tensor) -> tf.Tensor:
    hidden = tf.layers.dense(pixels, 256, tf.nn.relu)
    return tf.layers.dense(tf.layers.dropout(hidden, 0.3, training=training), 10)


def cnn(pixels: tf.Tensor, training: tf.Tensor) -> tf.Tensor:
    images = tf.reshape(pixels, [-1, 28, 28, 1])
    for channels in (16, 32):  # each round halves the rows and the columns
        images = tf.layers.conv2d(images, channels, 5, padding="same", activation=tf.nn.relu)
        images = tf.layers.max_pooling2d(images, 2, strides=2)
    return mlp(tf.layers.flatten(images), training)


MODELS = {"softmax": softmax, "mlp": mlp, "cnn": cnn}

parser = lesson.parser(__doc__)
parser.add_argument("--model", choices=MODELS, default="cnn", help="which network to train")
parser.add_argument("--data", type=Path, default="MNIST_data", help="folder of the four IDX files")
parser.add_argument("--batch", type=lesson.count, default=64, help="images in each step")
parser.add_argument("--rate", type=lesson.rate, default=0.002, help="Adam's learning rate")
parser.add_argument("--steps", type=lesson.count, default=600, help="training steps")
options = lesson.start(parser)

# 2. The data. Nothing is tuned here, so no images are held back for validation.
try:
    mnist = read_data_sets(options.data, validation_size=0)
except (OSError, ValueError) as error:
    parser.exit(1, f"{error}\n")
if options.batch > mnist.train.num_examples:
    parser.error(f"--batch is more than the {mnist.train.num_examples} training images")

# 3. The loss and the step. Dropout acts only in the runs that feed `training`.
pixels = tf.placeholder(tf.float32, [None, 784], name="pixels")
digits = tf.placeholder(tf.int32, [None], name="digits")
training = tf.placeholder_with_default(False, [], name="training")
logits = MODELS[options.model](pixels, training)
loss = tf.losses.sparse_softmax_cross_entropy(digits, logits)
train_step = tf.train.AdamOptimizer(options.rate).minimize(loss)
guess = tf.argmax(logits, 1)

# 4. Training, and then the test: in parts, so that the convolutions need little memory.
losses = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    start = time.perf_counter()
    for step in range(1, options.steps + 1):
        images, labels = mnist.train.next_batch(options.batch)
        feed = {pixels: images, digits: labels, training: True}
        losses.append(sess.run([loss, train_step], feed)[0])
        if step % 100 == 0 or step == options.steps:
            print(f"step {step:4}  recent loss {np.mean(losses[-100:]):.4f}")
            lesson.stop_if_diverged(losses[-1])
    print(f"Training took {time.perf_counter() - start:.2f} s.")

    images, labels = mnist.test.images, mnist.test.labels
    parts = [images[first : first + 500] for first in range(0, len(images), 500)]
    guesses = np.concatenate([sess.run(guess, {pixels: part}) for part in parts])

accuracy = np.mean(guesses == labels)
print(f"Test accuracy: {accuracy:.2%} of {len(labels)} images")

if axes := lesson.new_plot(2):
    axes[0].plot(range(1, options.steps + 1), losses, linewidth=0.8)
    axes[0].set(title=f"The loss of each batch ({options.model})", xlabel="step", yscale="log")
    for place, index in enumerate(np.flatnonzero(guesses != labels)[:24]):
        cell = axes[1].inset_axes([place % 6 / 6, 0.75 - place // 6 / 4, 1 / 6, 0.18])
        cell.imshow(images[index].reshape(28, 28), cmap="gray_r")
        cell.set_title(f"{labels[index]} read as {guesses[index]}", fontsize=8, pad=1)
        cell.axis("off")
    axes[1].set_title(f"The first mistakes; {accuracy:.1%} of the test is right")
    axes[1].axis("off")
    lesson.save_plot(options, f"mnist_{options.model}")
