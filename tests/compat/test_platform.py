"""`tf.gfile`, `tf.logging`, `tf.compat` and the session's options."""

import os

import pytest

import minigrad as tf
from minigrad import gfile


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, *parts, mode="w"):
    with gfile.GFile(path, mode) as file:
        for part in parts:
            file.write(part)


def read(path, mode="r"):
    with gfile.FastGFile(path, mode) as file:
        return file.read()


def test_files_take_text_and_bytes():
    write("a", "é\r\n", b"two\n")
    write("a", "three", mode="ab")
    assert read("a", "rb") == b"\xc3\xa9\r\ntwo\nthree"
    with tf.io.gfile.GFile("a") as file:
        assert (file.size(), file.readline(), file.readlines()) == (13, "é\r\n", ["two\n", "three"])


def test_folders():
    for _ in range(2):
        gfile.MakeDirs("a/b")
        gfile.MkDir("a/b")
    write("a/b/x.txt", "x")
    gfile.Copy("a/b/x.txt", "a/y.txt")
    tf.io.gfile.rename(src="a/y.txt", dst="a/z.txt")
    assert sorted(gfile.ListDirectory("a")) == ["b", "z.txt"]
    assert [os.path.basename(p) for p in gfile.Glob(["a/*.txt", "a/*/*"])] == ["z.txt", "x.txt"]
    assert [files for _, _, files in gfile.Walk("a")] == [["z.txt"], ["x.txt"]]
    gfile.Remove("a/z.txt")
    assert gfile.Stat("a").is_directory and not gfile.Exists("a/z.txt")
    gfile.DeleteRecursively("a")
    assert os.listdir() == []


@pytest.mark.parametrize("move", [gfile.Copy, gfile.Rename])
def test_nothing_is_overwritten_unasked(move):
    write("new", "new")
    write("old", "old")
    with pytest.raises(tf.errors.AlreadyExistsError):
        move("new", "old")
    assert read("old") == "old"
    move("new", "old", overwrite=True)
    assert read("old") == "new"


@pytest.mark.parametrize("use", [read, gfile.Remove, gfile.DeleteRecursively, gfile.ListDirectory])
def test_a_missing_file(use):
    with pytest.raises(tf.errors.NotFoundError, match="nowhere"):
        use("nowhere")


def test_an_address_is_not_taken_for_a_folder():
    with pytest.raises(tf.errors.UnimplementedError):
        gfile.MakeDirs("gs://bucket/model")
    assert os.listdir() == []


def test_logging(caplog):
    log = tf.logging
    log.info("hidden")
    with caplog.at_level(log.INFO, "tensorflow"):
        assert log.get_verbosity() == tf.get_logger().level == log.INFO
        for i in range(5):
            log.log_every_n(log.INFO, "every %d", 3, i)
            log.log_first_n(log.WARN, "first %d", 2, i)
        log.fatal("goes on")
    assert caplog.messages == ["every 0", "first 0", "first 1", "every 3", "goes on"]


def test_text_and_bytes():
    compat = tf.compat
    assert [compat.as_str("é".encode()), compat.as_str_any(3), compat.as_text("a")] == [*"é3a"]
    assert [compat.as_bytes("é"), compat.as_bytes(b"a")] == [b"\xc3\xa9", b"a"]
    with pytest.raises(TypeError):
        compat.as_bytes(3)


def test_a_config_takes_only_its_own_fields():
    config = tf.ConfigProto(allow_soft_placement=True, device_count={"GPU": 0})
    config.gpu_options.allow_growth = True
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    with tf.device("/gpu:0"), tf.Session(config=config) as sess:
        assert sess.run(tf.constant(1) + 1) == 2
    with pytest.raises(AttributeError):
        config.gpu_options.allow_grow = True
    assert not tf.test.is_gpu_available()
    assert tf.config.experimental.list_physical_devices("GPU") == []
