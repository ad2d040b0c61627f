"""The MNIST loader, on small files of its own. Downloads come from a server on loopback."""

import gzip
import hashlib
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import minigrad as tf
from minigrad.compat import mnist_files
from minigrad.compat.mnist import DataSet, read_data_sets

IMAGES = (np.arange(12 * 4 * 3) * 7 % 256).astype(np.uint8).reshape(12, 4, 3)
LABELS = np.uint8([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 5])
TRAIN_IMAGES, TRAIN_LABELS, TEST_IMAGES, TEST_LABELS = mnist_files.SHA256


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.data


ARRAYS = [IMAGES[:10], LABELS[:10], IMAGES[10:], LABELS[10:]]
PLAIN = dict(zip(mnist_files.SHA256, map(idx, ARRAYS), strict=True))
ZIPPED = {f"{name}.gz": gzip.compress(data) for name, data in PLAIN.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(self.server.files[name]))
        self.end_headers()
        self.wfile.write(self.server.files[name][: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    """Stands in for the mirror in every test, so that none can reach the real one."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.cut = dict(ZIPPED), [], None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(mnist_files, "MIRROR", server.url)
        for name in PLAIN:
            digest = hashlib.sha256(ZIPPED[f"{name}.gz"]).hexdigest()
            monkeypatch.setitem(mnist_files.SHA256, name, digest)
        threading.Thread(target=server.serve_forever, args=[0.002]).start()
        yield server
        server.shutdown()


def put(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def read(folder, **options):
    return read_data_sets(folder, **{"validation_size": 3, **options})


def names_in(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    "files",
    [
        ZIPPED,
        PLAIN,
        {f"{name}.gz": data for name, data in PLAIN.items()},
        {name.replace("-idx", ".idx"): data for name, data in PLAIN.items()},
    ],
    ids=["gzipped", "plain", "unpacked by a browser", "unpacked by 7-Zip"],
)
def test_splits(tmp_path, mirror, files):
    train, validation, test = read(put(tmp_path, files))
    scaled = IMAGES.reshape(12, 12).astype(np.float32) * np.float32(1 / 255)
    for data, rows in [(validation, slice(3)), (train, slice(3, 10)), (test, slice(10, 12))]:
        np.testing.assert_array_equal(data.images, scaled[rows], strict=True)
        np.testing.assert_array_equal(data.labels, LABELS[rows], strict=True)
        assert data.num_examples == len(LABELS[rows])
    assert mirror.asked == []


def test_options(tmp_path):
    data = read(tmp_path, one_hot=True, dtype=tf.uint8, reshape=False, validation_size=0)
    np.testing.assert_array_equal(data.train.images, IMAGES[:10, :, :, None], strict=True)
    np.testing.assert_array_equal(data.train.labels, np.eye(10), strict=True)
    assert data.validation.labels.shape == (0, 10)


@pytest.mark.parametrize("graph_seed, seed", [(None, 5), (5, None), (9, 5)])
def test_batches_come_in_tensorflows_order(tmp_path, graph_seed, seed):
    tf.set_random_seed(graph_seed)
    train = read(tmp_path, seed=seed, dtype=tf.uint8).train
    batches = [train.next_batch(3) for _ in range(5)]
    recorded = [[9, 5, 7], [4, 3, 8], [6, 8, 5], [3, 7, 9], [4, 6, 3]]  # by TensorFlow 1.15.5
    assert [labels.tolist() for _, labels in batches] == recorded
    for images, labels in [*batches, (train.images, train.labels), train.next_batch(3)]:
        np.testing.assert_array_equal(images, IMAGES[labels].reshape(-1, 12))
    assert train.epochs_completed == 2


def test_unshuffled_batches_wrap_around(tmp_path):
    train = read(tmp_path).train
    batches = [train.next_batch(4, shuffle=False)[1].tolist() for _ in range(3)]
    assert batches == [[3, 4, 5, 6], [7, 8, 9, 3], [4, 5, 6, 7]]


def test_a_scripts_numpy_seed_survives(tmp_path):
    np.random.seed(1)
    read(tmp_path)
    assert np.random.rand() == np.random.RandomState(1).rand()


def test_a_script_can_change_the_data():
    data = DataSet(IMAGES, LABELS)
    data.images[:] = 2
    data._labels = data._labels * 0
    images, labels = data.next_batch(12)
    assert (set(images.flat), set(labels)) == ({2}, {0})


@pytest.mark.parametrize(
    "options, error",
    [
        ({"validation_size": 11}, ValueError),
        ({"dtype": tf.int32}, TypeError),
        ({"fake_data": True}, NotImplementedError),
    ],
)
def test_bad_options(tmp_path, options, error):
    with pytest.raises(error):
        read(tmp_path, **options)


@pytest.mark.parametrize(
    "data, message",
    [
        (b"", "starts with b''"),
        (b"<html>Not found", "starts with b'<htm'"),
        (PLAIN[TRAIN_IMAGES], "no IDX file of labels"),
        (PLAIN[TRAIN_LABELS][:6], "damaged"),
        (PLAIN[TRAIN_LABELS][:-1], "less than its header says"),
        (PLAIN[TRAIN_LABELS].replace(b"\n", b"\r\n"), "than its header says"),
        (PLAIN[TRAIN_LABELS] + b"\0", "more than its header says"),
        (b"\0\0\x08\x01\xff\xff\xff\xff", "less than its header says"),
        (gzip.compress(PLAIN[TRAIN_LABELS], mtime=0)[:-9], "damaged"),
        (gzip.compress(PLAIN[TRAIN_LABELS], mtime=0)[:-8] + bytes(8), "CRC"),
        (idx(LABELS[:9]), "do not belong together"),
        (idx(LABELS[:10] + 1), "a label is 10"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_explained_and_kept(tmp_path, data, message):
    put(tmp_path, ZIPPED | {f"{TRAIN_LABELS}.gz": data})
    with pytest.raises(ValueError, match=message):
        read(tmp_path, one_hot=True)
    assert (tmp_path / f"{TRAIN_LABELS}.gz").read_bytes() == data


def test_only_missing_files_are_downloaded(tmp_path, mirror, capsys):
    read(put(tmp_path, {name: PLAIN[name] for name in (TRAIN_IMAGES, TEST_IMAGES, TEST_LABELS)}))
    read(tmp_path)
    assert mirror.asked == [f"{TRAIN_LABELS}.gz"]
    assert f"{TRAIN_LABELS}.gz: 100%" in capsys.readouterr().err


def test_the_folder_is_made(tmp_path):
    read(tmp_path / "data" / "mnist")
    assert names_in(tmp_path / "data" / "mnist") == set(ZIPPED)


def test_only_the_mirror_is_held_to_mnists_checksums(tmp_path, mirror):
    mirror.files[f"{TEST_LABELS}.gz"] = gzip.compress(idx(LABELS[:2]))
    with pytest.raises(OSError, match="SHA-256"):
        read(tmp_path)
    assert names_in(tmp_path) == set(ZIPPED) - {f"{TEST_LABELS}.gz"}
    assert read(tmp_path, source_url=mirror.url + "fashion").test.labels.tolist() == [0, 1]


@pytest.mark.parametrize("source", ["", "other/"])
def test_a_broken_download_leaves_nothing(tmp_path, mirror, source):
    mirror.cut = 20
    with pytest.raises(OSError, match="Could not download"):
        read(tmp_path, source_url=mirror.url + source)
    assert names_in(tmp_path) == set()


def test_an_interrupted_download_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(mnist_files, "read_idx", interrupt)
    with pytest.raises(KeyboardInterrupt):
        read(tmp_path)
    assert names_in(tmp_path) == set()


@pytest.mark.parametrize("is_down", [False, True])
def test_without_the_mirror_it_says_what_to_put_where(tmp_path, mirror, is_down):
    mirror.files.clear()
    if is_down:
        mirror.shutdown()
        mirror.server_close()
    with pytest.raises(OSError) as failure:
        read(put(tmp_path, {name: PLAIN[name] for name in (TRAIN_IMAGES, TEST_IMAGES)}))
    assert str(failure.value).splitlines()[1:] == [
        f"Put these files, gzipped or not, in {tmp_path.resolve()}:",
        f"  {mirror.url}{TRAIN_LABELS}.gz",
        f"  {mirror.url}{TEST_LABELS}.gz",
    ]
