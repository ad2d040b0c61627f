import pytest

import minigrad as tf


@pytest.fixture(autouse=True)
def eager():
    with tf.eager_mode():
        yield
        tf.set_random_seed(None)
