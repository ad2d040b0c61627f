"""Runs the programs in `programs/` on a `tf`, and boils their results down to JSON.

To record TensorFlow's answers again, run this file with TensorFlow 1.15 on Python 3.7.
"""

import json
import runpy
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
ANSWERS = HERE / "tensorflow_1.15.5.json"


def programs():
    """Each public function of each file, once for each entry of its `variants`."""
    for file in sorted(HERE.glob("programs/*.py")):
        for name, function in runpy.run_path(str(file), run_name=file.stem).items():
            if getattr(function, "__module__", "") == file.stem and not name.startswith("_"):
                for label, args in getattr(function, "variants", {"": ()}).items():
                    yield f"{file.stem}.{name}.{label}".rstrip("."), function, args


def digest(value):
    """An array becomes its dtype, shape, length and two projections; what holds arrays is kept."""
    if isinstance(value, dict):
        return [[key, digest(value[key])] for key in sorted(value)]
    if isinstance(value, (list, tuple)):  # noqa: UP038, RUF100 (Python 3.7 runs this)
        return [digest(item) for item in value]
    if not isinstance(value, (np.ndarray, np.generic)):  # noqa: UP038, RUF100
        return value
    flat = np.ravel(value).astype(np.float64)
    figures = [np.linalg.norm(flat)]
    for seed in range(min(2, flat.size)):
        figures.append(flat.dot(np.random.RandomState(seed).uniform(-1, 1, flat.size)))
    return {f"{value.dtype}{list(value.shape)}": [float(f"{x:.7g}") for x in figures]}


def result_of(tf, function, args):
    with tf.Graph().as_default():
        return digest(function(tf, *args))


if __name__ == "__main__":
    import tensorflow

    sys.path.insert(0, str(HERE.parent))
    lines = [
        json.dumps({name: result_of(tensorflow, *call)}, separators=",:")[1:-1]
        for name, *call in programs()
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
