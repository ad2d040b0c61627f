"""The page for a script: its facts as JSON, inside the HTML, CSS and script of `assets/`."""

from __future__ import annotations

import json
import linecache
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from minigrad.core.errors import OpError
from minigrad.core.tensor import Line, Operation
from minigrad.explain import listings
from minigrad.explain.findings import Findings
from minigrad.explain.lookup import describe
from minigrad.explain.observer import Observer
from minigrad.explain.pictures import LEGIBLE_NODES, CannotDraw, Picture
from minigrad.explain.report import preview
from minigrad.explain.run import Run
from minigrad.explain.staging import NOT_COMPILED
from minigrad.explain.timing import profile

_ASSETS = Path(__file__).parent / "assets"
PAGE_START = "<!doctype html>\n<!-- Written by minigrad explain. -->"
_MOST_OPS_PASS_BY_PASS = 3000
_VIEWS: dict[str, int | str] = {
    "best fit": "auto",
    "outer scopes": 0,
    "inner scopes": 3,
    "script lines": "lines",
    "every op": "nothing",
}


def page(
    observer: Observer, findings: Findings, skip_passes: Collection[str] | None
) -> tuple[str, list[str]]:
    """The page's text, and notes on what it had to leave out."""
    assert observer.run is not None
    facts = _Facts(observer, observer.run)
    data = {
        "ops": list(facts.ops()),
        "runLines": facts.lines(observer.run_lines),
        "hasTrained": observer.has_trained,
        "views": list(facts.views()),
        "versions": list(facts.versions(skip_passes)),
        "types": {op.type: describe(op.op_def).text(None) for op in facts.one_of_each_type()},
        "findings": [
            {
                "title": x.title,
                "text": x.text(None).partition("\n")[2],
                "op": facts.number.get(x.op),
                "lines": facts.lines([x.line] if x.line else []),
            }
            for x in findings
        ],
        "allClear": findings.title,
        "files": [
            {"name": os.path.basename(file), "text": "".join(linecache.getlines(file))}
            for file in facts.files
        ],
        "notes": facts.notes,
    }
    html, style, script = (
        (_ASSETS / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    # With no < in it, nothing in the data can end its <script> element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    title = escape(os.path.basename(observer.script)).encode(errors="replace").decode()
    filled = Template(html).substitute(title=title, style=style, script=script, data=text)
    return filled, list(facts.notes.values())


class _Facts:
    """In the JSON an op is known by its number, and a line as [the file's number, its own]."""

    def __init__(self, observer: Observer, run: Run) -> None:
        self.run, self.lines_of = run, observer.lines_of
        self.built = run.graph.get_operations()
        self.number: dict[Operation | None, int] = {op: i for i, op in enumerate(self.built)}
        self.files = {observer.script: 0}
        self.notes: dict[str, str] = {}

    def lines(self, lines: list[Line]) -> list[tuple[int, int]]:
        return [(self.files.setdefault(x.file, len(self.files)), x.number) for x in lines]

    def one_of_each_type(self) -> Collection[Operation]:
        return {op.type: op for op in self.built}.values()

    def ops(self) -> Iterator[dict[str, Any]]:
        run = self.run
        values, seconds = run.values, {}
        with suppress(OpError):  # the values so far are still worth seeing
            if not run.has_side_effects:
                seconds = profile(run.fetches, run.feeds, run.session, runs=5).seconds
            run.interpret()
        for op in self.built:
            lines, forward = list(self.lines_of.get(op, [])), op.forward
            while forward is not None:  # a gradient's op belongs first to what it differentiates
                lines, forward = self.lines_of.get(forward, []) + lines, forward.forward
            yield {
                "name": op.name,
                "type": op.type,
                "role": run.roles.get(op, "pruned"),
                "shape": run.shape_of(op),
                "value": "; ".join(preview(values[y].known) for y in op.outputs if y in values),
                "time": round(seconds.get(op, 0) * 1e6, 1),
                "forward": self.number.get(op.forward),
                "lines": self.lines(lines),
            }

    def views(self) -> Iterator[dict[str, Any]]:
        """The picture at its best fold, then at the others that show something else."""
        sizes: set[int] = set()
        for name, fold in _VIEWS.items():
            picture = Picture(self.run, fold)
            if len(picture.nodes) in sizes or (sizes and len(picture.nodes) > 2 * LEGIBLE_NODES):
                continue
            sizes.add(len(picture.nodes))
            nodes = {node.id: [self.number[op] for op in node.ops] for node in picture.nodes}
            try:
                yield {"name": name, "svg": picture.svg, "nodes": nodes}
            except CannotDraw as error:
                if fold == "auto":
                    self.notes["graph"] = str(error)
                return

    def versions(self, skip_passes: Collection[str] | None) -> Iterator[dict[str, Any]]:
        if not self.run.is_compiled:
            self.notes["code"] = NOT_COMPILED
            return
        if len(self.run.ops) <= _MOST_OPS_PASS_BY_PASS:
            versions = listings.versions(self.run, skip_passes)
        else:
            why = f"Above {_MOST_OPS_PASS_BY_PASS} ops, the passes are not shown one by one."
            self.notes["code"] = why
            versions = [listings.version("all passes", why, self.run.plan(skip_passes).source)]
        last = versions[0].statements
        for version in versions:
            code = version.statements or last
            rows = [
                (mark, x.text, self.number.get(x.op or self._variable_in(x.text)), x.shape)
                for mark, x in listings.changes(last, code)
            ]
            yield {
                "name": version.name,
                "purpose": version.purpose,
                "isSkipped": not version.statements,
                "size": version.size,
                "rows": rows,
                "constants": version.constants,
            }
            last = code

    def _variable_in(self, text: str) -> Operation | None:
        """A load or a store makes no call, but it names its variable."""
        found = re.search(r"variables\['(.*?)'\]", text)
        return None if found is None else self.run.graph.get_operation_by_name(found[1])
