"""Writes the figures into docs/performance.md, and draws its chart."""

import os
import platform
import re
from collections.abc import Mapping
from importlib.metadata import packages_distributions, version
from pathlib import Path

from benchmarks.harness import ROOT, BenchmarkError
from benchmarks.sides import PEERS
from benchmarks.table import Table, figure

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "images" / "benchmark.png"


def publish(section: str, table: Table, measured_on: str) -> None:
    page = PAGE.read_text(encoding="utf-8")
    page = with_block(with_block(page, section, table.markdown()), "machine", measured_on)
    PAGE.write_text(page, encoding="utf-8")
    if table.speedups:
        draw(table.speedups, CHART)


def with_block(page: str, name: str, text: str) -> str:
    """The page with `text` between the markers `<!-- name -->` and `<!-- /name -->`."""
    before, opening, rest = page.partition(f"<!-- {name} -->")
    _old, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        raise BenchmarkError(f"The page lacks the markers <!-- {name} --> and <!-- /{name} -->.")
    return f"{before}{opening}\n\n{text}\n\n{closing}{after}"


def machine() -> str:
    """Ask before measuring, so that the load is that of other programs."""
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    distributions = packages_distributions()
    libraries = {"numpy": "NumPy", **PEERS}
    versions = [f"{title} {version(distributions[name][0])}" for name, title in libraries.items()]
    return (
        f"Measured on {os.cpu_count()} cores ({' '.join([*processor[:1], platform.machine()])}), "
        f"with {platform.system()} and Python {platform.python_version()}.\n"
        f"{', '.join(versions)}.\n"
        f"The load average before the run was {os.getloadavg()[0]:.1f}."
    )


def draw(speedups: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """A bar for each model and peer, on a log scale, so that a loss is as long as a like win."""
    from matplotlib.figure import Figure

    chart = Figure(figsize=(8.5, 1.3 + 0.68 * len(speedups)), layout="constrained")
    axes = chart.add_subplot()
    peers = list(dict.fromkeys(peer for row in speedups.values() for peer in row))
    height = 0.84 / len(peers)
    for index, peer in enumerate(peers):
        rows = {y: row[peer] for y, row in enumerate(speedups.values()) if peer in row}
        places = [y - 0.42 + (index + 0.5) * height for y in rows]
        bars = axes.barh(places, [value - 1 for value in rows.values()], height, left=1, label=peer)
        axes.bar_label(bars, [figure(value, "x") for value in rows.values()], padding=3, size=8)
    values = [value for row in speedups.values() for value in row.values()]
    left, right = min(0.5, *values) / 2, max(2, *values) * 2
    axes.set(xscale="log", xlim=(left, right), ylim=(len(speedups) - 0.5, -0.5))
    axes.axvspan(left, 1, color="0.92", zorder=0)
    axes.axvline(1, color="black", linewidth=1)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(
        range(len(speedups)), [title.replace(", batch", ",\nbatch") for title in speedups]
    )
    axes.set_title("A training step: each peer's time over minigrad's")
    axes.set_xlabel("Left of the line minigrad is slower; right of it, faster")
    axes.legend(loc="lower right")
    chart.savefig(path, dpi=100)
