"""REINFORCE on a contextual bandit, with actions drawn in the graph and a running baseline."""

import numpy as np
import tensorflow as tf

PAYOUTS = np.float32([[1, 0, 0.2], [0, 0.3, 1], [0.1, 1, 0], [0, 0, 1]])

tf.random.set_random_seed(2024)
state = tf.placeholder(tf.int32, [None])
logits = tf.contrib.layers.fully_connected(tf.one_hot(state, 4), 3, activation_fn=None)
sampled = tf.squeeze(tf.random.categorical(logits, 1, dtype=tf.int32, seed=7), 1)

action = tf.placeholder(tf.int32, [None])
reward = tf.gather_nd(PAYOUTS, tf.stack([state, action], axis=1))
mean_reward = tf.reduce_mean(reward)
averages = tf.train.ExponentialMovingAverage(0.8)
follow = averages.apply([mean_reward])
advantage = tf.stop_gradient(reward - averages.average(mean_reward))

log_policy = tf.nn.log_softmax(logits)
entropy = -tf.reduce_mean(tf.reduce_sum(tf.exp(log_policy) * log_policy, -1))
surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=action, logits=logits)
train = tf.train.RMSPropOptimizer(0.1).minimize(tf.reduce_mean(surprise * advantage) - entropy / 50)

rng = np.random.RandomState(3)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for episode in range(81):
        feed = {state: rng.randint(4, size=12)}
        feed[action] = sess.run(sampled, feed)
        sess.run(train, feed)
        sess.run(follow, feed)
        if episode % 20 == 0:
            baseline, spread = sess.run([averages.average(mean_reward), entropy], feed)
            print(f"{episode}: {feed[action]} baseline {baseline:.4f}, entropy {spread:.4f}")
    print("policy", sess.run(tf.argmax(logits, 1), {state: range(4)}))
