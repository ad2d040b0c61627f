"""What every demo promises on its command line."""

import struct
from pathlib import Path

import pytest

SHORT_RUNS = {
    "least_squares": "--epochs 2",
    "linear_system": "--steps 20",
    "boston_univariate": "--epochs 1",
    "boston_multivariate": "--steps 20",
    "line_fit": "--steps 20",
    "quadratic_nn": "--steps 20",
    "three_ways": "--steps 20",
}
every_demo = pytest.mark.parametrize("name", SHORT_RUNS)


@every_demo
def test_help(demo, capsys, name):
    with pytest.raises(SystemExit, match="0"):
        demo(f"{name} --help")
    assert {"--seed", "--rate", "--show"} <= set(capsys.readouterr().out.split())


@every_demo
def test_a_plot_is_saved_where_it_says(demo, name):
    pytest.importorskip("matplotlib")
    run = demo(f"{name} {SHORT_RUNS[name]} --output new/folder", matplotlib=True)
    path = Path(run.printed.rpartition("The plot is in ")[2].strip())
    assert path == Path("new/folder") / f"{name}.png"
    assert path.read_bytes().startswith(b"\x89PNG")


def test_only_show_opens_a_window(demo, monkeypatch):
    windows = []
    monkeypatch.setattr(pytest.importorskip("matplotlib.pyplot"), "show", lambda: windows.append(1))
    demo("linear_system --steps 2", matplotlib=True)
    assert not windows
    demo("linear_system --steps 2 --show", matplotlib=True)
    assert windows


@every_demo
def test_without_matplotlib_it_says_how_to_get_plots(demo, name):
    assert demo(f"{name} {SHORT_RUNS[name]}").printed.endswith("pip install matplotlib\n")


@every_demo
def test_the_seed_decides_the_result(demo, name):
    def result(seed):
        run = demo(f"{name} {SHORT_RUNS[name]} --seed {seed}")
        return run.losses if name == "three_ways" else run.printed  # that one prints times

    assert result(1) == result(1) != result(2)


@pytest.mark.parametrize("name", [name for name in SHORT_RUNS if name != "linear_system"])
def test_divergence_is_reported(demo, name):
    with pytest.raises(SystemExit, match="diverged: try a lower --rate"):
        demo(f"{name} {SHORT_RUNS[name]} --rate 1e9")
    assert not Path("linear_regression").exists()


@pytest.mark.parametrize("command", ["line_fit --rate 0.85", "least_squares --epochs 1 --rate 1"])
def test_divergence_is_reported_before_it_overflows(demo, command):
    with pytest.raises(SystemExit, match="diverged"):
        demo(command)


def test_a_diverged_model_does_not_replace_a_good_checkpoint(demo):
    demo("boston_multivariate --steps 100 --rate 0.1")
    saved = Path("linear_regression/model.ckpt.data-00000-of-00001")
    good = saved.read_bytes()
    with pytest.raises(SystemExit, match="diverged"):
        demo("boston_multivariate --steps 100 --rate 0.2")
    assert saved.read_bytes() == good


def test_starting_at_the_answer_is_not_divergence(demo):
    assert demo("line_fit --start 0.1 0.3").slope == pytest.approx(0.1, abs=1e-6)


def test_dead_units_are_pointed_out(demo):
    assert "The fit is flat" in demo("quadratic_nn --hidden 100").printed
    assert "The fit is flat" not in demo("quadratic_nn").printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--steps 0", "--steps: must be at least 1"),
        ("--points 2.5", "--points: invalid count value"),
        ("--rate -1", "--rate: must be a positive number"),
        ("--rate nan", "--rate: must be a positive number"),
        ("--seed -1", "--seed: must be from 0"),
        ("--start 1 inf", "--start: must be a number from"),
        ("--start 1e39 0", "--start: must be a number from"),
        ("--output file/plots", "--output: file is not a folder"),
    ],
)
def test_bad_values_are_refused(demo, capsys, arguments, message):
    Path("file").touch()
    with pytest.raises(SystemExit, match="2"):
        demo(f"line_fit {arguments}")
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--batch 11", "more than the 10 training images"), ("--batch 5 --rate 1e30", "diverged")],
)
def test_mnist_stops_rather_than_print_nonsense(demo, capsys, arguments, message):
    for part in ("train", "t10k"):
        images = struct.pack(">4i", 2051, 10, 28, 28) + bytes(range(196)) * 40
        Path(f"{part}-images-idx3-ubyte").write_bytes(images)
        Path(f"{part}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2i", 2049, 10) + bytes(range(10))
        )
    with pytest.raises(SystemExit) as stop:
        demo(f"mnist --data . --model mlp --steps 5 {arguments}")
    assert message in f"{stop.value} {capsys.readouterr().err}"
