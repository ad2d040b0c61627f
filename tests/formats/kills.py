"""Kill a process while it saves, again and again: `python kills.py FOLDER COUNT`."""

import os
import random
import signal
import sys
import time

import numpy as np

import minigrad as tf

folder, count = sys.argv[1], int(sys.argv[2])
variables = [tf.Variable(tf.zeros([size], tf.int32)) for size in (1, 50_000, 3)]
advance = [v.assign_add(tf.ones_like(v)) for v in variables]
saver, sess = tf.train.Saver(max_to_keep=1), tf.Session()
sess.run(tf.global_variables_initializer())
saver.save(sess, f"{folder}/model")
random.seed(0)

for kill in range(count):
    reading, writing = os.pipe()
    child = os.fork()
    while child == 0:
        os.write(writing, b"%d " % sess.run(variables[0])[0])  # this much has been saved
        step = sess.run(advance)[0][0]
        saver.save(sess, f"{folder}/model", global_step=step if kill % 2 else None)
    os.close(writing)
    with open(reading, "rb", buffering=0) as pipe:
        report = pipe.read(1)
        time.sleep(random.uniform(0, 0.015))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the process died by itself"
        saved = int((report + pipe.read()).split()[-1])
    latest = tf.train.latest_checkpoint(folder)
    saver.restore(sess, latest)
    saver.recover_last_checkpoints([latest])
    assert np.unique(np.concatenate(sess.run(variables))).tolist() in ([saved], [saved + 1])
    assert os.path.getsize(f"{latest}.meta")

print(f"{count} kills lost nothing, over {saved} saves")
