"""The command `minigrad explain script.py`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from minigrad.explain.diagnoses import ALL_CLEAR
from minigrad.explain.findings import Findings
from minigrad.explain.observer import Observer
from minigrad.explain.page import PAGE_START, page
from minigrad.explain.report import may_replace
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES

_HERE = os.path.dirname(__file__) + os.sep

ScriptRunner = Callable[[str, Sequence[str]], None]


def main(argv: Sequence[str], run_script: ScriptRunner) -> int:
    """Explain a script, and return the exit status. The script's own errors reach the caller."""
    options = _options(argv)
    os.environ.setdefault("MPLBACKEND", "Agg")  # a plot's window would hold the script up
    observer, encoding = Observer(options.script, options.steps), sys.stdout.encoding
    _watch(observer, run_script, options.args)
    if observer.run is None:
        print(
            "minigrad explain: the script ran no graph, so there is nothing to show. "
            "For eager code, call minigrad.explain.tape.",
            file=sys.stderr,
        )
        return 1
    findings = Findings(observer.findings(), ALL_CLEAR)
    text, notes = page(observer, findings, options.skip_pass)
    options.output.write_text(text, encoding="utf-8")
    # The script may have pointed sys.stdout at a log of its own, and its lines be in any language.
    with suppress(AttributeError, ValueError):
        sys.stdout.flush()
    with open(1, "w", encoding=encoding, errors="backslashreplace", closefd=False) as out:
        print("", findings, *notes, f"The page is in {options.output}", sep="\n", file=out)
    return 0


def _watch(observer: Observer, run_script: ScriptRunner, args: Sequence[str]) -> None:
    """Run the script until the observer stops it. How its clean-up then fails is no matter."""
    try:
        with observer.watching():
            run_script(observer.script, args)
    except SystemExit as stop:
        if observer.steps_left and (stop.code or observer.run is None):
            raise
    except Exception as error:
        if observer.steps_left:
            _drop_own_frames(error.__traceback__)
            raise


def _drop_own_frames(entry: TracebackType | None) -> None:
    """So that the script's traceback reads as it would if nothing were watching."""
    while entry is not None and entry.tb_next is not None:
        if entry.tb_next.tb_frame.f_code.co_filename.startswith(_HERE):
            entry.tb_next = entry.tb_next.tb_next
        else:
            entry = entry.tb_next


def _options(argv: Sequence[str]) -> argparse.Namespace:
    """The options, checked, with whole paths: the script may change the working folder."""
    parser = _parser()
    options = parser.parse_args(argv)
    output = Path(options.output or f"{Path(options.script).stem}.explained.html").absolute()
    if not os.path.isfile(options.script):
        parser.error(f"there is no file {options.script!r}")
    if options.script.endswith(".ipynb"):  # its JSON would pass for Python, and do nothing
        parser.error("in a notebook, call tf.explain.stages or tf.explain.diagnose")
    if output.suffix != ".html" or output.is_dir() or not output.parent.is_dir():
        parser.error(f"--output must name an .html file in a folder that exists, not {output}")
    if not may_replace(output, PAGE_START):
        parser.error(f"{output} is not a page that this command wrote: give another --output")
    if options.steps < 1:
        parser.error(f"--steps must be at least 1, not {options.steps}")
    options.script, options.output = os.path.abspath(options.script), output
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minigrad explain",
        description="Run a script up to its first training step, and write one HTML page with "
        "the script, its graph and the generated code side by side.",
        epilog="Options go before the script. All that follows its name is the script's own.",
    )
    add = parser.add_argument
    add("-o", "--output", metavar="PAGE", help="where to write it (SCRIPT.explained.html)")
    add("--steps", type=int, default=1, metavar="N", help="watch N training steps for trouble")
    add("--skip-pass", action="append", choices=OPTIONAL_PASSES, metavar="PASS", help="%(choices)s")
    add("script", help="a Python file that imports tensorflow or minigrad")
    add("args", nargs=argparse.REMAINDER, help="the script's own arguments").required = False
    return parser
