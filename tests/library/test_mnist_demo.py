"""demos/mnist.py, on made-up images in which the digit is the place of a bar."""

import runpy
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture
def run(tmp_path, monkeypatch):
    for prefix, count in [("train", 100), ("t10k", 30)]:
        labels = np.arange(count, dtype=np.uint8) % 10
        images = np.random.default_rng(count).integers(0, 40, (count, 28, 28), np.uint8)
        images[np.arange(count), 4 + 2 * labels] = 255
        header = struct.pack(">4i", 2051, count, 28, 28)
        (tmp_path / f"{prefix}-images-idx3-ubyte").write_bytes(header + images.tobytes())
        header = struct.pack(">2i", 2049, count)
        (tmp_path / f"{prefix}-labels-idx1-ubyte").write_bytes(header + labels.tobytes())
    monkeypatch.syspath_prepend(DEMOS)
    monkeypatch.setenv("MPLBACKEND", "Agg")

    def run_demo(options):
        folders = ["--data", str(tmp_path), "--output", str(tmp_path)]
        monkeypatch.setattr(sys, "argv", ["mnist.py", *folders, *options.split()])
        return runpy.run_path(str(DEMOS / "mnist.py"), run_name="__main__")

    random_state = np.random.get_state()
    yield run_demo
    np.random.set_state(random_state)


@pytest.mark.parametrize("model", ["softmax", "mlp", "cnn"])
def test_each_model_learns(run, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run(f"--model {model} --steps 30 --batch 20")["accuracy"] == 1


def test_mistakes_are_plotted(run, tmp_path):
    pytest.importorskip("matplotlib")
    assert run("--model mlp --steps 1 --batch 2")["accuracy"] < 1
    assert (tmp_path / "mnist_mlp.png").stat().st_size > 10_000
