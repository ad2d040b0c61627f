import pytest
from hypothesis import HealthCheck, settings

import minigrad as tf

# Seeded and quick: the same examples on every machine, and no timing.
settings.register_profile(
    "minigrad",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("minigrad")


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()
