"""`tf.train.Saver`, and the functions that find and read checkpoints."""

import os
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import minigrad as tf


@pytest.fixture
def sess(tmp_path, monkeypatch):
    """In an empty folder, with the variables `w` and `step`."""
    monkeypatch.chdir(tmp_path)
    tf.Variable([[1.0, 2.0]], name="w"), tf.Variable(7, name="step")
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        yield sess


def prefixes(folder="."):
    return sorted(path.stem for path in Path(folder).glob("*.index"))


def test_a_path_of_any_kind_in_a_new_folder(sess):
    version = sess.graph.version
    saver = tf.train.Saver()
    prefix = saver.save(sess, Path("é 模型 [1]*", "deep", "m"), global_step="step:0")
    assert prefix == os.path.join("é 模型 [1]*", "deep", "m-7")
    assert tf.train.latest_checkpoint(Path(prefix).parent) == prefix
    assert tf.train.checkpoint_exists(prefix) and not tf.train.checkpoint_exists(prefix + "0")
    for path in prefix, Path(prefix).parent, os.fsencode(prefix):
        other = tf.Session()
        saver.restore(other, path)
        assert other.run("w:0").tolist() == [[1, 2]]
    assert sess.graph.version == version


def test_reading_without_a_graph(sess):
    prefix = tf.train.Saver().save(sess, "m")
    reader = tf.train.NewCheckpointReader(prefix)
    assert reader.get_variable_to_shape_map() == {"step": [], "w": [1, 2]}
    assert reader.get_variable_to_dtype_map() == {"step": tf.int32, "w": tf.float32}
    assert reader.has_tensor("w") and not reader.has_tensor("x")
    assert reader.debug_string() == b"step (int32) []\nw (float32) [1, 2]\n"
    assert tf.train.load_variable(".", "step:0") == 7


def test_a_restored_variable_trains_and_the_file_stays(sess):
    saver, w = tf.train.Saver(), tf.global_variables()[0]
    saver.restore(sess, saver.save(sess, "m"))
    step = tf.train.GradientDescentOptimizer(1.0).minimize(w)
    for _ in range(3):
        sess.run(step)
    assert sess.run(w).tolist() == [[-2, -1]]
    assert tf.train.load_variable("m", "w").tolist() == [[1, 2]]


def test_other_names_and_shapes(sess):
    tf.train.Saver({"weights": tf.global_variables()[0]}).save(sess, "m")
    assert tf.train.list_variables("m") == [("weights", [1, 2])]
    flat = tf.Variable([0.0, 0.0])
    tf.train.Saver({"weights": flat}, reshape=True).restore(sess, "m")
    assert sess.run(flat).tolist() == [1, 2]


def test_eager_variables(tmp_path):
    with tf.eager_mode():
        w, text = tf.Variable([1.0], name="w"), tf.Variable("a", name="text")
        saver = tf.train.Saver([w, text])
        prefix = saver.save(None, tmp_path / "m", global_step=tf.constant(2))
        w.assign([5.0]), text.assign("b")
        saver.restore(None, prefix)
        assert (prefix[-3:], w.numpy().tolist(), text.numpy()) == ("m-2", [1], b"a")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("listed", [None, "{}/first/m", "C:\\\\runs\\\\m", "./first/m"])
def test_a_moved_or_copied_folder_is_its_own(sess, tmp_path, move, listed):
    tf.train.Saver().save(sess, tmp_path / "first" / "m")
    if listed:
        text = f'model_checkpoint_path: "{listed.format(tmp_path.as_posix())}"'
        Path("first/checkpoint").write_text(text)
    move("first", "second")
    assert tf.train.latest_checkpoint("second") == os.path.join("second", "m")


def test_one_saver_in_two_folders(sess):
    saver = tf.train.Saver()
    saver.save(sess, "last/m"), saver.save(sess, "best/m")
    listed = tf.train.get_checkpoint_state("best").all_model_checkpoint_paths
    assert [Path(path).parent.name for path in listed] == ["last", "best"]


def test_the_list_after_a_windows_editor(sess):
    tf.train.Saver().save(sess, "é", global_step=1)
    text = '\ufeffmodel_checkpoint_path: "é-1" \r\n\r\nall_model_checkpoint_paths: "é-1"'
    Path("checkpoint").write_bytes(text.encode())
    assert tf.train.latest_checkpoint("") == "é-1"


@pytest.mark.parametrize(
    "data, complaint",
    [(b"", "no model_checkpoint_path"), (b"model: 3", "line 1"), ("m".encode("utf-16"), "UTF-8")],
)
def test_a_damaged_list_is_not_taken_for_none(sess, data, complaint):
    Path("checkpoint").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=complaint):
        tf.train.latest_checkpoint(".")


def test_a_listed_checkpoint_that_is_gone(sess):
    os.remove(tf.train.Saver().save(sess, "m") + ".index")
    with pytest.warns(UserWarning, match="is gone"):
        assert tf.train.latest_checkpoint(".") is None


def test_only_the_savers_own_files_are_deleted(sess):
    tf.train.Saver().save(sess, "m", global_step=0)
    others = ["m*-1", "m*-1.txt", "m*-1.meta", "m*-1.data-00000-of-00003", "m*-10.index"]
    for name in others:
        Path(name).touch()
    saver = tf.train.Saver(max_to_keep=1)
    for step in 1, 2, 3:
        saver.save(sess, "m*", global_step=step, write_meta_graph=step > 1)
    suffixes = ["index", "meta", "data-00000-of-00001"]
    kept = [f"{prefix}.{suffix}" for prefix in ["m-0", "m*-3"] for suffix in suffixes]
    assert sorted(os.listdir()) == sorted([*others, *kept, "checkpoint"])


def test_two_spellings_of_one_prefix_are_one_checkpoint(sess):
    saver = tf.train.Saver(max_to_keep=1)
    for path in "m", "./m", os.path.abspath("m"):
        saver.save(sess, path)
        assert prefixes() == ["m"]


def test_a_change_of_directory_misleads_no_deletion(sess):
    saver = tf.train.Saver(max_to_keep=1)
    saver.save(sess, "m", global_step=1)
    tf.train.Saver().save(sess, "inner/m", global_step=1)
    os.chdir("inner")
    saver.save(sess, "m", global_step=2)
    assert (prefixes(".."), prefixes()) == ([], ["m-1", "m-2"])


def test_taking_over_an_earlier_runs_checkpoints(sess):
    first, second = tf.train.Saver(max_to_keep=None), tf.train.Saver(max_to_keep=2)
    for step in range(3):
        first.save(sess, "m", global_step=step)
    second.recover_last_checkpoints(tf.train.get_checkpoint_state("").all_model_checkpoint_paths)
    second.save(sess, "m", global_step=3)
    assert prefixes() == second.last_checkpoints == ["m-2", "m-3"]


def test_one_checkpoint_is_spared_every_n_hours(sess, monkeypatch):
    minutes = 0
    monkeypatch.setattr("time.time", lambda: minutes * 60.0)
    saver = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1, pad_step_number=True)
    for minutes in range(25, 200, 25):
        saver.save(sess, "m", global_step=minutes)
    assert prefixes() == ["m-00000075", "m-00000125", "m-00000175"]


def test_saving_over_a_sharded_checkpoint(sess):
    shutil.copytree(Path(__file__).parent / "from_tensorflow" / "sharded", "run")
    tf.train.Saver().save(sess, "run/model", write_meta_graph=False)
    assert sorted(os.listdir("run")) == ["checkpoint", "model.data-00000-of-00001", "model.index"]


def test_any_graph_can_be_saved(sess):
    w = tf.global_variables()[0]
    cube = tf.register_op("CubeToSave", lambda x, note=None: x**3)
    cube(w, note=object()), tf.py_func(np.sin, [w], tf.float32), tf.print(w)
    tf.cond(w[0, 0] > 0, lambda: tf.summary.scalar("inner", w[0, 0]), lambda: tf.constant(""))
    tf.function(lambda: w.assign_add(w))()
    tf.add_to_collection("things", object()), tf.add_to_collection(("a", 1), w)
    prefix = tf.train.Saver().save(sess, "m")
    with tf.Graph().as_default(), tf.Session() as other:
        tf.train.import_meta_graph(prefix + ".meta").restore(other, prefix)
        assert other.run("w:0").tolist() == [[1, 2]]
        with pytest.raises(tf.errors.UnimplementedError, match="a file cannot pass on"):
            other.run("CubeToSave:0")


def test_mistakes(sess):
    saver, w = tf.train.Saver(), tf.global_variables()[0]
    saver.save(sess, "m")
    os.mkdir("empty")
    for call, kind, hint in [
        (lambda: tf.train.Saver([]), ValueError, "No variables"),
        (lambda: tf.train.Saver(w), TypeError, "a list or a dict"),
        (lambda: tf.train.Saver([w * 2]), TypeError, "is not one"),
        (lambda: tf.train.Saver({w: "w"}), TypeError, "is not one"),
        (lambda: tf.train.Saver(write_version=1), NotImplementedError, "only V2"),
        (lambda: saver.save("m", sess), TypeError, "first argument is a Session"),
        (lambda: saver.save(sess, "checkpoint"), ValueError, "Choose another"),
        (lambda: saver.save(sess, "m.index/x"), tf.errors.OpError, "m.index"),
        (lambda: saver.save(tf.Session(), "m"), tf.errors.FailedPreconditionError, "uninitialized"),
        (lambda: saver.restore(sess, "empty"), ValueError, "no file `checkpoint`"),
        (lambda: saver.restore(sess, "m.meta"), tf.errors.NotFoundError, "prefix of them all: m"),
        (lambda: tf.train.import_meta_graph("m"), OSError, "Did you mean m.meta"),
    ]:
        with pytest.raises(kind, match=hint):
            call()
    assert tf.train.load_variable(".", "step") == 7


def test_at_most_one_extra_copy_is_held(sess):
    big = [tf.Variable(np.arange(1 << 20, dtype=np.float32)) for _ in range(4)]
    saver, size = tf.train.Saver(big), 16 << 20
    sess.run([v.initializer for v in big])
    for action in saver.save, saver.restore:
        tracemalloc.start()
        action(sess, "m")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.2 * size


def test_each_meta_file_has_the_graph_as_it_then_was(sess):
    saver, sizes = tf.train.Saver(), []
    for change in [lambda: None, lambda: None, tf.no_op, lambda: tf.add_to_collection("n", 1)]:
        change()
        sizes.append(os.path.getsize(saver.save(sess, "m") + ".meta"))
    assert sizes[0] == sizes[1] < sizes[2] < sizes[3]


def test_a_meta_file_has_the_newest_number_in_a_collection(sess):
    saver = tf.train.Saver()
    for step in range(5):
        sess.graph.clear_collection("best")
        tf.add_to_collection("best", step + 0.5)
        meta = tf.MetaGraphDef.FromString(Path(saver.save(sess, "m") + ".meta").read_bytes())
        assert meta.collection_def["best"].float_list.value == [step + 0.5]


@pytest.mark.parametrize("prefix", ["run/", "run/.", "run/.."])
def test_a_prefix_that_looks_like_a_folder(sess, prefix):
    saver = tf.train.Saver(max_to_keep=1)
    for _ in range(2):
        saver.save(sess, prefix)
    shutil.move("run", "moved")
    assert tf.train.load_variable(tf.train.latest_checkpoint("moved"), "step") == 7


def test_importing_into_the_graph_that_was_saved(sess):
    w, step = tf.global_variables()
    tf.add_to_collection("y", w * 2)
    sess.run(w.assign([[3.0, 4.0]]))
    for _ in range(2):
        prefix = tf.train.Saver().save(sess, "m")
        sess.run(tf.global_variables_initializer())
        tf.train.import_meta_graph("m.meta").restore(sess, prefix)
        assert tf.global_variables() == [w, step]
        assert sess.run("w:0").tolist() == [[3, 4]]
        assert all(y.tolist() == [[6, 8]] for y in sess.run(tf.get_collection("y")))


def test_importing_beside_another_model_with_the_same_names(sess):
    tf.train.Saver().save(sess, "m")
    with tf.Graph().as_default(), tf.Session() as other:
        tf.Variable(0.0, name="w"), tf.Variable(0, name="step")
        other.run(tf.global_variables_initializer())
        tf.train.import_meta_graph("m.meta").restore(other, "m")
        assert other.run(["w:0", "step:0", "step_1:0"]) == [0, 0, 7]


def test_exporting_some_collections(sess):
    tf.add_to_collection("n", 1)
    tf.train.Saver().export_meta_graph("m.meta", ["n"], clear_devices=True)
    meta = tf.MetaGraphDef.FromString(Path("m.meta").read_bytes())
    assert list(meta.collection_def) == ["n"]
    assert not tf.train.export_meta_graph(collection_list=[]).collection_def


@pytest.mark.parametrize("option", [{"meta_graph_suffix": "index"}, {"latest_filename": "m.index"}])
def test_no_other_file_may_take_the_place_of_the_index(tmp_path, option):
    v, sess = tf.Variable(1.0), tf.Session()
    sess.run(v.initializer)
    with pytest.raises(ValueError, match="checkpoint's own"):
        tf.train.Saver().save(sess, tmp_path / "m", **option)
    assert list(tmp_path.iterdir()) == []
