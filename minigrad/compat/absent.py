"""The one line that a program gets for a name that minigrad does not have."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches

# What minigrad leaves out, and a pattern for the paths that belong to it.
LEFT_OUT = {
    "Keras": r"keras",
    "RNN cells": r"rnn|RNN|LSTM|GRU|seq2seq",
    "loops in the graph": r"^(while_loop|map_fn|scan|fold[lr]|vectorized_map|TensorArray)$",
    "tf.data": r"^((contrib\.)?data|contrib\.eager\.Iterator)$",
    "TFRecord files": (
        r"TFRecord|python_io|Feature|parse_\w*example|^train\.\w*(Example|(Bytes|Float|Int64)List)$"
    ),
    "queues and readers": (
        r"[Qq]ueue|^\w+Reader$|input_producer|^train\.(Coordinator|(shuffle_)?batch(_join)?)$"
        r"|^(io\.|train\.)?(read_file|decode_\w+|match_filenames_once)$"
    ),
    "Estimators": r"estimator|feature_column|^contrib\.(learn|factorization|\w+_(forest|trees))\b",
    "distributed training": (
        r"^(contrib\.)?(distribute|tpu)$|^train\.(ClusterSpec|Server|SyncReplicas|replica_)"
    ),
    "monitored sessions": r"^train\.(Supervisor|Scaffold|\w*Monitored\w*|\w*Hook)$",
    "run tracing (see minigrad.explain.profile)": r"^Run(Options|Metadata)$|profiler|timeline",
    "tfdbg (see minigrad.explain)": r"^python\.debug$",
    "the embedding projector": r"^contrib\.tensorboard$",
    "SavedModel": r"saved_model",
    "object-based checkpoints (see tf.train.Saver)": r"^train\.Checkpoint(Manager)?$",
    "gradient overrides (see tf.custom_gradient)": r"^RegisterGradient$",
    "test helpers (see minigrad.check_gradients)": r"^test\.(TestCase|main|compute_gradient)",
    "probability distributions": r"distributions$",
    "sparse and ragged tensors": r"^(?!.*cross_entropy)(sparse|Sparse|ragged|Ragged|edit_dist)",
    "image ops": r"^image$",
    "string ops": r"^(strings|string_\w+|as_string|substr|reduce_join)$",
    "TF-Slim": r"^contrib\.(slim|framework\.(add_)?arg_scope)$",
}

# Where a name that was asked of the wrong namespace most often is.
_LIKELY_PLACES = ["", "nn", "train", "summary"]


def explain_absence(path: str, names_under: Callable[[str], Collection[str]]) -> str:
    """Why there is no `tf.<path>`. `names_under` gives the names that a namespace does have."""
    for feature, pattern in LEFT_OUT.items():
        if re.search(pattern, path):
            return f"minigrad lacks {feature}, so there is no tf.{path}."
    namespace, _, name = path.rpartition(".")
    meant = _closest(name, [namespace], names_under, likeness=0.75)
    if namespace in _LIKELY_PLACES:
        meant = _closest(name, [namespace, *_LIKELY_PLACES], names_under, likeness=1) or meant
    return f"minigrad has no tf.{path}." + (f" Did you mean tf.{meant}?" if meant else "")


def _closest(
    name: str, places: list[str], names_under: Callable[[str], Collection[str]], likeness: float
) -> str | None:
    for place in places:
        by_lower_case = {known.lower(): known for known in names_under(place)}
        for close in get_close_matches(name.lower(), by_lower_case, n=1, cutoff=likeness):
            return f"{place}.{by_lower_case[close]}".lstrip(".")
    return None
