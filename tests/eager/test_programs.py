import json

import pytest
from eager.programs import PROGRAMS, RECORDED, plain

import minigrad as tf

EXPECTED = json.loads(RECORDED.read_text())


def assert_same(got, expected):
    assert type(got) is type(expected)
    if isinstance(expected, dict):
        assert_same(sorted(got.items()), sorted(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert got == pytest.approx(expected, rel=1e-4, abs=1e-6)
    else:
        assert got == expected


@pytest.mark.parametrize("name", PROGRAMS)
def test_gives_tensorflows_results(name):
    for _ in range(2):  # the second time, each op has run before
        assert_same(plain(PROGRAMS[name](tf)), EXPECTED[name])
