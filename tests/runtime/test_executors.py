import pytest
from runtime.random_graphs import compare_executors

import minigrad as tf
from minigrad.runtime.compiler import plan


@pytest.mark.parametrize("start", range(0, 200, 20))
def test_the_executors_agree_on_random_graphs(start):
    assert sum(compare_executors(seed) for seed in range(start, start + 20)) > 60


def test_a_faulty_pass_is_caught(monkeypatch):
    def overwrite_anything(program):
        for call in program.calls:
            if call.is_ufunc and call.args[0].call and call.args[0].dims == call.results[0].dims:
                call.out = call.args[0] if call.args[0].dims else None

    monkeypatch.setattr(plan, "PASSES", [*plan.PASSES[:-2], overwrite_anything])
    with pytest.raises(AssertionError):
        for seed in range(40):
            compare_executors(seed)


def test_only_optional_passes_can_be_skipped():
    with pytest.raises(ValueError, match="fold_constants"):
        tf.Session(skip_passes=["add_copies"])
