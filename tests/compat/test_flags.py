import sys

import pytest

from minigrad.compat import app, flags


@pytest.fixture
def values(monkeypatch):
    values = flags.FlagValues()
    monkeypatch.setattr(app, "FLAGS", values)
    monkeypatch.setattr(sys, "argv", ["script.py"])
    flags.DEFINE_integer("steps", 10, "100% of them", 1, 99, flag_values=values, short_name="s")
    flags.DEFINE_float("rate", 1, "", flag_values=values)
    flags.DEFINE_bool("train", True, "", flag_values=values)
    flags.DEFINE_string("note", None, "", flag_values=values)
    flags.DEFINE_enum("model", "mlp", ["mlp", "cnn"], "", flag_values=values)
    flags.DEFINE_list("sizes", "1, 2", "", flag_values=values)
    return values


DEFAULTS = {"steps": 10, "rate": 1.0, "train": True, "note": None, "model": "mlp"}
DEFAULTS["sizes"] = ["1", "2"]


@pytest.mark.parametrize(
    "line, changed, rest",
    [
        ("", {}, ""),
        ("--steps=3 --rate 0.5", {"steps": 3, "rate": 0.5}, ""),
        ("-steps 3 -s=4", {"steps": 4}, ""),
        ("--rate -1e-3", {"rate": -0.001}, ""),
        ("--notrain file", {"train": False}, "file"),
        ("--train=False", {"train": False}, ""),
        ("--notrain --train false", {}, "false"),  # a switch takes no separate value
        ("--note a=b --model=cnn --sizes=", {"note": "a=b", "model": "cnn", "sizes": []}, ""),
        ("--note=", {"note": ""}, ""),
        ("--step=3 -f kernel.json steps train", {}, "--step=3 -f kernel.json steps train"),
        ("a -- --steps=3", {}, "a --steps=3"),
    ],
)
def test_command_lines(values, line, changed, rest):
    assert values(["x", *line.split()], known_only=True) == ["x", *rest.split()]
    assert values.flag_values_dict() == DEFAULTS | changed


@pytest.mark.parametrize(
    "line, message",
    [
        ("--steps=1.5", "--steps: invalid literal"),
        ("--steps=0", "0 is less than 1"),
        ("--steps=100", "100 is more than 99"),
        ("--steps", "expected one argument"),
        ("--train=maybe", "neither true nor false"),
        ("--model=rnn", "not one of mlp, cnn"),
        ("--step=3", "there is no flag --step=3"),
    ],
)
def test_bad_command_lines(values, line, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        values(["x", line])
    assert message in capsys.readouterr().err


def test_the_first_read_parses(values):
    sys.argv += ["--steps=3"]
    assert not values.is_parsed()
    assert (values.steps, values["steps"].default, type(values.rate)) == (3, 10, float)
    values.steps = 4
    assert getattr(values, "__flags")["steps"].value == values.steps == 4


def test_names(values):
    with pytest.raises(flags.DuplicateFlagError):
        flags.DEFINE_string("note", "", "", flag_values=values)
    del values.note
    with pytest.raises(AttributeError, match="note"):
        values.note = "x"
    assert "steps" in values and "note" not in values


def test_a_required_flag(values, capsys):
    flags.mark_flags_as_required(["note"], values)
    with pytest.raises(SystemExit):
        values(["x"])
    assert "--note is required" in capsys.readouterr().err


def test_app_run_exits_with_what_main_returns(values):
    with pytest.raises(SystemExit) as stop:
        app.run(lambda argv: (argv, values.steps), ["x", "--steps", "2", "file"])
    assert stop.value.code == (["x", "file"], 2)


def test_help(values, capsys):
    with pytest.raises(SystemExit) as stop:
        app.run(pytest.fail, ["x", "--help"])
    assert not stop.value.code
    assert "100% of them (default: 10)" in capsys.readouterr().out
