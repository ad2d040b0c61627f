"""The one line that a program gets for a name that minigrad does not have."""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import get_close_matches

# What minigrad leaves out, and a pattern for the paths that belong to it.
LEFT_OUT = {
    "Keras": r"keras",
    "RNN cells": r"rnn|RNN|LSTM|GRU|seq2seq",
    "loops in the graph": r"^(while_loop|map_fn|scan|fold[lr]|vectorized_map|TensorArray)\b",
    "tf.data": r"^(contrib\.)?data\b",
    "queues and readers": (
        r"[Qq]ueue|^\w+Reader$|input_producer|^train\.(Coordinator|(shuffle_)?batch(_join)?)$"
    ),
    "TFRecord files": r"TFRecord|python_io|Feature|parse_\w*example|^train\.\w*(Example|List)$",
    "Estimators": r"estimator|feature_column|^contrib\.(learn|factorization|tensor_forest)\b",
    "distributed training": (
        r"^(contrib\.)?(distribute|tpu)\b|^train\.(ClusterSpec|Server|SyncReplicas|replica_)"
    ),
    "monitored sessions": r"^train\.(Supervisor|Scaffold|\w*Monitored\w*|\w*Hook)$",
    "SavedModel": r"saved_model",
    "sparse and ragged tensors": r"^(sparse|Sparse|ragged|Ragged)",
    "image ops": r"^image\b",
    "TF-Slim": r"^contrib\.slim\b",
}


def explain_absence(path: str, siblings: Collection[str]) -> str:
    """Why there is no `tf.<path>`. `siblings` are the names that its namespace does have."""
    for feature, pattern in LEFT_OUT.items():
        if re.search(pattern, path):
            return f"minigrad lacks {feature}, so there is no tf.{path}."
    name = path.rpartition(".")[2]
    by_lower_case = {sibling.lower(): sibling for sibling in siblings}
    close = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
    if close:
        meant = path.removesuffix(name) + by_lower_case[close[0]]
        return f"minigrad has no tf.{path}. Did you mean tf.{meant}?"
    return f"minigrad has no tf.{path}."
