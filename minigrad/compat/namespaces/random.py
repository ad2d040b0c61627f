"""`tf.random`: shorter names for the random ops."""

import minigrad as _tf

normal, truncated_normal, uniform = _tf.random_normal, _tf.truncated_normal, _tf.random_uniform
multinomial, shuffle = _tf.multinomial, _tf.random_shuffle
get_seed, set_random_seed = _tf.get_seed, _tf.set_random_seed
log_uniform_candidate_sampler = _tf.nn.log_uniform_candidate_sampler
uniform_candidate_sampler = _tf.nn.uniform_candidate_sampler


def categorical(
    logits: object,
    num_samples: object,
    dtype: object = None,
    seed: int | None = None,
    name: str | None = None,
) -> _tf.Tensor:
    """`multinomial`, with its arguments in another order."""
    return multinomial(logits, num_samples, seed, name or "categorical", dtype)
