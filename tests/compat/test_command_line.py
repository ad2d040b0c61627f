"""`minigrad run` and the alias, each in a process of its own."""

import subprocess
import sys
import textwrap

import pytest

from minigrad.__main__ import main


@pytest.fixture
def run(tmp_path):
    def run(source, *args, command=("-m", "minigrad", "run")):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        line = [sys.executable, *command, "script.py", *args]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_the_imports_that_tutorials_use(run):
    done = run("""
        from tensorflow import *
        import numpy as np
        import tensorflow as tf
        import tensorflow.compat.v1 as v1
        import tensorflow.contrib.eager as tfe
        import tensorflow.contrib.layers as layers
        import tensorflow.examples.tutorials.mnist.input_data as input_data
        from tensorflow.compat.v1.nn import relu
        from tensorflow.contrib.layers import fully_connected
        from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets
        from tensorflow.core.framework import graph_pb2
        from tensorflow.python.client import device_lib
        from tensorflow.python.framework import graph_util, ops
        from tensorflow.python.ops import math_ops
        from tensorflow.python.platform import gfile
        from tensorflow.python.training.moving_averages import assign_moving_average
        import minigrad

        assert v1 is tf and tfe.Variable is Variable is minigrad.Variable
        assert relu is minigrad.nn.relu and layers.fully_connected is fully_connected
        assert input_data.read_data_sets is read_data_sets and np.float is float
        assert ops.reset_default_graph is minigrad.reset_default_graph
        assert minigrad.nn.__spec__.name == "minigrad.nn"
        tf.logging.set_verbosity(tf.logging.INFO)
        tf.logging.info("version %s", tf.__version__)
    """)
    assert (done.returncode, done.stderr) == (0, "INFO:tensorflow:version 1.15.5\n")


def test_a_script_runs_as_python_would_run_it(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("import tensorflow as tf")
    done = run(
        """
        import sys
        from neighbour import tf

        tf.flags.DEFINE_integer("status", 0, "")

        def main(argv):
            print(__name__, argv)
            return tf.flags.FLAGS.status

        tf.app.run()
        """,
        *["--version", "--status", "3", "a b"],
    )
    assert (done.returncode, done.stdout) == (3, "__main__ ['script.py', '--version', 'a b']\n")


@pytest.mark.parametrize(
    "line, message",
    [
        ("tf.keras", "AttributeError: minigrad lacks Keras, so there is no tf.keras."),
        ("tf.nn.rleu", "AttributeError: minigrad has no tf.nn.rleu. Did you mean tf.nn.relu?"),
        ("from tensorflow.nn import rnn_cell", "ModuleNotFoundError: minigrad lacks RNN cells"),
        ("import tensorflow.contrib.slim as slim", "ModuleNotFoundError: minigrad lacks TF-Slim"),
    ],
)
def test_a_traceback_holds_only_the_scripts_line(run, line, message):
    done = run(f"import tensorflow as tf\n{line}")
    lines = done.stderr.splitlines()
    assert [text.strip() for text in lines if "File" in text] == [
        'File "script.py", line 2, in <module>'
    ]
    assert done.returncode == 1 and lines[-1].startswith(message)


def test_one_call_makes_the_alias(run):
    done = run(
        """
        import sys, minigrad
        late = ["tensorflow", "minigrad.compat.lookup", "minigrad.layers", "minigrad.explain"]
        assert not set(late) & set(sys.modules)
        minigrad.alias_as_tensorflow()
        minigrad.alias_as_tensorflow()
        import tensorflow as tf
        print(tf.Session().run(tf.add(1, 2)))
        sys.modules["tensorflow"] = sys
        minigrad.alias_as_tensorflow()
        """,
        command=(),
    )
    assert done.stdout == "3\n"
    assert "TensorFlow itself is already imported" in done.stderr


def test_a_missing_script(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "nowhere.py"])
    assert capsys.readouterr().err == "minigrad run: there is no file 'nowhere.py'\n"


def test_a_notebook_is_not_taken_for_a_script(tmp_path, capsys):
    (tmp_path / "lab.ipynb").write_text('{"cells": []}')
    with pytest.raises(SystemExit, match="2"):
        main(["run", str(tmp_path / "lab.ipynb")])
    assert "alias_as_tensorflow" in capsys.readouterr().err


def test_show_explains_a_missing_file(tmp_path, capsys):
    assert main(["show", str(tmp_path / "nowhere")]) == 1
    assert "nowhere" in capsys.readouterr().err
