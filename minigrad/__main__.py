"""The command line: `minigrad run`, `minigrad show` and `minigrad explain`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence

import minigrad
from minigrad.compat.scripts import from_the_script, run_script


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out a command, and return the exit status."""
    command, *args = (sys.argv[1:] if argv is None else argv) or ["--help"]
    parser = _parser()
    if command == "show":
        return _show(parser.parse_args([command, *args]).path)
    try:
        if command == "explain":
            from minigrad.explain.command import main as explain

            return explain(args, run_script) or 0
        # All that follows the script's name is the script's own, even `--help`.
        script = parser.parse_args([command, *args[:1]]).script
        if not os.path.isfile(script):
            parser.exit(2, f"minigrad run: there is no file {script!r}\n")
        if script.endswith(".ipynb"):  # its JSON would pass for Python, and do nothing
            parser.exit(2, "minigrad run: in a notebook, call minigrad.alias_as_tensorflow()\n")
        run_script(script, args[1:])
    except (Exception, KeyboardInterrupt) as error:
        traceback = from_the_script(error.__traceback__)
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minigrad", description="TensorFlow 1's machine, in Python on NumPy."
    )
    parser.add_argument("--version", action="version", version=f"minigrad {minigrad.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    run = commands.add_parser("run", help="run a TensorFlow 1 script, unchanged, on minigrad")
    run.add_argument("script", help="a Python file that imports tensorflow")
    run.add_argument("args", nargs="*", default=[], help="the script's own arguments")
    show = commands.add_parser("show", help="describe a checkpoint, a graph or an event file")
    show.add_argument("path", help="the file, or the folder that holds it")
    commands.add_parser("explain", help="run a script, and show what happens inside")
    return parser


def _show(path: str) -> int:
    from minigrad.formats.show import describe

    try:
        print(describe(path))
    except (minigrad.OpError, OSError, ValueError) as error:
        print(f"minigrad show: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    if sys.path[0] == os.getcwd():  # `python -m` put it there, and `python script.py` would not
        del sys.path[0]
    sys.exit(main())
