import os
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def tensorflow():
    """Runs a command of `exchange.py` with real TensorFlow, in a process of its own.

    MINIGRAD_TF_PYTHON names another interpreter that has it, such as a Python 3.7 with 1.15.
    """
    python = os.environ.get("MINIGRAD_TF_PYTHON")
    if not python and not PathFinder.find_spec("tensorflow"):
        pytest.skip("TensorFlow is not installed")

    def run(command, folder):
        arguments = [python or sys.executable, HERE / "exchange.py", command, folder]
        done = subprocess.run(arguments, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]

    return run


@pytest.fixture
def fixtures(monkeypatch):
    """Go to the files that TensorFlow 1.15.5 wrote."""
    monkeypatch.chdir(HERE / "from_tensorflow")
