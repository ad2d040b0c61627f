"""minigrad gives the answers that TensorFlow 1.15.5 gave, as record.py wrote them down."""

import json
import math
import re
import sys

import pytest
from conformance.record import ANSWERS, CASES, PROGRAMS, answer, output_of

import minigrad as tf

RECORDED = json.loads(ANSWERS.read_text())
# TensorFlow 1.15 rounds sigmoid(-20) to 0. minigrad keeps the digits, as TensorFlow 2 does.
RECORDED["ops.saturating_activations"][0]["float32[5]"][1] = 1 / (1 + math.exp(20))
NUMBER = re.compile(r"-?\d+\.\d*(?:e[-+]\d+)?")


def leaves(value, path=""):
    """Each plain value with its type, by its place, so that a failure shows just what differs."""
    if not value or not isinstance(value, list | dict):
        return {f"{path}: {type(value).__name__}": value}
    items = enumerate(value) if isinstance(value, list) else value.items()
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


def roughly(leaf):
    return pytest.approx(leaf, rel=1e-4, abs=1e-30) if type(leaf) is float else leaf


def test_every_case_is_recorded():
    assert list(RECORDED) == list(CASES)


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    expected = {at: roughly(leaf) for at, leaf in leaves(RECORDED[name]).items()}
    assert leaves(answer(tf, CASES[name])) == expected


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_program(program):
    printed = output_of([sys.executable, "-m", "minigrad", "run"], program)
    recorded = program.with_suffix(".txt").read_text()
    assert NUMBER.sub("#", printed) == NUMBER.sub("#", recorded)
    got, expected = ([float(x) for x in NUMBER.findall(text)] for text in (printed, recorded))
    assert got == pytest.approx(expected, rel=1e-3, abs=2e-4)
