"""Records TensorFlow's answer to each case, and its output for each program.

From the tests folder, with TensorFlow 1.15.5 on Python 3.7:

    python -m conformance.record

So this file, the cases and the programs keep to Python 3.7.
"""

import json
import math
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
ANSWERS = HERE / "answers.json"
PROGRAMS = sorted(HERE.glob("programs/*.py"))
CASES = {
    f"{file.stem}.{name[len('case_') :]}": case
    for file in sorted(HERE.glob("cases/*.py"))
    for name, case in runpy.run_path(str(file)).items()
    if name.startswith("case_")
}


def answer(tf, case):
    """What a case returns or raises, as JSON that keeps dtypes, shapes and kinds of container."""
    tf.reset_default_graph()
    try:
        return encode(case(tf))
    except Exception as error:
        return {"raises": type(error).__name__}


def encode(value):
    if isinstance(value, np.ndarray):
        return {f"{value.dtype.name}{list(value.shape)}": encode(value.tolist())}
    if isinstance(value, np.generic):
        return {value.dtype.name: encode(value.item())}
    if isinstance(value, dict):
        return {type(value).__name__: [[key, encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {type(value).__name__: encode(list(value))}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return {type(value).__name__: repr(value)}
    is_plain = value is None or type(value) in (bool, int, float, str)
    return value if is_plain else {"object": type(value).__name__}


def output_of(command, program):
    """What a program prints when `command` runs it in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, str(program)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main():
    import tensorflow as tf

    rows = [f"{json.dumps(name)}: {json.dumps(answer(tf, case))}" for name, case in CASES.items()]
    ANSWERS.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    for program in PROGRAMS:
        program.with_suffix(".txt").write_text(output_of([sys.executable], program))


if __name__ == "__main__":
    main()
