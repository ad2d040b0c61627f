"""The ops give TensorFlow 1.15.5's answers: values, dtypes, static shapes, graphs and errors."""

import math
import re
from pathlib import Path

import pytest
from ops.questions import FILES, ask, is_question, read

import minigrad as tf


def answers_in(*paths):
    return {q: answer for path in paths for q, answer in read(path) if is_question(q)}


ANSWERS = answers_in(*FILES)
DIFFERENCES = answers_in(Path(__file__).with_name("differences.txt"))

NUMBER = re.compile(r"(?<![\w.])(-?\d+\.?\d*(?:e[-+]\d+)?)")


def agree(found, expected):
    """The same text, but for rounding. Whole numbers must be exact unless one side has a point."""
    ours, theirs = NUMBER.split(found), NUMBER.split(expected)
    tolerance = 2e-3 if "float16" in expected else 1e-5
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=1e-6)
        if "." in a + b or "e" in a + b
        else int(a) == int(b)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


@pytest.mark.parametrize("question", ANSWERS)
def test_answer(question):
    expected = DIFFERENCES.get(question, ANSWERS[question])
    for executor in ("interpreter", "compiler"):
        found = ask(tf, question, executor=executor)
        assert agree(found, expected), f"the {executor} gives {found}, not {expected}"


def test_each_difference_is_one():
    assert not any(agree(ours, ANSWERS[question]) for question, ours in DIFFERENCES.items())


def test_answers_can_disagree():
    assert agree("float32 (2,) [1 0.3333333]", "float32 (2,) [1 0.3333334]")
    for other in ["float64 (2,) [1 0.5]", "float32 (?,) [1 0.5]", "float32 (2,) [1 0.501]"]:
        assert not agree("float32 (2,) [1 0.5]", other)
