"""The tutorials' `input_data` module: MNIST with TensorFlow's splits and order of batches."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minigrad.compat.mnist_files import read_all
from minigrad.core.dtypes import Array, as_dtype, float32, uint8
from minigrad.ops.random import get_seed

_NUM_CLASSES = 10


class _Rows:
    """An array whose shuffling, and scaling from bytes, wait until its rows are asked for.

    A batch then costs only its own rows, and the pictures take a quarter of the memory.
    """

    def __init__(self, array: Array, scaled: bool = False) -> None:
        self._array, self._scaled = array, scaled
        self._order: Array | None = None

    def __getitem__(self, rows: slice) -> Array:
        taken = self._array[rows] if self._order is None else self._array.take(self._order[rows], 0)
        if self._scaled:
            taken = taken.astype(np.float32)
            taken *= np.float32(1 / 255)
        return taken

    def shuffle(self, order: Array) -> None:
        self._order = order if self._order is None else self._order[order]

    def whole(self) -> Array:
        if self._scaled or self._order is not None:
            self._array, self._scaled, self._order = self[:], False, None
        return self._array


class DataSet:
    """Images and their labels, served in batches. `images` has the order of the current epoch."""

    def __init__(
        self,
        images: Array,
        labels: Array,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        """`images` holds bytes; float32 scales them to [0, 1]. `one_hot` only affects fake data."""
        _refuse_fake(fake_data)
        dtype = as_dtype(dtype).base_dtype
        if dtype not in (uint8, float32):
            raise TypeError(f"The images can be tf.uint8 or tf.float32, not {dtype!r}.")
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
        # As in TensorFlow, the order of batches comes from NumPy's global generator, seeded here.
        graph_seed, own_seed = get_seed(seed)
        if graph_seed is not None:
            np.random.seed(graph_seed if seed is None else own_seed)
        if reshape:
            images = images.reshape(len(images), np.prod(images.shape[1:], dtype=int))
        self._image_rows, self._label_rows = _Rows(images, dtype is float32), _Rows(labels)
        self._num_examples, self._epochs_completed, self._index_in_epoch = len(images), 0, 0

    @property
    def images(self) -> Array:
        return self._image_rows.whole()

    @property
    def labels(self) -> Array:
        return self._label_rows.whole()

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    # Scripts swap in data of their own by assigning to TensorFlow's private names.
    _images = images.setter(lambda self, new: setattr(self, "_image_rows", _Rows(new)))  # type: ignore[attr-defined]
    _labels = labels.setter(lambda self, new: setattr(self, "_label_rows", _Rows(new)))  # type: ignore[attr-defined]

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Array, Array]:
        """The next images and labels. A batch that ends an epoch is filled from the next one."""
        _refuse_fake(fake_data)
        if batch_size < 0:
            raise ValueError(f"A batch cannot have {batch_size} examples.")
        start = self._index_in_epoch
        if shuffle and start == self._epochs_completed == 0:
            self._shuffle()
        images, labels = self._serve(start, start + batch_size)
        if self._index_in_epoch <= self._num_examples:
            return images, labels
        self._epochs_completed += 1
        if shuffle:
            self._shuffle()
        more_images, more_labels = self._serve(0, self._index_in_epoch - self._num_examples)
        return np.concatenate([images, more_images]), np.concatenate([labels, more_labels])

    def _serve(self, start: int, stop: int) -> tuple[Array, Array]:
        self._index_in_epoch = stop
        return self._image_rows[start:stop], self._label_rows[start:stop]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._image_rows.shuffle(order)
        self._label_rows.shuffle(order)


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: str | os.PathLike[str],
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:
    """MNIST from the folder `train_dir`, where any of its four files that are missing are put.

    The first `validation_size` training examples become the validation set.
    """
    _refuse_fake(fake_data)
    images, labels, test_images, test_labels = read_all(Path(train_dir), source_url)
    if len(images) != len(labels) or len(test_images) != len(test_labels):
        raise ValueError(
            f"The files in {train_dir} do not belong together: {len(images)} and "
            f"{len(test_images)} images have {len(labels)} and {len(test_labels)} labels."
        )
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size must be from 0 to {len(images)}, not {validation_size}.")

    def data_set(images: Array, labels: Array) -> DataSet:
        labels = dense_to_one_hot(labels, _NUM_CLASSES) if one_hot else labels
        return DataSet(images[..., None], labels, dtype=dtype, reshape=reshape, seed=seed)

    return Datasets(
        train=data_set(images[validation_size:], labels[validation_size:]),
        validation=data_set(images[:validation_size], labels[:validation_size]),
        test=data_set(test_images, test_labels),
    )


def dense_to_one_hot(labels_dense: Array, num_classes: int) -> Array:
    """A float64 row for each label, with a one in that label's column."""
    if (largest := labels_dense.max(initial=0)) >= num_classes:
        raise ValueError(f"One-hot rows have {num_classes} classes, but a label is {largest}.")
    return np.eye(num_classes).take(labels_dense.ravel(), 0)


def _refuse_fake(fake_data: bool) -> None:
    if fake_data:
        raise NotImplementedError("minigrad lacks fake_data, which served TensorFlow's own tests.")
