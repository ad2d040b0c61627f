"""Each program in `programs/` gives what it gave under TensorFlow 1.15.5."""

import json

import numpy as np
import pytest
from library.recording import ANSWERS, programs, result_of

import minigrad as tf

RECORDED = json.loads(ANSWERS.read_text(encoding="utf-8"))
PROGRAMS = {name: call for name, *call in programs()}


def differences(ours, theirs, path=""):
    if isinstance(theirs, list) and isinstance(ours, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif isinstance(theirs, dict) and isinstance(ours, dict) and ours.keys() == theirs.keys():
        (found,), (wanted,) = ours.values(), theirs.values()
        length = wanted[0]
        if not np.allclose(found, wanted, rtol=0, atol=3e-5 * length + 1e-6):
            yield f"{path}: {ours} for {theirs}"
    elif ours != theirs:
        yield f"{path}: {ours} for {theirs}"


def test_every_answer_has_its_program():
    assert RECORDED.keys() == PROGRAMS.keys()


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees(name):
    found = list(differences(result_of(tf, *PROGRAMS[name]), RECORDED[name]))
    assert not found, "\n".join(found)
