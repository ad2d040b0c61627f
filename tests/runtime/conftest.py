import pytest

import minigrad as tf


@pytest.fixture(params=["compiler", "interpreter"])
def sess(request):
    with tf.Session(executor=request.param) as session:
        yield session
