"""The benchmarks run and check their own results. No test here depends on a time."""

import pytest

from benchmarks import report, steps
from benchmarks.__main__ import SECTIONS, main
from benchmarks.harness import BenchmarkError, Settings, in_process
from benchmarks.table import MET, MISSED, at_least, at_most, duration, figure


def test_minigrad_runs_alone_and_leaves_the_docs(capsys):
    page = report.PAGE.read_bytes()
    assert main(["--quick", "--peers", "--models", "least_squares", "embedding"]) == 0
    printed = capsys.readouterr().out
    assert "| Least squares, one sample |" in printed
    assert "| Embedding 50,000x64, batch 128, SGD |" in printed
    assert "| ↳ traced" in printed
    assert report.PAGE.read_bytes() == page


def test_a_side_that_computes_something_else_fails_the_run(monkeypatch, capsys):
    def with_a_fault(function, way, name, seconds):
        last = 0.6 if way == "minigrad eager" else 0.5
        return {"losses": [1.0, last], "seconds": 1e-6, "last": last}

    monkeypatch.setattr(steps, "in_process", with_a_fault)
    assert main(["eager", "--peers", "--models", "boston"]) == 1
    assert "The losses of boston disagree" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("losses", "last", "message"),
    [([1.0, 0.999], 0.9, "moves too little"), ([1.0, 0.5], float("nan"), "diverged")],
)
def test_a_model_that_does_not_train_is_not_timed(monkeypatch, losses, last, message):
    result = {"losses": losses, "seconds": 1e-6, "last": last}
    monkeypatch.setattr(steps, "in_process", lambda *_: result)
    with pytest.raises(BenchmarkError, match=message):
        steps.microseconds("boston", ["minigrad"], Settings())


def test_an_error_in_a_process_is_passed_on():
    with pytest.raises(BenchmarkError, match="KeyError: 'no such model'"):
        in_process(steps.measure, "minigrad", "no such model", 0)


def test_verdicts():
    assert at_least(2.8, 2.8) == ("2.80x", "≥ 2.8x", MET)
    assert at_least(2.7, 2.8)[2] == at_most(1.3, 1.2)[2] == MISSED
    assert at_least(None, 2.8) == ("-", "≥ 2.8x", "-")
    assert [figure(x) for x in [0, 0.012345, 9.999, 42_840]] == ["0", "0.0123", "10.0", "42,800"]
    assert [duration(x) for x in [2e-6, 0.25, 3]] == ["2.00 µs", "250 ms", "3.00 s"]


@pytest.mark.parametrize("name", [*SECTIONS, "machine"])
def test_the_page_has_a_place_for_each_section(name):
    page = report.PAGE.read_text(encoding="utf-8")
    once = report.with_block(page, name, "first figures")
    assert "first figures" in once
    assert report.with_block(once, name, "second") == report.with_block(page, name, "second")
