"""The examples in the README and in docs/ run, and print what the page says.

A page's `python` blocks run in order, in one namespace and an empty folder; the tour's chapters
count as one page. A `text` block right after one is its output, where `...` stands for anything.
"""

import doctest
import linecache
import re
from pathlib import Path

import pytest

import minigrad as tf

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PROGRAMS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "docs/tour"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\s*^```text\n(.*?)^```$)?", re.M | re.S)


def examples_in(page):
    files = sorted(page.glob("*.md")) if page.is_dir() else [page]
    return [found for file in files for found in EXAMPLE.finditer(file.read_text(encoding="utf-8"))]


def says(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


@pytest.mark.parametrize("page", list(filter(examples_in, PROGRAMS)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    try:
        for number, example in enumerate(examples_in(page), 1):
            code, shown = example.groups()
            name = f"{page.stem}_{number}.py"
            linecache.cache[name] = (len(code), None, code.splitlines(True), name)
            exec(compile(code, name, "exec"), namespace)
            printed = capsys.readouterr().out
            assert shown is None or says(shown, printed), f"{code}\nprinted\n\n{printed}"
    finally:
        while (session := tf.get_default_session()) is not None:  # an InteractiveSession
            session.close()
        tf.disable_eager_execution()


def test_other_output_is_noticed():
    assert says("loss 0.0...\n", "loss 0.003\n")
    assert not says("loss 0.0...\n", "loss 0.3\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    targets = re.findall(r"\]\(([^)#\s]+)", prose) + re.findall(r'src="([^"]+)"', prose)
    assert [t for t in targets if "://" not in t and not (page.parent / t).exists()] == []
