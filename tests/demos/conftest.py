import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import minigrad as tf

DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture
def demo(tmp_path, monkeypatch, capsys):
    """Runs a demo in an empty folder. The result has its globals, and its output as `printed`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(DEMOS)
    monkeypatch.setenv("MPLBACKEND", "Agg")

    def run(command, matplotlib=False):
        name, *arguments = command.split()
        tf.reset_default_graph()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", [name, *arguments])
            if not matplotlib:
                patch.setitem(sys.modules, "matplotlib", None)
            names = runpy.run_path(str(DEMOS / f"{name}.py"), run_name="__main__")
        return SimpleNamespace(**names, printed=capsys.readouterr().out)

    random_state = np.random.get_state()
    yield run
    np.random.set_state(random_state)
