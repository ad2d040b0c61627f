"""Seeing inside minigrad: one call for each question. docs/explain.md shows them all.

The answers come from the scheduler, compiler, interpreter and backward walk themselves, run in a
copy of the session, so asking changes no variable and no random stream. Start at `run.py`.
"""

from minigrad.explain.diagnoses import broadcasts, diagnose, growth
from minigrad.explain.exporting import export
from minigrad.explain.lookup import op
from minigrad.explain.no_gradient import why_none
from minigrad.explain.non_finite import why_nan
from minigrad.explain.pictures import draw
from minigrad.explain.staging import stages, tape
from minigrad.explain.timing import profile, trace

__all__ = [
    "stages",
    "tape",
    "export",
    "trace",
    "profile",
    "diagnose",
    "why_nan",
    "why_none",
    "broadcasts",
    "growth",
    "op",
    "draw",
]
