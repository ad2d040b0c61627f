"""Factorise a table of ratings: flags, sparse updates of embeddings, and a top-k list."""

import numpy as np
import tensorflow as tf

flags = tf.app.flags
flags.DEFINE_integer("factors", 2, "Size of each embedding.", lower_bound=1)
flags.DEFINE_float("rate", 0.1, "Learning rate.")
flags.DEFINE_boolean("verbose", True, "Print each epoch.")
flags.DEFINE_list("shown", "0,1", "The users to recommend to.")
FLAGS = flags.FLAGS
USERS, ITEMS = 30, 20


def table(name, rows):
    return tf.get_variable(
        name,
        [rows, FLAGS.factors],
        initializer=tf.truncated_normal_initializer(stddev=0.3),
        regularizer=tf.contrib.layers.l2_regularizer(1e-3) if name == "items" else None,
    )


def main(argv):
    print(argv[1:], [FLAGS.factors, FLAGS.rate, FLAGS.verbose, FLAGS.shown])
    rng = np.random.RandomState(1)
    truth = rng.randn(USERS, 3) @ rng.randn(3, ITEMS)
    tf.set_random_seed(11)
    users, items = table("users", USERS), table("items", ITEMS)
    user, item = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.int64, [None])
    rating = tf.placeholder(tf.float32, [None])
    guess = tf.reduce_sum(tf.nn.embedding_lookup(users, user) * tf.gather(items, item), 1)
    error = tf.losses.huber_loss(rating, guess)
    train = tf.train.AdagradOptimizer(FLAGS.rate).minimize(tf.losses.get_total_loss())
    best = tf.nn.top_k(tf.matmul(tf.gather(users, user), items, transpose_b=True), 3)

    with tf.Session() as sess:
        sess.run(tf.initialize_all_variables())
        for epoch in range(4):
            for _ in range(40):
                who, what = rng.randint(USERS, size=32), rng.randint(ITEMS, size=32)
                feed = {user: who, item: what, rating: truth[who, what]}
                sess.run(train, feed)
            print(f"epoch {epoch}: error {sess.run(error, feed):.5f}")
        top = sess.run(best, {user: [int(shown) for shown in FLAGS.shown]})
    for row, shown in enumerate(FLAGS.shown):
        print(f"user {shown}: items {top.indices[row].tolist()}, best {top.values[row, 0]:.4f}")


if __name__ == "__main__":
    line = "recommender --factors 3 extra -rate=0.8 --noverbose --shown=2,7 --unknown=1"
    tf.app.run(argv=line.split())
