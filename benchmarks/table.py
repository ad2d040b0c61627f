"""A section's result: rows of figures, each with its target, as Markdown."""

import math
from collections.abc import Sequence

ABSENT = "-"
MET, MISSED = "yes", "**NO**"
VERDICT = ("Ratio", "Target", "Met")


class Table:
    def __init__(self, *columns: str) -> None:
        self.columns = columns
        self.rows: list[Sequence[str]] = []
        self.notes: list[str] = []  # sentences that follow the table
        self.speedups: dict[str, dict[str, float]] = {}  # for the chart, by row and peer

    def add(self, *cells: str | float | None) -> None:
        self.rows.append([cell if isinstance(cell, str) else figure(cell) for cell in cells])

    def markdown(self) -> str:
        widths = [max(3, *map(len, cells)) for cells in zip(self.columns, *self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = []
        for first, *others in [self.columns, rule, *self.rows]:
            cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n\n".join(["\n".join(lines), *self.notes])


def figure(value: float | None, unit: str = "") -> str:
    """Three significant digits, with no exponent."""
    if value is None:
        return ABSENT
    rounded = float(f"{value:.3g}")
    decimals = max(0, 2 - math.floor(math.log10(abs(rounded)))) if rounded else 0
    return f"{rounded:,.{decimals}f}{unit}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 1e-3:
        return figure(seconds * 1e6, " µs")
    return figure(seconds * 1e3, " ms") if seconds < 1 else figure(seconds, " s")


def ratio(above: float | None, below: float | None) -> float | None:
    return None if above is None or below is None else above / below


def at_least(value: float | None, target: float, unit: str = "x") -> tuple[str, str, str]:
    """The three cells under VERDICT. The value is None when a peer is absent."""
    met = ABSENT if value is None else MET if value >= target else MISSED
    return figure(value, unit), f"≥ {target:g}{unit}", met


def at_most(value: float | None, target: float, unit: str = "x") -> tuple[str, str, str]:
    met = ABSENT if value is None else MET if value <= target else MISSED
    return figure(value, unit), f"≤ {target:g}{unit}", met
