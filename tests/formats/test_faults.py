"""Crashes, full disks and damaged files."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minigrad as tf
from minigrad.formats import table
from minigrad.formats.messages import BundleEntryProto
from minigrad.formats.show import describe
from minigrad.formats.tensors import shape_proto

HERE = Path(__file__).parent
DATA = "m.data-00000-of-00001"


class Model:
    """Two variables that are always saved with equal elements."""

    def __init__(self):
        self.variables = [tf.Variable([0.0] * 3, name="first"), tf.Variable([0] * 80, name="last")]
        self.saver, self.sess = tf.train.Saver(max_to_keep=1), tf.Session()

    def set(self, number):
        self.sess.load({v: np.full(v.shape.as_list(), number) for v in self.variables})

    def get(self):
        (number,) = np.unique(np.concatenate(self.sess.run(self.variables)))
        return number

    def save(self, number, path="run/m", step=None):
        self.set(number)
        return self.saver.save(self.sess, path, step)

    def restored(self, path):
        self.saver.restore(self.sess, path)
        return self.get()


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # hundreds of saves need not wait for the disk
    return Model()


@contextmanager
def at_each_change(hook, has_links):
    """Call `hook(function_name)` before and after each thing that a save does to its folder."""

    def no_link(*_):
        raise OSError(errno.EPERM, "this file system has no links")

    def hooked(name, function):
        def call(*args):
            hook(name)
            function(*args)
            hook(f"after {name}")

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in "fsync", "replace", "remove", "link":
            is_missing = name == "link" and not has_links
            patch.setattr(os, name, no_link if is_missing else hooked(name, getattr(os, name)))
        yield


every_way_to_save = pytest.mark.parametrize(
    "step, has_links", [(2, True), (None, True), (None, False)]
)


@every_way_to_save
def test_a_save_can_stop_at_any_point(model, step, has_links):
    model.save(1)
    moments = []
    with at_each_change(
        lambda _: moments.append(shutil.copytree("run", f"at_{len(moments)}")), has_links
    ):
        model.save(2, step=step)
    found = [model.restored(tf.train.latest_checkpoint(moment)) for moment in moments]
    assert found == sorted(found) and (found[0], found[-1]) == (1, 2)
    for moment in moments:  # and the next run saves over what was left
        assert model.restored(model.save(3, f"{moment}/m")) == 3
        assert [path.name for path in Path(moment).glob("m.data*")] == [DATA]


@every_way_to_save
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_save_can_fail_at_any_point(model, step, has_links, fault):
    for point in itertools.count():
        shutil.rmtree("run", ignore_errors=True)
        model.save(1)
        countdown = iter(range(point, -1000, -1))

        def fail(name, countdown=countdown):
            may_fail = isinstance(fault, KeyboardInterrupt) or name in ("fsync", "replace")
            if may_fail and next(countdown) == 0:
                raise fault

        try:
            with at_each_change(fail, has_links):
                model.save(2, step=step)
            break
        except (tf.errors.ResourceExhaustedError, KeyboardInterrupt):
            assert model.restored("run") in (1, 2)
            assert not list(Path("run").glob("*.tmp"))
    assert point > 5


@contextmanager
def files_limited_to(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_write_that_runs_out_of_room(model):
    model.save(1)
    before = sorted(os.listdir("run"))
    with files_limited_to(100), pytest.raises(tf.errors.ResourceExhaustedError, match=r"m\.data"):
        model.saver.save(model.sess, "run/m", write_meta_graph=False)
    assert (sorted(os.listdir("run")), model.restored("run")) == (before, 1)


def test_an_event_that_runs_out_of_room_spoils_no_later_one(tmp_path):
    writer = tf.summary.FileWriter(tmp_path)
    with files_limited_to(50), pytest.raises(tf.errors.ResourceExhaustedError):
        writer.add_summary(tf.Summary(), 1)
    writer.add_summary(tf.Summary(), 2)
    assert [event.step for event in tf.train.summary_iterator(*tmp_path.iterdir())] == [0, 2]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_200_kills_lose_nothing(tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(HERE.parent.parent), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, HERE / "kills.py", tmp_path, "200"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.stdout.startswith("200 kills lost nothing"), done.stderr


@pytest.mark.parametrize("name", ["m.index", DATA])
def test_every_flipped_bit_and_every_cut_is_noticed(model, name):
    model.save(1, "m")
    model.set(9)
    whole = Path(name).read_bytes()
    for at in range(len(whole)):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]
        culprit = "" if name != DATA else "'first' from " if at < 12 else "'last' from "
        for damaged in flipped, whole[:at]:
            Path(name).write_bytes(damaged)
            with pytest.raises(tf.errors.DataLossError, match=culprit + name):
                model.restored("m")
    assert model.get() == 9


@pytest.mark.parametrize(
    "spoil, kind, complaint",
    [
        (lambda: os.remove(DATA), tf.errors.NotFoundError, f"'first' from {DATA}"),
        (
            lambda: os.truncate(DATA, 20),
            tf.errors.OutOfRangeError,
            f"'last' from {DATA}.*cut short",
        ),
        (lambda: tf.Variable(0, name="lest"), tf.errors.NotFoundError, r"lest .*m\.index.*'last'"),
    ],
)
def test_a_failed_restore_changes_nothing(model, spoil, kind, complaint):
    model.save(1, "m")
    model.set(9)
    spoil()
    with pytest.raises(kind, match=complaint):
        tf.train.Saver().restore(model.sess, "m")
    assert model.get() == 9


@pytest.mark.parametrize("value", [[0] * 81, [0.0] * 80])
def test_another_shape_or_dtype_changes_nothing(model, value):
    model.save(1, "m")
    model.set(9)
    saver = tf.train.Saver({"first": model.variables[0], "last": tf.Variable(value)})
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'last' from m\.index.*int32 \(80,"):
        saver.restore(model.sess, "m")
    assert model.get() == 9


@pytest.mark.parametrize("dtype, size", [(1, 4 * 2**50), (1, 12), (7, 12)])
def test_an_index_cannot_claim_memory(model, dtype, size):
    model.save(1, "m")
    rows = table.decode(Path("m.index").read_bytes())
    entry = BundleEntryProto(dtype=dtype, shape=shape_proto((2**50,)), size=size)
    Path("m.index").write_bytes(table.encode({**rows, b"first": entry.SerializeToString()}))
    with pytest.raises(tf.errors.DataLossError, match="'first'"):
        tf.train.load_variable("m", "first")


# Damage at random: whatever happens must be a success, or one of these.

CLEAR = (tf.errors.OpError, ValueError)
FIXTURES = HERE / "from_tensorflow"
EXAMPLES = int(os.environ.get("MINIGRAD_MUTATIONS", 40))
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=2)), min_size=1)


def mutated(data, edits):
    for place, dropped, added in edits[:3]:
        at = int(place * 7919 * len(data)) % max(1, len(data))
        data = data[:at] + added + data[at + (len(added) if dropped == 2 else dropped) :]
    return data


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return shutil.copytree(FIXTURES, tmp_path_factory.mktemp("mutated"), dirs_exist_ok=True)


@pytest.mark.filterwarnings("ignore:The latest checkpoint")
@pytest.mark.parametrize(
    "name",
    [
        "quadratic/checkpoint",
        "quadratic/frozen.pbtxt",
        "cnn/frozen.pb",
        "branching.meta",
        "kinds.data-00000-of-00001",
        "log/events.out.tfevents.0",
    ],
)
@settings(max_examples=EXAMPLES)
@given(edits)
def test_mutated_files(scratch, name, edits):
    (scratch / name).write_bytes(mutated((FIXTURES / name).read_bytes(), edits))
    with suppress(*CLEAR):
        describe(scratch / name)
    if name.endswith(".meta"):
        with suppress(*CLEAR), tf.Graph().as_default():
            tf.train.import_meta_graph(scratch / name)


@pytest.mark.parametrize("name", ["kinds.index", "sharded/model.index"])
@settings(max_examples=EXAMPLES)
@given(st.integers(0, 99), edits)
def test_mutated_entries_with_sound_checksums(scratch, name, row, edits):
    shutil.copy(FIXTURES / "kinds.data-00000-of-00001", scratch)
    rows = table.decode((FIXTURES / name).read_bytes())
    key = list(rows)[row % len(rows)]
    (scratch / name).write_bytes(table.encode({**rows, key: mutated(rows[key], edits)}))
    with suppress(*CLEAR):
        describe(scratch / name)


@settings(max_examples=EXAMPLES)
@given(st.randoms(use_true_random=False), st.sampled_from(["cnn/model-5.meta", "branching.meta"]))
def test_well_formed_graphs_that_make_no_sense(random, name):
    """One node gets another's op, input or attribute, or loses one."""
    meta = tf.MetaGraphDef.FromString((FIXTURES / name).read_bytes())
    node, other = (random.choice(meta.graph_def.node) for _ in range(2))
    key, inputs = random.choice(["T", *node.attr]), [other.name, *node.input]
    random.choice(
        [
            lambda: setattr(node, "op", other.op),
            lambda: setattr(
                node, "input", random.sample(inputs, random.randrange(len(inputs) + 1))
            ),
            lambda: node.attr.pop(key, None),
            lambda: node.attr[key].CopyFrom(random.choice([*other.attr.values(), tf.AttrValue()])),
        ]
    )()
    with suppress(*CLEAR), tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(meta)
        sess.run([v.initializer for v in tf.global_variables()])
        sess.run(node.name)
