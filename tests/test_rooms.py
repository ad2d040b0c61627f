"""Each folder of the package imports only from those before it."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "minigrad"
FLOORS = [
    ["core"],
    ["ops"],
    ["autodiff", "variables"],
    ["runtime"],
    ["control", "eager"],
    ["checks"],
    ["formats"],
    ["nn", "layers", "train", "summary"],
    ["explain"],
    ["compat"],
]
FLOOR_OF = {room: floor for floor, rooms in enumerate(FLOORS) for room in rooms}


def imports_in(room):
    for file in (PACKAGE / room).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file.name, f"{node.module}.{alias.name}") for alias in node.names)


def test_every_room_has_a_floor():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(FLOOR_OF)


@pytest.mark.parametrize("room", FLOOR_OF)
def test_room_imports_nothing_later(room):
    top = len(FLOORS) - 1  # the package's own namespace gathers everything
    later = [
        (file, name)
        for file, name in imports_in(room)
        if name.partition(".")[0] == "minigrad"
        and FLOOR_OF.get(name.partition(".")[2].partition(".")[0], top) > FLOOR_OF[room]
    ]
    assert later == []


@pytest.mark.parametrize("room", FLOOR_OF)
def test_numpy_is_the_only_library(room):
    libraries = {name.partition(".")[0] for _, name in imports_in(room)}
    assert libraries - sys.stdlib_module_names <= {"numpy", "minigrad"}
