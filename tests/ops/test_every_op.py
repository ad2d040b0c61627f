"""Every check in `checks.py` on every case in `cases/`.

To cover a new op, add a line to a table there, or a table of its own: a module with a list `CASES`.
`arguments.py` explains the words in those lines.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ops import checks
from ops.arguments import Example

from minigrad.core.registry import OPS

TABLES = [
    importlib.import_module(f"ops.cases.{path.stem}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.py"))
]
CASES = [case for table in TABLES for case in getattr(table, "CASES", [])]
TESTED_ELSEWHERE = {
    op_type: where
    for table in TABLES
    for op_type, where in getattr(table, "TESTED_ELSEWHERE", {}).items()
}

# For a deeper search: MINIGRAD_EXAMPLES=200 pytest tests/ops
EXAMPLES = int(os.environ.get("MINIGRAD_EXAMPLES", 4))

examples = st.builds(
    Example,
    sizes=st.tuples(*[st.sampled_from([2, 3, 1, 0])] * 5),
    rank=st.sampled_from([1, 2, 0]),
    known=st.sampled_from(["shapes", "ranks", "nothing"]),
    seed=st.integers(0, 999),
)


def on_examples(check):
    """Run `check` on the examples that matter most, and then on Hypothesis's own."""

    @settings(max_examples=EXAMPLES)
    @given(examples)
    @example(Example(sizes=(2, 3), known="ranks", seed=1))
    @example(Example(sizes=(0, 2), known="shapes", seed=2))  # empty
    @example(Example(sizes=(2, 0), known="nothing", seed=3))
    @example(Example(sizes=(1,), rank=0, seed=4))  # scalars
    @example(Example(sizes=(1,), rank=1, known="ranks", seed=0))  # one element, which broadcasts
    @example(Example(sizes=(2, 2, 1), rank=3, known="nothing", seed=5))
    def run(drawn):
        check(drawn)

    run()


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.op_type)


DIFFERENTIABLE = [case for case in CASES if callable(OPS[case.op_type].gradient)]


@each_of(DIFFERENTIABLE)
def test_gradient_in_a_graph(case):
    on_examples(lambda drawn: checks.check_gradient(case, drawn))


@each_of(DIFFERENTIABLE)
def test_gradient_on_a_tape(case):
    on_examples(lambda drawn: checks.check_gradient(case, drawn, tape=True))


@each_of(CASES)
def test_kernel_keeps_to_its_record(case):
    on_examples(lambda drawn: checks.check_kernel(case, drawn))


@each_of(CASES)
def test_executors_agree(case):
    on_examples(lambda drawn: checks.check_executors(case, drawn))


# A process of its own sees the ops of modules that load lazily, and none that other tests register.
LIST_THE_LIBRARY = """
import importlib, pkgutil, minigrad
for module in pkgutil.walk_packages(minigrad.__path__, "minigrad."):
    importlib.import_module(module.name)
print(*minigrad.core.registry.OPS)
"""


def test_every_op_of_the_library_has_a_case():
    library = subprocess.check_output([sys.executable, "-c", LIST_THE_LIBRARY], text=True).split()
    missing = checks.without_a_check(library, CASES, TESTED_ELSEWHERE)
    assert not missing, f"add a line for each of {missing} to a table in tests/ops/cases/"


@pytest.mark.parametrize("op_type", sorted({case.op_type for case in DIFFERENTIABLE}))
def test_the_cases_reach_the_gradient(op_type):
    checks.check_gradient_is_reached([case for case in CASES if case.op_type == op_type])


@each_of([case for case in CASES if not callable(OPS[case.op_type].gradient)])
def test_an_op_without_a_gradient_says_why(case):
    checks.check_reason(case)
