"""The command `minigrad explain script.py`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from minigrad.explain.diagnoses import ALL_CLEAR
from minigrad.explain.findings import Findings
from minigrad.explain.observer import Enough, Observer
from minigrad.explain.page import page
from minigrad.runtime.compiler.passes import OPTIONAL_PASSES


def main(argv: Sequence[str], run_script: Callable[[str, Sequence[str]], None]) -> int:
    """Explain a script, and return the exit status. The script's own errors reach the caller."""
    parser = _parser()
    options = parser.parse_args(argv)
    script = os.path.abspath(options.script)  # the script may change the working folder
    output = Path(options.output or f"{Path(script).stem}.explained.html").absolute()
    if not os.path.isfile(script):
        parser.error(f"there is no file {options.script!r}")
    if output.suffix != ".html" or output.is_dir() or not output.parent.is_dir():
        parser.error(f"--output must name an .html file in a folder that exists, not {output}")
    if options.steps < 1:
        parser.error(f"--steps must be at least 1, not {options.steps}")
    os.environ.setdefault("MPLBACKEND", "Agg")  # a plot's window would hold the script up
    observer = Observer(script, options.steps)
    try:
        with suppress(Enough), observer.watching():
            run_script(script, options.args)
    except SystemExit as stop:
        if stop.code or observer.run is None:
            raise
    if observer.run is None:
        print(
            "minigrad explain: the script ran no graph, so there is nothing to show. "
            "For eager code, call minigrad.explain.tape.",
            file=sys.stderr,
        )
        return 1
    findings = Findings(observer.findings(), ALL_CLEAR)
    text, notes = page(observer, findings, options.skip_pass)
    output.write_text(text, encoding="utf-8")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a script's line may be in any language
        sys.stdout.reconfigure(errors="backslashreplace")
    print("", findings, *notes, f"The page is in {output}", sep="\n")
    return 0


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
