"""Time minigrad beside its peers, and print a table for each section.

A run with every peer and model, and without --quick, also rewrites its sections' figures in
docs/performance.md. To install the peers: python -m pip install -e ".[peers]"
"""

import argparse
import sys
import time
from importlib import import_module
from importlib.util import find_spec

from benchmarks import report
from benchmarks.harness import BenchmarkError, Settings
from benchmarks.models import CASES
from benchmarks.sides import PEERS
from benchmarks.table import MISSED, Table

# Each section's module, and the function in it that measures and makes the table.
SECTIONS = {
    "steps": ("steps", "step_table"),
    "models": ("steps", "other_models"),
    "eager": ("steps", "eager"),
    "startup": ("startup", "section"),
    "growth": ("growth", "section"),
    "memory": ("memory", "section"),
    "building": ("building", "section"),
    "primitives": ("primitives", "section"),
    "checkpoints": ("checkpoints", "section"),
}


def read_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument(
        "--models",
        nargs="+",
        choices=CASES,
        default=[],
        metavar="MODEL",
        help="for steps, models and eager, of %(choices)s (default: all)",
    )
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=PEERS,
        default=list(PEERS),
        metavar="PEER",
        help="of %(choices)s, or none (default: all)",
    )
    parser.add_argument("--quick", action="store_true", help="short, rough measurements")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]} (choose from {', '.join(SECTIONS)})")
    if not options.sections:
        options.sections = ["steps", "models", "eager"] if options.models else list(SECTIONS)
    return options


def main(arguments: list[str] | None = None) -> int:
    """The status is 1 if a measurement failed. A missed target is a result, not a failure."""
    options = read_options(arguments)
    peers = [peer for peer in PEERS if peer in options.peers and find_spec(peer)]
    if absent := [peer for peer in options.peers if peer not in peers]:
        print(f"Not installed, so skipped: {', '.join(absent)}.")
    settings = Settings(peers, options.models, options.quick)
    is_full = len(peers) == len(PEERS) and not options.models and not options.quick
    machine = report.machine() if is_full else ""
    missed, failed = 0, []
    for name in options.sections:
        print(f"\n## {name}\n", flush=True)
        module, function = SECTIONS[name]
        started = time.perf_counter()
        try:
            table: Table = getattr(import_module(f"benchmarks.{module}"), function)(settings)
        except BenchmarkError as error:
            print(error, file=sys.stderr)
            failed.append(name)
            continue
        text = table.markdown() if table.rows else "None of the chosen models is in this section."
        print(f"{text}\n\n({time.perf_counter() - started:.0f} s)", flush=True)
        missed += sum(MISSED in row for row in table.rows)
        if is_full:
            report.publish(name, table, machine)
    print(f"\nTargets missed: {missed}. Sections that failed: {', '.join(failed) or 'none'}.")
    if is_full:
        print(f"The figures are in {report.PAGE}")
    else:
        print("The docs were left alone: they take only full runs with every peer.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
